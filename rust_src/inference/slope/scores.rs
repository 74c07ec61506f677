//! One equation of a slope, row by row, and the slope over all rows.

use std::sync::Arc;

use super::choice::Estimator;
use super::outcome::Slope;
use super::totals::Totals;
use super::variance::{Purpose, Variance};
use crate::data::Panel;
use crate::error::Result;
use crate::inference::options::Options;
use crate::math::distributions::student_quantile;
use crate::math::sums::{dot, sum};
use crate::regression::{Absorbed, Equation, Partial};

/// The standard errors from which a short-run slope is told apart from the overall one.
const APART: f64 = 3.0;
/// Units of this many rows can show a slope of their own.
const LONG_UNIT: usize = 16;
/// Between these z-scores of their difference, the weighted slope gives way to the unweighted one.
const DISAGREE: (f64, f64) = (2.5, 3.5);

/// Each row's score is its instrument times its noise. They add up to zero at `slope`.
#[derive(Clone)]
pub(super) struct Scores {
    pub instrument: Vec<f64>,
    pub x: Vec<f64>,
    pub noise: Vec<f64>,
    /// In standard units, which `unit` takes to the caller's.
    slope: f64,
    unit: f64,
    weights: Option<Vec<f64>>,
    pub absorbed: Arc<Absorbed>,
    /// What multiplies their variance, for the choice of filters and lags.
    pub raise: f64,
    bias: f64,
    pub from_shocks: bool,
}

impl Estimator {
    /// The slope over all rows.
    pub fn estimate(&self, options: &Options) -> Result<Slope> {
        self.overall.estimate(options)
    }

    /// The slope that the curve and the regimes vary about, if it is clearly another. A lasting
    /// move of X then does more or less than its shocks show.
    pub fn short_run(&self, options: &Options) -> Result<Option<Slope>> {
        let Some(local) = &self.local else { return Ok(None) };
        let (short, overall) = (local.estimate(options)?, self.estimate(options)?.value);
        Ok(((short.value - overall).abs() > APART * short.error).then_some(short))
    }
}

impl Scores {
    pub fn new(partial: &Partial, equation: &Equation, from_shocks: bool) -> Self {
        let absorbed = &partial.absorbed;
        let Absorbed { terms, bias, ref panel, .. } = **absorbed;
        let filtered = || Absorbed { terms, bias, panel: panel.clone(), leverages: Vec::new() };
        Self {
            instrument: equation.instrument.clone(),
            x: equation.x.clone(),
            noise: equation.noise(),
            slope: partial.offset + equation.slope(),
            unit: partial.unit,
            weights: partial.weights.clone(),
            absorbed: if from_shocks { filtered().into() } else { Arc::clone(absorbed) },
            raise: 1.0 + equation.raise,
            bias: equation.bias,
            from_shocks,
        }
    }

    fn estimate(&self, options: &Options) -> Result<Slope> {
        let unweighted = self.unweighted_if_it_matters(options)?;
        let scores = unweighted.as_ref().unwrap_or(self);
        let variance = Variance::new(scores, &scores.noise, Purpose::Level, options)?;
        let error = sum(&variance.by_step).sqrt() / dot(&scores.instrument, &scores.x);
        Ok(scores.in_own_units(0.0, error, student_quantile(options.alpha, variance.degrees)))
    }

    /// Those for a test of change. Weights and lags were chosen for the overall slope, and add only
    /// to its error. A unit's own slope is no change, even if the units come and go.
    pub fn for_contrasts(&self) -> Self {
        let Some(panel) = self.panel().filter(|panel| panel.usual_length() >= LONG_UNIT) else {
            return Self { raise: 1.0, ..self.clone() };
        };
        let mut noise = self.noise.clone();
        for rows in &panel.units {
            let (own, instrument) = (&mut noise[rows.clone()], &self.instrument[rows.clone()]);
            let slope = dot(instrument, own) / dot(instrument, instrument).max(f64::MIN_POSITIVE);
            own.iter_mut().zip(instrument).for_each(|(value, h)| *value -= slope * h);
        }
        let raise = 1.0 + panel.units.len() as f64 / noise.len() as f64;
        Self { noise, raise, ..self.clone() }
    }

    /// With the variance about the model that left this `noise`, and its degrees of freedom.
    pub fn totals(
        &self,
        noise: &[f64],
        purpose: Purpose,
        options: &Options,
    ) -> Result<(Totals, f64)> {
        let variance = Variance::new(self, noise, purpose, options)?;
        Ok((Totals::new(self, Some(&variance)), variance.degrees))
    }

    pub fn steps(&self) -> usize {
        self.panel().map_or(self.x.len(), |panel| panel.periods.rows())
    }

    /// Weights are for precision. If the slope differs between calm and rough times, they would
    /// also make it the slope of the calm ones.
    fn unweighted_if_it_matters(&self, options: &Options) -> Result<Option<Self>> {
        let Some(weights) = &self.weights else { return Ok(None) };
        let even = Vec::from_iter(self.instrument.iter().zip(weights).map(|(h, w)| h / (w * w)));
        let ratio = dot(&self.instrument, &self.x) / dot(&even, &self.x);
        if !(ratio > 0.0 && ratio.is_finite()) {
            return Ok(None);
        }
        let towards = Vec::from_iter(even.iter().zip(&self.instrument).map(|(e, h)| ratio * e - h));
        let apart = Self { instrument: towards, ..self.clone() };
        let variance = Variance::new(&apart, &self.noise, Purpose::Level, options)?;
        let score = dot(&apart.instrument, &self.noise).abs() / sum(&variance.by_step).sqrt();
        let share = ((score - DISAGREE.0) / (DISAGREE.1 - DISAGREE.0)).min(1.0);
        Ok((share > 0.0).then(|| {
            let blend = self.instrument.iter().zip(&apart.instrument).map(|(h, to)| h + share * to);
            let equation = Equation {
                instrument: blend.collect(),
                x: apart.x,
                y: apart.noise,
                ..Equation::default()
            };
            let (slope, noise) = (self.slope + equation.slope(), equation.noise());
            Self { instrument: equation.instrument, x: equation.x, noise, slope, ..apart }
        }))
    }

    /// The slope that lies `shift` from the overall one, give or take `errors` times its `error`.
    pub fn in_own_units(&self, shift: f64, error: f64, errors: f64) -> Slope {
        self.difference(self.slope + shift, error.hypot(self.bias), errors)
    }

    /// Likewise for a difference between two slopes.
    pub fn difference(&self, value: f64, error: f64, errors: f64) -> Slope {
        let (value, error) = (value * self.unit, (error * self.unit).abs());
        Slope { value, low: value - errors * error, high: value + errors * error, error }
    }

    pub fn panel(&self) -> Option<&Panel> {
        self.absorbed.panel.as_deref()
    }

    /// The rows' `values`, summed at each step.
    pub fn by_step(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        match self.panel() {
            Some(panel) => panel.period_sums(values),
            None => values.collect(),
        }
    }

    /// The noise that is left if the slope lies this far from the overall one at each step.
    pub fn noise_about(&self, shifts: &[f64]) -> Vec<f64> {
        let shift = |row: usize| shifts[self.panel().map_or(row, |panel| panel.period[row])];
        (0..self.x.len()).map(|row| self.noise[row] - shift(row) * self.x[row]).collect()
    }
}
