//! A panel's regression, grown one kind of term at a time.

use std::sync::Arc;

use super::Setting;
use super::common::period_noise;
use super::effects::{Effects, remove};
use super::evidence::of_period_effects;
use super::factors::{has_ties, is_grouped, leading_factor};
use super::own_breaks::add_own_breaks;
use super::own_terms::{LONG_UNIT, SEARCHED_UNIT, add_own_slopes, add_searched_terms};
use super::recursive;
use super::scale::unit_weights;
use super::slopes::{Slopes, less};
use crate::data::{Panel, Units, matrix};
use crate::error::Result;
use crate::math::sums::{normalize, root_mean_square};
use crate::regression::design::Design;
use crate::regression::determined::own_rounding;
use crate::regression::finding::Finding;
use crate::regression::fit::{Chosen, Regression};
use crate::regression::hints::Hints;
use crate::regression::residual::{Absorbed, NoNoise, Residual};
use crate::regression::rows_needed;
use crate::regression::shocks::Shocks;
use crate::regression::tuning::{Part, Tuning};

/// The standard deviations from which structure is removed, likewise beside lags, where that
/// costs more, and from which it is reported.
const SUSPECT: f64 = 1.0;
const SUSPECT_WITH_LAGS: f64 = 3.0;
const CLEAR: f64 = 4.0;
/// With this few units, the periods' effects cost so much that they need evidence.
const FEW_UNITS: usize = 4;
const BLURRING_UNITS: usize = 100;
const ROUNDING: f64 = 1e-7;
const MOST_BREAKS: usize = 2;
/// The rounds in which each column may add a factor.
const MOST_FACTORS: usize = 3;
/// The share of a unit's rows that they may fill, which leaves room for its slopes.
const FACTORS_SHARE: f64 = 0.4;
/// Searched terms are held in memory, up to this many values.
const MOST_VALUES: usize = 25_000_000;
/// Beside lags each term is an instrument too, which takes time by the cube of their number.
const MOST_INSTRUMENTS: usize = 200;
/// From this many values in Z on, ever fainter terms pay, so the search stops after this many rounds.
const LARGE: (usize, usize) = (2_000_000, 3);
/// The bias that a unit's in-sample terms may leave beside lags, in rows' worth of products.
const BIAS_PER_UNIT: f64 = 0.5;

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
    /// With every kind of term that the columns ask for; the first `x_columns` are X.
    pub fn grown(mut self, x_columns: usize, lagged: bool, needs_periods: bool) -> Result<Self> {
        let panel = self.effects.panel;
        // The sieve would take the plainest breaks, and with them the evidence for the others.
        self.find_own_breaks(lagged, x_columns)?;
        // Factors would blur a unit's own seasons, but in short units they find more than the sieve.
        let short = panel.units.iter().all(|rows| rows.len() < SEARCHED_UNIT);
        if short {
            self.find_factors()?;
        }
        self.find_own_times(lagged, needs_periods)?;
        if !short {
            self.find_factors()?;
        }
        self.find_shared_curves(lagged)?;
        self.find_own_terms(lagged)?;
        // Curves in Z may have hidden them.
        if !lagged {
            self.find_own_breaks(lagged, x_columns)?;
        }
        Ok(self)
    }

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

    fn note(&mut self, finding: Finding) {
        if !self.findings.contains(&finding) {
            self.findings.push(finding);
        }
    }

    /// Each column's shared curves, summed.
    fn curves(&self) -> impl Iterator<Item = Vec<f64>> {
        let curve = |(all, adjusted): (&Vec<f64>, &Vec<f64>)| {
            less(all.clone(), std::slice::from_ref(adjusted), &[1.0])
        };
        self.tested.iter().zip(&self.adjusted).map(curve)
    }

    /// Searches the columns less their effects. Those have taken a part of any curve that was
    /// missing, so a search that finds some is run again, unless that part is small and the
    /// search costly.
    pub fn find_shared_curves(&mut self, lagged: bool) -> Result<()> {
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
        let most = (panel.rows() / 3).min(MOST_VALUES / panel.rows());
        let most = if lagged { most.min(MOST_INSTRUMENTS) } else { most };
        let large = panel.rows() * self.z.len() > LARGE.0;
        let rounds = if large { LARGE.1 } else { tuning.rounds };
        let tuning = Tuning { most_terms: tuning.most_terms.min(most), rounds, ..tuning.clone() };
        let regression =
            Regression::new(inputs.view(), timeline, &Hints::default(), true, tuning, runtime)?
                .without_codes(time);
        for _ in 0..if large && panel.usual_length() >= SEARCHED_UNIT { 1 } else { 2 } {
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
        // In many units, their means make a lag's effect seem to drift.
        let biased = lagged && panel.rows() > panel.usual_length().pow(2);
        self.findings.extend(self.shared.findings.iter().filter_map(|found| match *found {
            Finding::Interaction { columns: [column, other] } if other == time => {
                (!biased).then_some(Finding::Drift { column })
            }
            Finding::Nonlinear { column } | Finding::Threshold { column, .. } if column == time => {
                None
            }
            ref other => Some(other.clone()),
        }));
        Ok(())
    }

    pub fn find_own_terms(&mut self, lagged: bool) -> Result<()> {
        let (setting, bar) = (self.setting, if lagged { SUSPECT_WITH_LAGS } else { SUSPECT });
        if setting.tuning.uses(Part::Search) {
            let mut slopes = self.z.clone();
            slopes.extend(self.curves().filter(|_| self.shared.searched));
            let bends = self.z.iter().map(|z| z.iter().map(|z| (-0.5 * z * z).exp()).collect());
            for terms in [slopes, bends.collect()] {
                let evidence = add_own_slopes(&mut self.effects, &terms, &self.residuals, bar);
                if evidence > CLEAR {
                    self.note(Finding::OwnSlopes);
                }
                if evidence > bar {
                    self.refit()?;
                }
            }
        }
        if lagged || self.z.is_empty() || self.effects.panel.usual_length() < LONG_UNIT {
            return Ok(());
        }
        let units = add_searched_terms(&mut self.effects, &self.residuals, &self.z, &setting)?;
        self.keep_searched_terms(units)
    }

    /// Each unit's own seasons and breaks.
    pub fn find_own_times(&mut self, lagged: bool, needs_periods: bool) -> Result<()> {
        if self.effects.panel.units.iter().all(|rows| rows.len() < rows_needed(0)) {
            return Ok(());
        }
        let mut rests = match lagged {
            true => self.without_effects(),
            false => std::mem::take(&mut self.residuals),
        };
        // Among few units, the periods' effects blur a break that each has at its own time.
        if self.effects.bases.len() <= BLURRING_UNITS && !needs_periods {
            rests.extend(if lagged { self.tested.clone() } else { self.adjusted.clone() });
        }
        let units = add_searched_terms(&mut self.effects, &rests, &[], &self.setting)?;
        self.keep_searched_terms(units)
    }

    pub fn find_own_breaks(&mut self, lagged: bool, x_columns: usize) -> Result<()> {
        if !self.setting.tuning.uses(Part::Search) {
            return Ok(());
        }
        for _ in 0..MOST_BREAKS {
            let rests = lagged.then(|| self.without_effects());
            let rests = rests.as_ref().unwrap_or(&self.residuals);
            let Some(misfit) = add_own_breaks(&mut self.effects, rests, x_columns) else {
                break;
            };
            self.misfit = self.misfit.hypot(misfit);
            self.note(Finding::OwnBreaks);
            self.refit()?;
        }
        Ok(())
    }

    /// A column's own lags would copy its seasons and breaks, and hide them.
    fn without_effects(&self) -> Vec<Vec<f64>> {
        self.tested.iter().map(|all| self.effects.residual(all)).collect()
    }

    fn keep_searched_terms(&mut self, units: Option<usize>) -> Result<()> {
        if !self.findings.iter().any(|found| matches!(found, Finding::OwnTerms { .. })) {
            self.findings.extend(units.map(|units| Finding::OwnTerms { units }));
        }
        self.refit()
    }

    pub fn find_factors(&mut self) -> Result<()> {
        let (panel, Setting { tuning, runtime, .. }) = (self.effects.panel, self.setting);
        if !tuning.uses(Part::Search) || self.tested.iter().any(|all| is_grouped(panel, all)) {
            return Ok(());
        }
        let varied =
            (self.factors_from..self.tested.len()).filter(|&c| !has_ties(panel, &self.tested[c]));
        let varied = Vec::from_iter(varied);
        // Short units have no room for a factor twice, so their columns take turns.
        let turn = if panel.usual_length() < SEARCHED_UNIT { 1 } else { varied.len().max(1) };
        for _ in 0..MOST_FACTORS {
            let mut added = false;
            for columns in varied.chunks(turn) {
                let residuals = &self.residuals;
                let factors = runtime
                    .map(columns.len(), |c| Ok(leading_factor(panel, &residuals[columns[c]])))?;
                let clear = factors.iter().flatten().any(|&(_, in_shocks)| in_shocks);
                let factors = factors.iter().flatten().map(|(f, _)| self.effects.on_rows(f));
                if !self.effects.add_where_room(&Vec::from_iter(factors), FACTORS_SHARE) {
                    continue;
                }
                if clear {
                    self.note(Finding::OwnLoadings);
                }
                self.refit()?;
                added = true;
            }
            if !added {
                break;
            }
        }
        Ok(())
    }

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
