//! The same-time covariance of two persistent residuals, estimated from their shocks u and v.
//!
//! That covariance is Σ Wₖ·cov(uₜ, vₜ₋ₖ) over all lags k, with weights W from the two impulse
//! responses. The plain product adds up the noise of every lag. This stops where the shocks stop
//! being correlated, so it has the same mean and far less variance.

use super::band::{Band, Series, Sides};
use super::design_effect::crowding;
use crate::data::{Panel, Segments};
use crate::math::sums::dot;
use crate::regression::Shocks;

/// It is not worth a coordinate if lag 0 already holds this share of the plain product's variance.
const ENOUGH: f64 = 0.7;
/// Likewise for the last few shocks of a cause, and how their weights fade.
const ENOUGH_FOR_FADING: f64 = 0.25;
const FADING: f64 = 0.8;
const MOST_LAGS: usize = 100;
/// The variance added for lags that were taken in because they were large.
const SELECTION: f64 = 0.3;
/// The bias from the lags left out, as a share of the evidence that cancels within the band.
const TRUNCATION: f64 = 0.15;
/// A residual wanders fully if its variance is this share of a random walk's over the horizon.
const WANDERING: f64 = 0.4;

pub(super) struct ShortRun {
    /// Their squares add up to one.
    weights: Sides,
    segments: Segments,
    /// What multiplies the mean product into a correlation: that of the residuals, or under
    /// Granger's null that of Y with X's shocks.
    pub size: f64,
    /// From 0 to 1, how clear it found a lag other than 0.
    pub widened: f64,
    /// What multiplies its variance, for the choice of the lags.
    pub raise: f64,
    /// Its share of the plain product's variance.
    pub share: f64,
    /// From 0 to 1, how near both residuals are to random walks.
    pub wandering: f64,
}

impl ShortRun {
    /// None, if the residuals are too short-lived to gain from one.
    ///
    /// If the null holds at `every_lag`, as Granger's does, no lag can undo another, and any
    /// weights will do. They are then X's last shock, and its last few for an effect that builds up.
    /// Otherwise a lag must show, with the variance of its score multiplied by `doubt`.
    pub fn worth_testing(
        shocks: [&[f64]; 2],
        sides: [&Shocks; 2],
        every_lag: bool,
        doubt: f64,
        panel: Option<&Panel>,
    ) -> Vec<Self> {
        let [x, y] = sides;
        let near = sides.map(|side| &side.response[..side.response.len().min(side.horizon)]);
        let variances = near.map(|near| dot(near, near));
        let overlaps = |side: usize| {
            let (other, unit) = (&sides[1 - side].response, (variances[0] * variances[1]).sqrt());
            let lags = other.len().min(x.horizon.min(MOST_LAGS) + 1);
            Vec::from_iter((0..lags).map(|lag| dot(near[side], &other[lag..]) / unit))
        };
        let mut weights = [overlaps(0), overlaps(1)];
        weights[1][0] = 0.0;
        let squares = |weights: &Sides| weights.iter().map(|side| dot(side, side)).sum::<f64>();
        let plain = squares(&weights);
        let same_time = weights[0][0].powi(2) / plain;
        let bands = if same_time > ENOUGH {
            vec![]
        } else if every_lag {
            let fadings =
                [0.0].into_iter().chain((same_time < ENOUGH_FOR_FADING).then_some(FADING));
            fadings.map(|fading| Band::fading(&weights, fading)).collect()
        } else {
            let kept = near.map(|near| near.get(1).copied().unwrap_or(0.0));
            let series = [0, 1].map(|side| Series { shocks: shocks[side], kept: kept[side] });
            let crowding = doubt * panel.map_or(1.0, |panel| crowding(panel, shocks));
            vec![Band::find(series, &weights, x.reach.max(y.reach), &x.segments, crowding)]
        };

        // Each parameter of a filter took some of the products' variance.
        let fitted = 2.0 * (x.parameters + y.parameters) as f64 / shocks[0].len() as f64;
        let within = |band: Band| {
            let mut weights = weights.clone();
            for (weights, shares) in weights.iter_mut().zip(&band.shares) {
                weights.iter_mut().zip(shares).for_each(|(weight, share)| *weight *= share);
                weights.truncate(
                    shares.iter().rposition(|&share| share > 0.0).map_or(0, |last| last + 1),
                );
            }
            let size = squares(&weights).sqrt();
            weights.iter_mut().flatten().for_each(|weight| *weight /= size);
            let selected = if every_lag { 0.0 } else { band.widened() };
            (size > 1e-6).then(|| Self {
                weights,
                segments: x.segments.clone(),
                size: if every_lag { 1.0 } else { size },
                widened: selected,
                raise: 1.0
                    + fitted
                    + SELECTION * selected
                    + (TRUNCATION * band.cancelled() / size).powi(2),
                share: size * size / plain,
                wandering: (variances[0].min(variances[1]) / x.horizon as f64 / WANDERING).min(1.0),
            })
        };
        bands.into_iter().filter_map(within).collect()
    }

    /// What multiplies each row of v in the sum of the products.
    pub fn instrument(&self, u: &[f64]) -> Vec<f64> {
        let mut instrument = vec![0.0; u.len()];
        for (side, weights) in self.weights.iter().enumerate() {
            for (lag, weight) in weights.iter().enumerate() {
                for rows in self.segments.iter().filter(|rows| rows.len() > lag) {
                    let (later, earlier) = (rows.start + lag..rows.end, rows.start..rows.end - lag);
                    let (from, to) = if side == 0 { (later, earlier) } else { (earlier, later) };
                    instrument[to].iter_mut().zip(&u[from]).for_each(|(h, u)| *h += weight * u);
                }
            }
        }
        instrument
    }

    /// Each product counts at the later of its two rows, so no past one foretells it.
    pub fn products(&self, u: &[f64], v: &[f64]) -> Vec<f64> {
        let mut products = vec![0.0; u.len()];
        for ((later, earlier), weights) in [(u, v), (v, u)].into_iter().zip(&self.weights) {
            for (lag, weight) in weights.iter().enumerate() {
                for rows in self.segments.iter().filter(|rows| rows.len() > lag) {
                    let pairs =
                        later[rows.start + lag..rows.end].iter().zip(&earlier[rows.start..]);
                    products[rows.start + lag..]
                        .iter_mut()
                        .zip(pairs)
                        .for_each(|(sum, (a, b))| *sum += weight * a * b);
                }
            }
        }
        products
    }
}
