//! Steps 1 and 2 for several units.
//!
//! Each unit has its own level, trend and scale, each period an effect, and the curves in Z are
//! shared. Units get more of their own where the data ask for it.

mod common;
mod effects;
mod evidence;
mod factors;
mod own_terms;
mod recursive;
mod scale;
mod slopes;

use std::sync::Arc;

use self::common::{keepers, period_noise};
use self::effects::Effects;
use self::evidence::{evened, of_period_effects, persistence};
use self::factors::leading_factor;
use self::own_terms::{LONG_UNIT, SEARCHED_UNIT, add_own_slopes, add_searched_terms};
use self::scale::unit_weights;
use self::slopes::{Slopes, less};
use super::design::Design;
use super::determined::own_rounding;
use super::finding::Finding;
use super::fit::{Chosen, Fit, Regression};
use super::hints::Hints;
use super::residual::{Absorbed, NoNoise, Residual};
use super::shocks::Shocks;
use super::tuning::{Part, Tuning};
use crate::data::{Panel, Timeline, Units, matrix, shrink_spikes};
use crate::error::Result;
use crate::math::sums::{normalize, root_mean_square};
use crate::runtime::Runtime;

/// The standard deviations from which structure is removed, likewise beside lags, where that
/// costs more, and from which it is reported.
const SUSPECT: f64 = 1.0;
const SUSPECT_WITH_LAGS: f64 = 3.0;
const CLEAR: f64 = 4.0;
/// With this few units, the periods' effects cost so much that they need evidence.
const FEW_UNITS: usize = 4;
/// The autocorrelation from which a residual is not white.
const MEMORY: f64 = 0.15;
const ROUNDING: f64 = 1e-7;
/// The rounds in which each column may add a factor.
const MOST_FACTORS: usize = 3;
/// The share of a unit's rows that they may fill, which leaves room for its slopes.
const FACTORS_SHARE: f64 = 0.4;
/// Searched terms are held in memory, up to this many values.
const MOST_VALUES: usize = 40_000_000;
/// The bias that a unit's in-sample terms may leave beside lags, in rows' worth of products.
const BIAS_PER_UNIT: f64 = 0.5;

/// The finite columns of one hypothesis, stacked.
pub(crate) struct Columns {
    /// Those of X, and then those of Y.
    pub tested: Vec<Vec<f64>>,
    pub x_columns: usize,
    pub z: Vec<Vec<f64>>,
    /// How many steps back each tested column is taken, and then each of Z.
    pub lags: Vec<i64>,
}

#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    /// The stacked rows, with their [`Panel`].
    pub timeline: &'a Timeline,
    pub hints: &'a Hints,
    pub standardize: bool,
    pub tuning: &'a Tuning,
    pub runtime: &'a Runtime,
}

/// The regression as it grows. Its columns are in standard units.
struct Model<'a> {
    effects: Effects<'a>,
    tested: Vec<Vec<f64>>,
    z: Vec<Vec<f64>>,
    shared: Chosen,
    /// Each tested column less its shared curves, and what the effects leave of that, unweighted.
    adjusted: Vec<Vec<f64>>,
    residuals: Vec<Vec<f64>>,
    rank: usize,
    findings: Vec<Finding>,
    setting: Setting<'a>,
}

/// Fits every column. There are no models, since a panel's effects predict nothing new.
pub(crate) fn fit_panel(columns: Columns, panel: &Arc<Panel>, setting: Setting<'_>) -> Result<Fit> {
    let Columns { mut tested, x_columns, mut z, lags } = columns;
    let z_units = Vec::from_iter(z.iter_mut().map(|values| in_standard_units(values)));
    for values in &mut tested {
        shrink_spikes(values, z.iter().map(|z| &z[..]));
    }
    let units = Vec::from_iter(tested.iter_mut().map(|values| in_standard_units(values)));
    let present = lags[..tested.len()].iter().copied().min().unwrap_or(0);
    let past = Vec::from_iter(lags.iter().map(|&lag| lag > present));
    let (past, z_past) = past.split_at(tested.len());
    let lagged = past.contains(&true) || z_past.contains(&true);
    let is_common =
        |(values, units): (&Vec<f64>, &Option<Units>)| units.is_some() && panel.is_common(values);
    let keeps = keepers(&Vec::from_iter(tested.iter().zip(&units).map(is_common)), x_columns);

    let mut model = Model::new(panel, tested, z, keeps.contains(&true), setting)?;
    model.find_factors()?;
    model.find_shared_curves(lagged)?;
    model.find_own_terms(lagged)?;
    // Deviations from the later rows would leave little of a present that has a memory. Its
    // shocks are then not what is tested, and they are what the short-panel bias comes from.
    let present = model.residuals.iter().zip(past).filter(|(_, past)| !**past);
    let remembers = |rest: &Vec<f64>| persistence(panel, &evened(panel, rest)) > MEMORY;
    let lagged = lagged && !present.map(|(rest, _)| rest).all(remembers);
    let kept = model.period_noise(&keeps)?;
    let absorbed = Arc::new(model.absorbed(panel, lagged));
    let residuals = match lagged {
        true => model.recursive_residuals(past, z_past, &kept)?,
        false => model.plain_residuals(kept),
    };

    let design =
        Design::new(matrix(&[], 0..panel.rows()).view(), setting.timeline, setting.runtime)?;
    let residuals = setting.runtime.map(residuals.len(), |column| {
        let Some(units) = units[column] else { return Ok(Err(NoNoise::Constant)) };
        let timing = lagged.then_some(past[column]);
        let residual = model.finished(residuals[column].clone(), units, timing, &design);
        Ok(residual.map(|residual| Residual { absorbed: Arc::clone(&absorbed), ..residual }))
    })?;
    let in_own_units = |finding| match finding {
        Finding::Threshold { column, value } => {
            let value = z_units[column].map_or(value, |units| units.to_original(value));
            Finding::Threshold { column, value }
        }
        other => other,
    };
    let findings = model.findings.into_iter().map(in_own_units).collect();
    Ok(Fit { models: Vec::new(), residuals, absorbed, findings })
}

/// A column less its units' levels and its periods' effects, in each unit's own scale.
pub(super) fn anomaly(panel: &Panel, mut values: Vec<f64>) -> Vec<f64> {
    in_standard_units(&mut values);
    let mut effects = Effects::new(panel, std::slice::from_ref(&values));
    effects.trends = false;
    if panel.is_common(&values) {
        effects.drop_periods();
    }
    evened(panel, &effects.residual(&values))
}

/// A residual made elsewhere, centred and scaled in each unit.
pub(super) fn standardize_by_unit(
    panel: &Panel,
    values: &mut Vec<f64>,
) -> std::result::Result<(), NoNoise> {
    let units = Units::standardize(values).ok_or(NoNoise::Constant)?;
    let mut effects = Effects::new(panel, &[]);
    effects.trends = false;
    *values = effects.without_own(std::mem::take(values));
    if root_mean_square(values) <= own_rounding(units) {
        return Err(NoNoise::Determined);
    }
    let weights = unit_weights(panel, values, false);
    values
        .iter_mut()
        .zip(weights)
        .for_each(|(value, weight)| *value *= weight * units.orientation());
    Ok(())
}

impl<'a> Model<'a> {
    /// With lines in Z. `needs_periods` keeps the periods' effects whatever the data show.
    fn new(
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
        let shared = Chosen { terms: z.clone(), columns, findings: Vec::new(), searched: false };
        let (adjusted, residuals) = Default::default();
        let mut model =
            Self { effects, tested, z, shared, adjusted, residuals, rank: 0, findings, setting };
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
        self.rank = slopes.rank();
        (self.adjusted, self.residuals) = fits.into_iter().unzip();
        Ok(())
    }

    /// Each column's shared curves, summed.
    fn curves(&self) -> impl Iterator<Item = Vec<f64>> {
        let curve = |(all, adjusted): (&Vec<f64>, &Vec<f64>)| {
            less(all.clone(), std::slice::from_ref(adjusted), &[1.0])
        };
        self.tested.iter().zip(&self.adjusted).map(curve)
    }

    /// Searches the columns less their effects. Those have taken a part of any curve that was
    /// missing, so a search that finds some is run again.
    fn find_shared_curves(&mut self, lagged: bool) -> Result<()> {
        let (panel, Setting { timeline, tuning, runtime, .. }) = (self.effects.panel, self.setting);
        if self.z.is_empty() || !tuning.uses(Part::Search) {
            return Ok(());
        }
        // The stacked rows have no time of their own, so that is one more covariate.
        let (time, rows) = (self.z.len(), 0..panel.rows());
        // In short units, their means make a lag's effect seem to drift.
        let drifts = !lagged || panel.usual_length() >= LONG_UNIT;
        let ticks = drifts.then(|| panel.ticks(rows.clone()).collect());
        let inputs = matrix(&[&self.z, ticks.as_slice()].concat(), rows);
        let regression = Regression::new(
            inputs.view(),
            timeline,
            &Hints::default(),
            true,
            tuning.clone(),
            runtime,
        )?;
        let most = (panel.rows() / 3).min(MOST_VALUES / panel.rows());
        for _ in 0..2 {
            let targets = self.curves().zip(&self.residuals);
            let targets =
                targets.map(|(curve, rest)| less(curve, std::slice::from_ref(rest), &[-1.0]));
            let chosen = regression.chosen(targets.collect(), most, runtime)?;
            if !chosen.searched {
                break;
            }
            self.shared = chosen;
            self.refit()?;
        }
        if self.shared.searched {
            self.find_factors()?;
        }
        self.findings.extend(self.shared.findings.iter().filter_map(|found| match *found {
            Finding::Interaction { columns: [column, other] } if other == time => {
                Some(Finding::Drift { column })
            }
            Finding::Nonlinear { column } | Finding::Threshold { column, .. } if column == time => {
                None
            }
            ref other => Some(other.clone()),
        }));
        Ok(())
    }

    fn find_own_terms(&mut self, lagged: bool) -> Result<()> {
        let (setting, bar) = (self.setting, if lagged { SUSPECT_WITH_LAGS } else { SUSPECT });
        if setting.tuning.uses(Part::Search) {
            let mut slopes = self.z.clone();
            slopes.extend(self.curves().filter(|_| self.shared.searched));
            let bends = self.z.iter().map(|z| z.iter().map(|z| (-0.5 * z * z).exp()).collect());
            for terms in [slopes, bends.collect()] {
                let evidence = add_own_slopes(&mut self.effects, &terms, &self.residuals, bar);
                if evidence > CLEAR && !self.findings.contains(&Finding::OwnSlopes) {
                    self.findings.push(Finding::OwnSlopes);
                }
                if evidence > bar {
                    self.refit()?;
                }
            }
        }
        if self.effects.panel.units.iter().all(|rows| rows.len() < SEARCHED_UNIT) {
            return Ok(());
        }
        let units = if lagged {
            // A column's own lags would copy its seasons, and hide them.
            let rests = Vec::from_iter(self.tested.iter().map(|all| self.effects.residual(all)));
            add_searched_terms(&mut self.effects, &rests, &[], &setting)?
        } else {
            add_searched_terms(&mut self.effects, &self.residuals, &self.z, &setting)?
        };
        self.findings.extend(units.map(|units| Finding::OwnTerms { units }));
        self.refit()
    }

    fn find_factors(&mut self) -> Result<()> {
        let (panel, Setting { tuning, runtime, .. }) = (self.effects.panel, self.setting);
        for _ in (0..MOST_FACTORS).filter(|_| tuning.uses(Part::Search)) {
            let residuals = &self.residuals;
            let factors =
                runtime.map(residuals.len(), |c| Ok(leading_factor(panel, &residuals[c])))?;
            let clear = factors.iter().flatten().any(|&(_, in_shocks)| in_shocks);
            let factors =
                Vec::from_iter(factors.iter().flatten().map(|(f, _)| self.effects.on_rows(f)));
            if !self.effects.add_where_room(&factors, FACTORS_SHARE) {
                break;
            }
            if clear && !self.findings.contains(&Finding::OwnLoadings) {
                self.findings.push(Finding::OwnLoadings);
            }
            self.refit()?;
        }
        Ok(())
    }

    /// For each column that `keeps` it.
    fn period_noise(&mut self, keeps: &[bool]) -> Result<Vec<Option<Vec<f64>>>> {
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

    fn plain_residuals(&mut self, kept: Vec<Option<Vec<f64>>>) -> Vec<Vec<f64>> {
        let with_noise = |(rest, kept): (Vec<f64>, Option<_>)| less(rest, kept.as_slice(), &[-1.0]);
        std::mem::take(&mut self.residuals).into_iter().zip(kept).map(with_noise).collect()
    }

    fn recursive_residuals(
        &mut self,
        past: &[bool],
        z_past: &[bool],
        kept: &[Option<Vec<f64>>],
    ) -> Result<Vec<Vec<f64>>> {
        let columns =
            Vec::from_iter(self.tested.iter().map(|all| &all[..]).zip(past.iter().copied()));
        let is_past = |columns: &Vec<usize>| columns.iter().any(|&z| z_past.get(z) == Some(&true));
        let terms = self.shared.terms.iter().map(|term| &term[..]);
        let terms = Vec::from_iter(terms.zip(self.shared.columns.iter().map(is_past)));
        let mut residuals =
            recursive::residuals(&mut self.effects, &columns, kept, &terms, self.setting.runtime)?;
        residuals.iter_mut().for_each(|residual| self.effects.unweigh(residual));
        Ok(residuals)
    }

    fn absorbed(&self, panel: &Arc<Panel>, lagged: bool) -> Absorbed {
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
            bias: BIAS_PER_UNIT * in_sample as f64,
            panel: Some(Arc::clone(panel)),
        }
    }

    /// `timing` says whether it is the past or the present, if the hypothesis has lags.
    fn finished(
        &self,
        mut values: Vec<f64>,
        units: Units,
        timing: Option<bool>,
        design: &Design,
    ) -> std::result::Result<Residual, NoNoise> {
        let (panel, absorbed) = (self.effects.panel, Arc::default());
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
                effects::remove(&self.effects.bases[unit].terms()[..1], own);
            });
        }
        normalize(&mut values, units.orientation());
        // Filtering the present would bring its past back in.
        let length = if timing == Some(false) { 0 } else { panel.usual_length() };
        let refit = |shocks: &mut [f64], filter: &dyn Fn(&[f64]) -> Vec<f64>| {
            if timing.is_none() {
                self.effects.refit_filtered(shocks, filter);
            }
        };
        let shocks = Shocks::of_stacked(&values, length, refit, design, self.setting.tuning);
        Ok(Residual { values, weights: Some(weights), shocks: Some(Arc::new(shocks)), absorbed })
    }
}

/// A constant column becomes zeros.
fn in_standard_units(values: &mut [f64]) -> Option<Units> {
    Units::standardize(values).or_else(|| {
        values.fill(0.0);
        None
    })
}
