//! The terms that a panel's columns ask for, one kind at a time.

use super::{CLEAR, Model, SUSPECT};
use crate::data::matrix;
use crate::error::Result;
use crate::regression::finding::Finding;
use crate::regression::fit::Regression;
use crate::regression::hints::Hints;
use crate::regression::panel::Setting;
use crate::regression::panel::factors::{has_ties, is_grouped, leading_factor};
use crate::regression::panel::own_breaks::add_own_breaks;
use crate::regression::panel::own_terms::{
    LONG_UNIT, SEARCHED_UNIT, add_own_slopes, add_searched_terms,
};
use crate::regression::panel::slopes::less;
use crate::regression::rows_needed;
use crate::regression::tuning::{Part, Tuning};

/// As [`SUSPECT`], beside lags, where removing structure costs more.
const SUSPECT_WITH_LAGS: f64 = 3.0;
const BLURRING_UNITS: usize = 100;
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

impl Model<'_> {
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

    fn find_own_terms(&mut self, lagged: bool) -> Result<()> {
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
    fn find_own_times(&mut self, lagged: bool, needs_periods: bool) -> Result<()> {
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

    fn find_own_breaks(&mut self, lagged: bool, x_columns: usize) -> Result<()> {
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

    fn find_factors(&mut self) -> Result<()> {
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
}
