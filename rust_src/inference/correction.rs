//! How far the bootstrap's variance is raised above that of the window sums.

use super::moments::Moments;
use crate::math::sums::{dot, sum_pairs};
use crate::regression::Absorbed;

/// Coincidences of large values that a sample may lack by chance.
const UNSEEN: f64 = 1.5;
/// The bias that may remain, as a multiple of the imbalance between leads and lags.
const LEAK: f64 = 2.25;

/// Takes the variance of a coordinate's sum to `factor * variance + addend`.
#[derive(Clone, Copy)]
pub(super) struct Correction {
    pub factor: f64,
    addend: f64,
}

impl Correction {
    /// What multiplies a sum's `variance`.
    pub fn of(self, variance: f64) -> f64 {
        (self.factor + self.addend / variance).min(1e12)
    }
}

/// One for each coordinate. `guard_sparse` allows for coincidences that the sample happens to lack.
pub(super) fn corrections(moments: &Moments, guard_sparse: bool) -> Vec<Correction> {
    let (rows, Absorbed { terms, leverages }) = (moments.rows() as f64, &moments.absorbed);
    let absorbed = rows / (rows - *terms as f64).max(1.0);
    let mut corrections = Vec::new();
    for pairs in moments.pairs.chunk_by(|a, b| a.0 == b.0) {
        let x = &moments.x[pairs[0].0];
        let imbalance = future_less_past(x, leverages);
        corrections.extend(pairs.iter().map(|&(_, column)| {
            let y = &moments.y[column];
            let sparse = if guard_sparse { sparse_factor(x, y) } else { 1.0 };
            Correction { factor: absorbed * sparse, addend: (LEAK * dot(&imbalance, y)).powi(2) }
        }));
    }
    corrections
}

/// What later rows put into each row's fit, less what earlier rows did.
///
/// When Y moves the future of a very persistent X, the fit leaves a bias in the products.
/// Y then correlates with this series, which true dependence alone hardly causes.
fn future_less_past(x: &[f64], leverages: &[f64]) -> Vec<f64> {
    let mut imbalance = vec![0.0; if leverages.is_empty() { 0 } else { x.len() }];
    for (lag, leverage) in (1..x.len()).zip(leverages) {
        imbalance.iter_mut().zip(&x[lag..]).for_each(|(sum, later)| *sum += leverage * later);
        imbalance[lag..].iter_mut().zip(x).for_each(|(sum, earlier)| *sum -= leverage * earlier);
    }
    imbalance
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
