//! What a panel's regression leaves, as the test needs it.

use super::Model;
use crate::data::{Panel, Units};
use crate::error::Result;
use crate::math::sums::{normalize, root_mean_square};
use crate::regression::design::Design;
use crate::regression::determined::own_rounding;
use crate::regression::panel::common::period_noise;
use crate::regression::panel::effects::remove;
use crate::regression::panel::recursive;
use crate::regression::panel::scale::unit_weights;
use crate::regression::panel::slopes::less;
use crate::regression::residual::{Absorbed, NoNoise, Residual};
use crate::regression::shocks::Shocks;
use std::sync::Arc;

/// The bias that a unit's in-sample terms may leave beside lags, in rows' worth of products.
const BIAS_PER_UNIT: f64 = 0.5;

impl Model<'_> {
    /// For each column that `keeps` it.
    pub fn period_noise(&mut self, keeps: &[bool]) -> Result<Vec<Option<Vec<f64>>>> {
        if !keeps.contains(&true) {
            return Ok(vec![None; keeps.len()]);
        }
        let columns = self.adjusted.iter().zip(keeps).filter(|(_, keeps)| **keeps);
        let columns = Vec::from_iter(columns.map(|(values, _)| &values[..]));
        let (noise, findings) = period_noise(&self.effects, &columns, &self.z, &self.setting)?;
        self.findings.extend(findings);
        let mut noise = noise.into_iter();
        Ok(keeps.iter().map(|&keeps| keeps.then(|| noise.next()).flatten()).collect())
    }

    pub fn plain_residuals(&mut self, kept: Vec<Option<Vec<f64>>>) -> Vec<Vec<f64>> {
        let with_noise = |(rest, kept): (Vec<f64>, Option<_>)| less(rest, kept.as_slice(), &[-1.0]);
        std::mem::take(&mut self.residuals).into_iter().zip(kept).map(with_noise).collect()
    }

    pub fn recursive_residuals(
        &mut self,
        past: &[bool],
        z_past: &[bool],
        is_noise: impl Fn(usize) -> bool,
        kept: &[Option<Vec<f64>>],
    ) -> Result<Vec<Vec<f64>>> {
        let columns =
            Vec::from_iter(self.tested.iter().map(|all| &all[..]).zip(past.iter().copied()));
        let is_past = |columns: &Vec<usize>| columns.iter().any(|&z| z_past.get(z) == Some(&true));
        let terms = self.shared.terms.iter().map(|term| &term[..]);
        let terms = Vec::from_iter(terms.zip(self.shared.columns.iter().map(is_past)));
        let mut residuals = recursive::residuals(
            &mut self.effects,
            &columns,
            is_noise,
            kept,
            &terms,
            self.setting.runtime,
        )?;
        residuals.iter_mut().for_each(|residual| self.effects.unweigh(residual));
        Ok(residuals)
    }

    pub fn absorbed(&self, panel: &Arc<Panel>, lagged: bool) -> Absorbed {
        let bases = &self.effects.bases;
        let others: usize = bases.iter().map(|basis| basis.others().len()).sum();
        // The window sums see about half of what a unit's two lines take.
        let terms =
            self.effects.periods() + self.rank + others + if lagged { 0 } else { bases.len() };
        let in_sample = bases.iter().filter(|basis| lagged && !basis.others().is_empty()).count();
        // A unit's mean carries a link at one lag into the same time.
        let leverage = bases.len() as f64 / panel.rows() as f64;
        Absorbed {
            terms: terms.min(9 * panel.rows() / 10),
            leverages: if lagged { Vec::new() } else { vec![leverage; 3] },
            bias: self.misfit + BIAS_PER_UNIT * in_sample as f64,
            panel: Some(Arc::clone(panel)),
        }
    }

    /// `timing` says whether it is the past or the present, if the hypothesis has lags.
    pub fn finished(
        &self,
        column: usize,
        mut values: Vec<f64>,
        units: Units,
        timing: Option<bool>,
        design: &Design,
    ) -> std::result::Result<Residual, NoNoise> {
        let (panel, absorbed) = (self.effects.panel, Arc::default());
        // What a unit without noise has left is only the other units' period effects.
        self.effects
            .silent_units(&self.tested[column])
            .into_iter()
            .for_each(|rows| values[rows].fill(0.0));
        if root_mean_square(&values) <= own_rounding(units) {
            return Err(NoNoise::Determined);
        }
        if !self.setting.standardize {
            values.iter_mut().for_each(|value| *value = units.original_difference(*value));
            return Ok(Residual { values, weights: None, shocks: None, absorbed });
        }
        let weights = unit_weights(panel, &values, timing == Some(true));
        values.iter_mut().zip(&weights).for_each(|(value, weight)| *value *= weight);
        if timing.is_none() {
            // Where size and sign go together, dividing by a local scale moves the mean.
            self.effects.each_unit(&mut values, |unit, own| {
                remove(&self.effects.bases[unit].terms()[..1], own);
            });
        }
        normalize(&mut values, units.orientation());
        // Filtering the present would bring its past back in.
        let length = if timing == Some(false) { 0 } else { panel.usual_length() };
        let refit = |shocks: &mut [f64], filter: &dyn Fn(&[f64]) -> Vec<f64>| {
            if timing.is_none() {
                self.effects.refit_filtered(shocks, filter);
                // The size of a unit's swings says little about that of its shocks.
                let weights = unit_weights(panel, shocks, false);
                shocks.iter_mut().zip(weights).for_each(|(shock, weight)| *shock *= weight);
            }
        };
        let shocks = Shocks::of_stacked(&values, length, refit, design, self.setting.tuning);
        Ok(Residual { values, weights: Some(weights), shocks: Some(Arc::new(shocks)), absorbed })
    }
}
