//! Terms that fell just short, where that is likely to be bad luck. They join the
//! [`surplus`](crate::regression::surplus).

use super::penalty::is_break;
use super::{Search, State};
use crate::error::Result;
use crate::regression::family::Family;
use crate::regression::gram::Gram;
use crate::regression::terms::{Chain, Terms, total_count};
use crate::regression::tuning::Part;
use crate::regression::variable::TIME;

/// The calendar's cycles of up to this many steps: weekdays, months and quarters.
const LONGEST_CYCLE: f64 = 12.0;

impl Search<'_> {
    pub(super) fn near_misses(&self, state: &State) -> Result<Vec<Terms>> {
        let (Self { design, tuning, .. }, mut found) = (self, Vec::new());
        if state.choice.exact || !tuning.undersmooths(Part::NearMisses) {
            return Ok(found);
        }
        let is_flag: fn(&Chain) -> bool = |chain| matches!(chain.family, Family::Flag { .. });
        for of_kind in [is_flag, is_break] {
            let taken = state.choice.terms.iter().filter(|terms| of_kind(&terms.chain));
            if taken.count() >= tuning.many {
                let missed = state.passed_over.iter().filter(|chain| of_kind(chain));
                found.extend(missed.map(|chain| Terms { chain: chain.clone(), count: 1 }));
            }
        }

        // In a few years of months, effects far too faint to be proved are enough for a bias.
        for &period in &design.calendar.periods {
            if period <= LONGEST_CYCLE
                && period.fract() == 0.0
                && design.rows() as f64 >= 2.0 * period
            {
                let cycle =
                    Terms { chain: Family::Season { period }.into(), count: period as usize - 1 };
                found.extend(self.if_biasing(state, vec![cycle], 0.0)?);
            }
        }
        // A year of many rows costs next to nothing, and persistent noise can hide it.
        let year = design.calendar.periods.iter().copied().reduce(f64::max);
        let year = year.filter(|&year| year > LONGEST_CYCLE && design.encoding.span > 1.5 * year);
        found
            .extend(year.map(|period| Terms { chain: Family::Season { period }.into(), count: 4 }));
        // Faint curves or drifts in many covariates show only together.
        if design.covariates().len() >= 2 * tuning.many {
            let curve = |variable| Chain::from(Family::Smooth { variable, first: 1 });
            let drift =
                |variable| Chain::times_line(variable, Family::Smooth { variable: TIME, first: 1 });
            for chain in [curve, drift] {
                let group =
                    design.covariates().map(|variable| Terms { chain: chain(variable), count: 2 });
                found.extend(self.if_biasing(state, group.collect(), tuning.group_evidence)?);
            }
        }
        Ok(found)
    }

    /// The `group`, if it gains more than chance by enough to bias the test, and by this many
    /// standard `deviations`.
    fn if_biasing(&self, state: &State, group: Vec<Terms>, deviations: f64) -> Result<Vec<Terms>> {
        let (Self { design, target, runtime, .. }, rows) = (self, self.design.rows() as f64);
        let terms = [&state.choice.terms[..], &group].concat();
        if 2 * total_count(&terms) > design.rows() + 2 * total_count(self.required) {
            return Ok(Vec::new());
        }
        let mut swept = Gram::new(design, &terms, target, &state.choice.noise, runtime)?.swept;
        let [before, after] = [&state.choice.terms, &terms].map(|terms| {
            (0..total_count(terms)).for_each(|column| swept.set(column, true));
            (swept.residual(), swept.rank() as f64)
        });
        let (new, free) = (after.1 - before.1, rows - after.1);
        let excess = (before.0 / after.0 - 1.0) * free - new;
        let chance = (2.0 * new * (1.0 + new / free)).sqrt();
        Ok(if excess > (self.tuning.bias * rows.sqrt()).max(deviations * chance) {
            group
        } else {
            Vec::new()
        })
    }
}
