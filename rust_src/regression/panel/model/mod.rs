//! A panel's regression: its effects, its shared curves, and what they leave.

mod growth;
mod leftover;

use super::Setting;
use super::effects::Effects;
use super::evidence::of_period_effects;
use super::own_terms::LONG_UNIT;
use super::slopes::{Slopes, less};
use crate::data::Panel;
use crate::error::Result;
use crate::math::sums::root_mean_square;
use crate::regression::finding::Finding;
use crate::regression::fit::Chosen;

/// The standard deviations from which structure is removed, and from which it is reported.
const SUSPECT: f64 = 1.0;
const CLEAR: f64 = 4.0;
/// With this few units, the periods' effects cost so much that they need evidence.
const FEW_UNITS: usize = 4;
const ROUNDING: f64 = 1e-7;

/// The regression as it grows. Its columns are in standard units.
pub(super) struct Model<'a> {
    pub effects: Effects<'a>,
    tested: Vec<Vec<f64>>,
    z: Vec<Vec<f64>>,
    pub shared: Chosen,
    /// Each tested column less its shared curves, and what the effects leave of that, unweighted.
    adjusted: Vec<Vec<f64>>,
    pub residuals: Vec<Vec<f64>>,
    rank: usize,
    /// The first column in which factors are looked for.
    pub factors_from: usize,
    /// What the terms of short units may have missed, in rows' worth of products.
    misfit: f64,
    pub findings: Vec<Finding>,
    setting: Setting<'a>,
}

impl<'a> Model<'a> {
    /// Fits other columns on the same terms.
    pub fn refit_to(&mut self, tested: Vec<Vec<f64>>) -> Result<()> {
        self.tested = tested;
        self.refit()
    }

    /// With lines in Z. `needs_periods` keeps the periods' effects whatever the data show.
    pub fn new(
        panel: &'a Panel,
        tested: Vec<Vec<f64>>,
        z: Vec<Vec<f64>>,
        needs_periods: bool,
        setting: Setting<'a>,
    ) -> Result<Self> {
        let mut effects = Effects::new(panel, &tested);
        let together =
            |values: &Vec<f64>| of_period_effects(panel, &effects.without_own(values.clone()));
        let together = tested.iter().map(together).fold(0.0, f64::max);
        let searched = panel.units.iter().all(|rows| rows.len() >= LONG_UNIT);
        if together < 2.0 * SUSPECT && panel.units.len() <= FEW_UNITS && searched && !needs_periods
        {
            effects.drop_periods();
        }
        let findings =
            Vec::from_iter((together > CLEAR && !needs_periods).then_some(Finding::PeriodEffects));
        let columns = (0..z.len()).map(|column| vec![column]).collect();
        let shared = Chosen { terms: z.clone(), columns, ..Chosen::default() };
        let (adjusted, residuals) = Default::default();
        let mut model = Self {
            effects,
            tested,
            z,
            shared,
            adjusted,
            residuals,
            rank: 0,
            factors_from: 0,
            misfit: 0.0,
            findings,
            setting,
        };
        model.refit()?;
        Ok(model)
    }

    fn refit(&mut self) -> Result<()> {
        let (Self { effects, tested, shared, .. }, runtime) = (&*self, self.setting.runtime);
        let terms =
            runtime.map(shared.terms.len(), |term| Ok(effects.residual(&shared.terms[term])))?;
        let slopes = Slopes::new(&terms, runtime.level);
        let fits = runtime.map(tested.len(), |column| {
            let rest = effects.residual(&tested[column]);
            let coefficients = slopes.coefficients(&rest);
            let mut residual = less(rest, &terms, &coefficients);
            effects.unweigh(&mut residual);
            // Rounding errors have structure too, which must not be searched.
            if root_mean_square(&residual) < ROUNDING {
                residual.fill(0.0);
            }
            Ok((less(tested[column].clone(), &shared.terms, &coefficients), residual))
        })?;
        self.rank = slopes.rank() + shared.levels;
        (self.adjusted, self.residuals) = fits.into_iter().unzip();
        Ok(())
    }
}
