//! The size of a dependence: the average partial correlation, with a confidence interval.

use crate::math::distributions::student_quantile;
use crate::math::sums::{dot, prefix_sums, sum_pairs};

/// A correlation and the ends of its confidence interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Effect {
    /// The correlation of the two residuals over all rows.
    pub correlation: f64,
    /// The lower end of the interval.
    pub low: f64,
    /// The upper end of the interval.
    pub high: f64,
}

/// Builds intervals of level 1 − alpha from centred window sums of the correlation's influence.
pub(crate) struct Intervals {
    window: usize,
    quantile: f64,
}

impl Intervals {
    pub fn new(rows: usize, window: usize, alpha: f64) -> Self {
        // Centred sums do not absorb a signal, so a longer window costs little and is less biased.
        let window = (2 * window).min(rows / 2);
        // Overlapping windows give 1.5·n/L degrees of freedom.
        Self { window, quantile: student_quantile(alpha, 1.5 * rows as f64 / window as f64) }
    }

    pub fn effect(&self, x: &[f64], y: &[f64], inflation: f64) -> Effect {
        let (x_length, y_length) = (dot(x, x).sqrt(), dot(y, y).sqrt());
        if x_length * y_length == 0.0 {
            return Effect { correlation: 0.0, low: -1.0, high: 1.0 };
        }
        let correlation = (dot(x, y) / (x_length * y_length)).clamp(-1.0, 1.0);
        if correlation.abs() == 1.0 {
            return Effect { correlation, low: correlation, high: correlation };
        }
        let (x_scale, y_scale) = (x_length.recip(), y_length.recip());
        let sums = prefix_sums(x.iter().zip(y).map(|(x, y)| {
            let (x, y) = (x * x_scale, y * y_scale);
            x * y - 0.5 * correlation * (x * x + y * y)
        }));
        let squares = sum_pairs(&sums[self.window..], &sums, |end, start| (end - start).powi(2));
        let (n, window) = (x.len() as f64, self.window as f64);
        let variance = inflation * squares * n * n / (window * (n - window + 1.0) * (n - window));
        // On Fisher's scale the estimate is nearly normal, and the ends stay within ±1.
        let margin = self.quantile * variance.sqrt() / (1.0 - correlation * correlation);
        let end = |margin: f64| (correlation.atanh() + margin).tanh();
        Effect {
            correlation,
            low: end(-margin).min(correlation),
            high: end(margin).max(correlation),
        }
    }
}
