//! How far the bootstrap's variance is raised above that of the window sums.

use super::moments::{Coordinate, Moments};
use super::short_run::ShortRun;
use crate::math::sums::{dot, sum_pairs};

/// Coincidences of large values that a sample may lack by chance.
const UNSEEN: f64 = 1.5;
/// The bias that may remain, as a multiple of the imbalance between leads and lags.
const LEAK: f64 = 2.25;

/// Takes the variance of a coordinate's sum to `factor * variance + addend`.
#[derive(Clone, Copy)]
pub(super) struct Correction {
    pub factor: f64,
    addend: f64,
    /// The part of `factor` that is owed to [`for_slow_terms`].
    slow: f64,
    /// What a panel adds to the variance before `factor`, for what its windows do not span.
    beyond_windows: f64,
}

impl Correction {
    /// What multiplies a sum's `variance`.
    pub fn of(self, variance: f64) -> f64 {
        let beyond = (self.beyond_windows / variance.max(f64::MIN_POSITIVE)).min(1e12);
        self.factor * (1.0 + beyond) + self.leak(variance)
    }

    pub fn beyond_windows(self, beyond_windows: f64) -> Self {
        Self { beyond_windows, ..self }
    }

    /// The squared bias that is allowed for, as a share of `variance`.
    fn leak(self, variance: f64) -> f64 {
        (self.addend / variance.max(f64::MIN_POSITIVE)).min(1e12)
    }
}

/// One for each plain product. `guard_sparse` allows for coincidences that the sample lacks.
pub(super) fn plain_corrections(moments: &Moments, guard_sparse: bool) -> Vec<Correction> {
    let mut corrections = Vec::new();
    for sharing in moments.kinds()[0].chunk_by(|a, b| a.series[0] == b.series[0]) {
        let imbalance =
            future_less_past(moments.factors(&sharing[0])[0], &moments.absorbed.leverages);
        corrections.extend(sharing.iter().map(|coordinate| {
            let [x, y] = moments.factors(coordinate);
            let sparse = if guard_sparse { sparse_factor(x, y) } else { 1.0 };
            let slow = for_slow_terms(moments, [x, y]);
            Correction {
                factor: for_terms(moments) * sparse * slow,
                slow,
                beyond_windows: 0.0,
                addend: (LEAK * dot(&imbalance, y)).powi(2),
            }
        }));
    }
    corrections
}

/// It has its share of what corrects the `plain` product, whose sum has this `variance`.
pub(super) fn short_run_correction(
    moments: &Moments,
    coordinate: &Coordinate,
    short_run: &ShortRun,
    plain: Correction,
    variance: f64,
) -> Correction {
    let [u, v] = moments.factors(coordinate);
    let inherited = short_run.share * (plain.leak(variance) + plain.slow - 1.0);
    let factor = for_terms(moments) * sparse_factor(u, v) * (short_run.raise + inherited);
    Correction { factor, addend: 0.0, slow: 1.0, beyond_windows: 0.0 }
}

/// Each fitted term took a row's worth of variance, and the fit may have left a bias.
pub(super) fn for_terms(moments: &Moments) -> f64 {
    let rows = moments.rows() as f64;
    (rows + moments.absorbed.bias.powi(2)) / (rows - moments.absorbed.terms as f64).max(1.0)
}

/// From a persistent residual, a slow term took as many rows' worth as the residual remembers.
///
/// The window's rule already allows for a constant and a line.
fn for_slow_terms(moments: &Moments, residuals: [&[f64]; 2]) -> f64 {
    let leverages = &moments.absorbed.leverages;
    if leverages.is_empty() || moments.absorbed.panel.is_some() {
        return 1.0;
    }
    let [a, b] = residuals.map(|v| dot(v, &v[1..]) / dot(v, v).max(f64::MIN_POSITIVE));
    let of_a_line = 2.0 / moments.rows() as f64;
    let at_lag = |(lag, leverage): (i32, &f64)| {
        2.0 * (leverage - of_a_line) * (a.powi(lag) + b.powi(lag) - (a * b).powi(lag))
    };
    1.0 + (1..).zip(leverages).map(at_lag).sum::<f64>().clamp(0.0, 1.0)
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
