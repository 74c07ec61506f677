//! What Z and time leave of one X and one Y, in a form from which Y's slope on X can be solved.
//!
//! A test may treat its two residuals differently. A slope needs both to pass through the same
//! linear steps, and those must suit the noise, which is Y less the slope times X.

mod series;
mod shocks;

use std::sync::Arc;

pub(crate) use self::shocks::{Filtered, InShocks};
use super::finding::Finding;
use super::panel::{Columns, Setting, partial_of_panel};
use super::residual::Absorbed;
use crate::data::{Segments, Units, shrink_spikes};
use crate::error::{Error, Input, Result};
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
    pub(super) fn least_squares(x: Vec<f64>, y: Vec<f64>) -> Self {
        Self { instrument: x.clone(), x, y, ..Self::default() }
    }

    pub fn slope(&self) -> f64 {
        let information = dot(&self.instrument, &self.x);
        if information > 0.0 { dot(&self.instrument, &self.y) / information } else { 0.0 }
    }

    pub fn noise(&self) -> Vec<f64> {
        less_multiple(&self.y, self.slope(), &self.x)
    }

    fn times(&self, weights: &[f64]) -> Self {
        let [instrument, x, y] = [&self.instrument, &self.x, &self.y]
            .map(|values| values.iter().zip(weights).map(|(value, w)| value * w).collect());
        Self { instrument, x, y, ..*self }
    }

    /// With the weights that suit its noise.
    pub(super) fn weighted_by(&self, weights_of: impl Fn(&[f64]) -> Vec<f64>) -> Self {
        let first = self.times(&weights_of(&self.noise())).slope();
        let weights = weights_of(&less_multiple(&self.y, first, &self.x));
        Self { raise: self.raise_for(first, weights_of), ..self.times(&weights) }
    }

    /// Weights favour the rows that agree with the `slope` that they were made for, and so pass on
    /// a part of its error. This is the share that adds to the variance.
    fn raise_for(&self, slope: f64, weights_of: impl Fn(&[f64]) -> Vec<f64>) -> f64 {
        let nudge = NUDGE * root_mean_square(&self.noise()) / root_mean_square(&self.x);
        let [lower, higher] = [slope - nudge, slope + nudge]
            .map(|slope| self.times(&weights_of(&less_multiple(&self.y, slope, &self.x))).slope());
        let feedback = (higher - lower) / (2.0 * nudge);
        if feedback > 0.0 { (1.0 - feedback.min(MOST_FEEDBACK)).powi(-2) - 1.0 } else { 0.0 }
    }

    /// The noise of a response holds X's next moves, and slow terms carry it over to their rows.
    /// That bias (Nickell, 1981; Herbst and Johannsen, 2024) is each such covariance times the
    /// `leverages` between the rows, and it is put back here.
    pub(super) fn undo_leak(&mut self, leverages: &[f64], segments: &Segments) {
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

/// The equations are in standard units, and their `y` is already less `offset` times X.
pub(crate) struct Partial {
    pub levels: Equation,
    pub shocks: InShocks,
    /// What multiplied each row of a single series, unless its noise has a constant scale.
    pub weights: Option<Vec<f64>>,
    pub offset: f64,
    /// What multiplies a slope into the caller's units.
    pub unit: f64,
    pub absorbed: Arc<Absorbed>,
    pub findings: Vec<Finding>,
}

impl Partial {
    /// How many tested columns [`Self::new`] takes.
    pub fn columns(ahead: Option<usize>) -> usize {
        if ahead > Some(0) { 3 } else { 2 }
    }

    /// `columns` holds one X and one Y.
    ///
    /// For a response, Y is that many steps `ahead`, and if any, a third column holds its present.
    /// That chooses the terms: the later noise overlaps from row to row, and would pass for waves
    /// and breaks. It also holds X's later moves, so it is never filtered.
    pub fn new(mut columns: Columns, ahead: Option<usize>, setting: Setting<'_>) -> Result<Self> {
        let units @ [x_units, y_units] = in_standard_units(&mut columns)?;
        let partial = match setting.timeline.panel() {
            Some(panel) => partial_of_panel(columns, units, ahead, panel, setting)?,
            None => series::partial(columns, units, ahead, setting)?,
        };
        let unit = y_units.original_difference(1.0) / x_units.original_difference(1.0);
        if (1e-290..1e290).contains(&unit.abs()) {
            Ok(Self { unit, ..partial })
        } else {
            Err(Error::OutOfRange)
        }
    }
}

/// Rewrites the tested columns. A spike stays if the other has it too, since it then shows the slope.
fn in_standard_units(columns: &mut Columns) -> Result<[Units; 2]> {
    let standard = |values: &Vec<f64>| {
        let mut values = values.clone();
        Units::standardize(&mut values).map(|_| values)
    };
    let all = Vec::from_iter(columns.tested.iter().chain(&columns.z).map(standard));
    let guided = columns.tested.len() > 2;
    let mut units = |side: usize, input| {
        let others = all.iter().enumerate().filter(|&(other, _)| other != side);
        let values = &mut columns.tested[side];
        shrink_spikes(values, others.filter_map(|(_, values)| values.as_deref()));
        Units::standardize(values).ok_or(Error::Constant { input, column: 0 })
    };
    if guided {
        units(2, Input::Y)?;
    }
    Ok([units(0, Input::X)?, units(1, Input::Y)?])
}

pub(super) fn less_multiple(values: &[f64], times: f64, other: &[f64]) -> Vec<f64> {
    values.iter().zip(other).map(|(value, other)| value - times * other).collect()
}
