//! How far the bootstrap's variance is raised above that of the window sums.

use crate::numeric::{dot, sum_pairs};
use crate::products::Products;

/// Coincidences of large values that a sample may lack by chance.
const UNSEEN: f64 = 1.5;
/// The bias that may remain, as a multiple of the imbalance between leads and lags.
const LEAK: f64 = 2.25;

/// What is known about how the residuals were made. The default raises nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inflation {
    /// The terms of the regression, each of which absorbed a row's worth of variance.
    pub fitted_terms: usize,
    /// How much a row's fit depended on the rows 1, 2, ... steps away.
    pub leverages: Vec<f64>,
    /// Whether to allow for coincidences that the sample happens to lack.
    pub guard_sparse: bool,
}

/// Takes the variance of a coordinate's sum to `factor * variance + addend`.
#[derive(Clone, Copy)]
pub(crate) struct Raise {
    pub factor: f64,
    pub addend: f64,
}

impl Inflation {
    pub fn raises(&self, products: &Products) -> Vec<Raise> {
        let rows = products.rows() as f64;
        let absorbed = rows / (rows - self.fitted_terms as f64).max(1.0);
        let mut raises = Vec::new();
        for pairs in products.pairs.chunk_by(|a, b| a.0 == b.0) {
            let x = &products.x[pairs[0].0];
            let imbalance = self.future_less_past(x);
            raises.extend(pairs.iter().map(|&(_, column)| {
                let y = &products.y[column];
                let sparse = if self.guard_sparse { sparse_factor(x, y) } else { 1.0 };
                Raise { factor: absorbed * sparse, addend: (LEAK * dot(&imbalance, y)).powi(2) }
            }));
        }
        raises
    }

    /// What later rows put into each row's fit, less what earlier rows did.
    ///
    /// When Y moves the future of a very persistent X, the fit leaves a bias in the products.
    /// Y then correlates with this series, which true dependence alone hardly causes.
    fn future_less_past(&self, x: &[f64]) -> Vec<f64> {
        let mut imbalance = vec![0.0; if self.leverages.is_empty() { 0 } else { x.len() }];
        for (lag, leverage) in (1..x.len()).zip(&self.leverages) {
            imbalance.iter_mut().zip(&x[lag..]).for_each(|(sum, later)| *sum += leverage * later);
            imbalance[lag..]
                .iter_mut()
                .zip(x)
                .for_each(|(sum, earlier)| *sum -= leverage * earlier);
        }
        imbalance
    }
}

/// Two series of rare events that never coincide have tiny products, steadily negative, which
/// look like strong evidence. So the variance is raised as if a few more coincidences had been
/// seen, but never above that of independent series.
fn sparse_factor(x: &[f64], y: &[f64]) -> f64 {
    let seen = sum_pairs(x, y, |x, y| (x * y).powi(2));
    let (x_squares, y_squares) = (dot(x, x), dot(y, y));
    let typical_peak = |v: &[f64], squares: f64| sum_pairs(v, v, |v, _| v.powi(4)) / squares;
    let coincidence = typical_peak(x, x_squares) * typical_peak(y, y_squares);
    let independent = x_squares * y_squares / x.len() as f64;
    if seen > 0.0 {
        (independent.min(seen + UNSEEN * coincidence) / seen).clamp(1.0, 1e12)
    } else {
        1.0
    }
}
