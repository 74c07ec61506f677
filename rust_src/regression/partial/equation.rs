//! The moment that a slope sets to zero.

use super::less_multiple;
use crate::data::Segments;
use crate::math::sums::{dot, root_mean_square, sum};

/// The change of slope at which weights are compared, as a correlation.
const NUDGE: f64 = 0.1;
/// The most of a first slope's error that weights are taken to pass on.
const MOST_FEEDBACK: f64 = 0.3;
/// What the lags' own bias may add to a leak, as a share of it.
const REMAINING: f64 = 0.75;

/// The slope makes `instrument` orthogonal to `y` less the slope times `x`.
#[derive(Clone, Default)]
pub(crate) struct Equation {
    pub instrument: Vec<f64>,
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    /// The share by which choices that were made on the same rows raise the variance of its sum.
    pub raise: f64,
    /// How far its slope may be biased.
    pub bias: f64,
}

impl Equation {
    pub(in crate::regression) fn least_squares(x: Vec<f64>, y: Vec<f64>) -> Self {
        Self { instrument: x.clone(), x, y, ..Self::default() }
    }

    pub fn slope(&self) -> f64 {
        let information = dot(&self.instrument, &self.x);
        if information > 0.0 { dot(&self.instrument, &self.y) / information } else { 0.0 }
    }

    pub fn noise(&self) -> Vec<f64> {
        less_multiple(&self.y, self.slope(), &self.x)
    }

    /// On some of its `rows`.
    pub(super) fn take(&self, rows: &[usize]) -> Self {
        let [instrument, x, y] = [&self.instrument, &self.x, &self.y]
            .map(|values| rows.iter().map(|&row| values[row]).collect());
        Self { instrument, x, y, ..*self }
    }

    pub(super) fn times(&self, weights: &[f64]) -> Self {
        let [instrument, x, y] = [&self.instrument, &self.x, &self.y]
            .map(|values| values.iter().zip(weights).map(|(value, w)| value * w).collect());
        Self { instrument, x, y, ..*self }
    }

    /// With the weights that suit its noise.
    pub(in crate::regression) fn weighted_by(
        &self,
        weights_of: impl Fn(&[f64]) -> Vec<f64>,
    ) -> Self {
        let first = self.times(&weights_of(&self.noise())).slope();
        let weights = weights_of(&less_multiple(&self.y, first, &self.x));
        Self { raise: self.raise_for(first, weights_of), ..self.times(&weights) }
    }

    /// Weights favour the rows that agree with the `slope` that they were made for, and so pass on
    /// a part of its error. This is the share that adds to the variance.
    pub(super) fn raise_for(&self, slope: f64, weights_of: impl Fn(&[f64]) -> Vec<f64>) -> f64 {
        let nudge = NUDGE * root_mean_square(&self.noise()) / root_mean_square(&self.x);
        let [lower, higher] = [slope - nudge, slope + nudge]
            .map(|slope| self.times(&weights_of(&less_multiple(&self.y, slope, &self.x))).slope());
        let feedback = (higher - lower) / (2.0 * nudge);
        if feedback > 0.0 { (1.0 - feedback.min(MOST_FEEDBACK)).powi(-2) - 1.0 } else { 0.0 }
    }

    /// The noise of a response holds X's next moves, and slow terms carry it over to their rows.
    /// That bias (Nickell, 1981; Herbst and Johannsen, 2024) is each such covariance times the
    /// `leverages` between the rows, and it is put back here.
    pub(in crate::regression) fn undo_leak(&mut self, leverages: &[f64], segments: &Segments) {
        let before = self.slope();
        // The same terms have also shrunk those covariances.
        let (moves, gain) = (self.instrument.clone(), (1.0 - sum(leverages)).max(0.5).recip());
        for (lag, leverage) in (1..).zip(leverages) {
            for rows in segments.iter().filter(|rows| rows.len() > lag) {
                let later = self.instrument[rows.start..]
                    .iter_mut()
                    .zip(&moves[rows.start + lag..rows.end]);
                later.for_each(|(value, later)| *value += gain * leverage * later);
            }
        }
        self.bias = REMAINING * (self.slope() - before).abs();
    }
}
