//! Step 6 for one coordinate: how far its sum spreads under the null, and the effect's interval.
//!
//! Uncentred window sums grow with the very dependence that is tested, which puts a floor under
//! the p-value. Centred ones trust a correlation that may rest on one row or a few slow swings.
//! So the products are centred only as far as the uncentred sums already show a clear link.

use super::correction::{Correction, for_terms};
use super::design_effect::{DesignEffect, Products};
use super::moments::{Coordinate, Moments};
use super::outcome::Effect;
use crate::math::distributions::student_quantile;
use crate::math::sums::{dot, mean, sum, window_sums};

/// The squared z-score at which centring begins.
const CLEAR: f64 = 1.25;
/// What it rises by for a window that spans all the rows, whose few sums are less to be trusted.
const CLEAR_PER_WINDOW: f64 = 15.0;
/// And for two random walks, whose memory outlasts any window.
const CLEAR_IF_WANDERING: f64 = 8.0;

pub(super) struct Spread {
    pub window: usize,
    pub correction: Correction,
    /// The correlation that is taken out of the products before the test sums them over windows.
    centre: f64,
    /// The sum of the squared window sums, after that.
    pub variance: f64,
    correlation: f64,
    /// The correlation's standard error, on Fisher's scale.
    error: f64,
}

impl Spread {
    /// Unless `may_centre`, only the effect's interval is built on centred products.
    pub fn new(
        moments: &Moments,
        coordinate: &Coordinate,
        window: usize,
        correction: Correction,
        may_centre: bool,
    ) -> Self {
        let (products, sizes) = (moments.products(coordinate), sizes(moments, coordinate));
        let (rows, size) = (products.len() as f64, mean(&sizes).max(f64::MIN_POSITIVE));
        let correlation = (mean(&products) / size).clamp(-1.0, 1.0);
        let (a, b) = (window_sums(&products, window), window_sums(&sizes, window));
        let [plain, across, sized] = [dot(&a, &a), dot(&a, &b), dot(&b, &b)];
        let design = moments.absorbed.panel.as_deref().map(|panel| {
            let factors = moments.factors(coordinate);
            let products = Products { panel, factors, values: &products, sizes: &sizes, window };
            DesignEffect::new(&products, for_terms(moments), !moments.uncorrelated)
        });
        let correction_at = |centre: f64| {
            correction.beyond_windows(design.as_ref().map_or(0.0, |design| design.at(centre)))
        };
        let corrected = |variance: f64, centre: f64| variance * correction_at(centre).of(variance);

        let clear = CLEAR * (window.min(2) as f64)
            + CLEAR_PER_WINDOW * window as f64 / rows
            + CLEAR_IF_WANDERING * coordinate.wandering;
        let doubt = clear * corrected(plain, 0.0) / sum(&products[window - 1..]).powi(2);
        let centre = correlation * (1.0 - doubt).max(0.0);
        let centred =
            (plain - centre * (2.0 * across - centre * sized)) / (1.0 - centre * centre).powi(2);
        let (centre, variance) =
            if centred < plain && centred > 0.0 { (centre, centred) } else { (0.0, plain) };
        let error = (corrected(variance, centre) / (a.len() as f64 * rows)).sqrt() / size;
        let (centre, variance) = if may_centre { (centre, variance) } else { (0.0, plain) };
        Self { window, correction: correction_at(centre), centre, variance, correlation, error }
    }

    /// The factors w of step 6.
    pub fn factors(&self, moments: &Moments, coordinate: &Coordinate) -> Vec<f64> {
        window_sums(&self.centred(moments, coordinate), self.window)
    }

    /// The products, less as much of their mean as is clear.
    pub fn centred(&self, moments: &Moments, coordinate: &Coordinate) -> Vec<f64> {
        let mut products = moments.products(coordinate);
        if self.centre != 0.0 {
            // These are the products of the two series once rotated out of that correlation.
            let unit = (1.0 - self.centre * self.centre).recip();
            for (product, size) in products.iter_mut().zip(sizes(moments, coordinate)) {
                *product = (*product - self.centre * size) * unit;
            }
        }
        products
    }

    /// An interval of level 1 − `alpha`, which excludes zero only if the test's own sum does.
    pub fn effect(&self, coordinate: &Coordinate, rows: usize, alpha: f64) -> Effect {
        // Overlapping windows give 1.5·n/L degrees of freedom.
        let margin = student_quantile(alpha, 1.5 * rows as f64 / self.window as f64) * self.error;
        let margin = if margin > 0.0 { margin } else { f64::INFINITY };
        let strength = self.correlation.abs();
        let fisher = |margin: f64| (strength.min(1.0 - 1e-15).atanh() + margin).tanh();
        let near = if strength > margin {
            fisher(-margin)
        } else {
            fisher(-margin).min(strength - margin)
        };
        let size = coordinate
            .short_run
            .as_ref()
            .map_or(1.0, |short_run| short_run.size)
            .copysign(self.correlation);
        let [a, correlation, b] = [near.min(strength), strength, fisher(margin).max(strength)]
            .map(|end| (size * end).clamp(-1.0, 1.0));
        Effect {
            correlation,
            low: a.min(b),
            high: a.max(b),
            from_shocks: coordinate.short_run.is_some(),
        }
    }
}

/// What the products would be, row by row, if the two series were perfectly correlated.
pub(super) fn sizes(moments: &Moments, coordinate: &Coordinate) -> Vec<f64> {
    let [x, y] = moments.factors(coordinate);
    let ratio = (dot(y, y).sqrt() / dot(x, x).sqrt()).clamp(1e-150, 1e150);
    let ratio = if ratio.is_nan() { 1.0 } else { ratio };
    let (x_share, y_share) = (0.5 * ratio, 0.5 / ratio);
    x.iter().zip(y).map(|(x, y)| x_share * x * x + y_share * y * y).collect()
}
