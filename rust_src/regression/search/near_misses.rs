//! Terms that fell just short, where that is likely to be bad luck. They join the
//! [`surplus`](crate::regression::surplus).

use std::ops::Range;

use super::candidates::clear_slopes;
use super::penalty::is_break;
use super::{Search, State};
use crate::error::Result;
use crate::math::sums::{prefix_sums, root_mean_square};
use crate::regression::basis::surface::terms_up_to;
use crate::regression::family::Family;
use crate::regression::gram::Gram;
use crate::regression::surplus::{MOST_DIMENSIONS, uncorrelated_axes};
use crate::regression::terms::{Chain, Shape, Terms, total_count};
use crate::regression::tuning::Part;
use crate::regression::variable::TIME;

/// The calendar's cycles of up to this many steps: weekdays, months and quarters.
const LONGEST_CYCLE: f64 = 12.0;
/// If polynomials up to the first or second degree show together, those up to the last are fitted.
const SURFACE_DEGREES: [usize; 3] = [3, 5, 7];
/// The longest spell between two breaks that may be missed, and the squared z-score
/// from which one is fitted.
const LONGEST_SPELL: usize = 4;
const CLEAR_SPELL: f64 = 7.0;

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

        // Among many breaks, some lie only a row or two apart and look like noise.
        if state.choice.terms.iter().filter(|terms| is_break(&terms.chain)).count() >= tuning.many {
            found.extend(self.short_spells(state));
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
            for chain in [curve, drift].into_iter().filter(|chain| self.allows(&chain(1))) {
                let group =
                    design.covariates().map(|variable| Terms { chain: chain(variable), count: 2 });
                found.extend(self.if_biasing(state, group.collect(), tuning.group_evidence)?);
            }
        }
        found.extend(self.faint_surface(state)?);
        Ok(found)
    }

    /// The runs of a few rows that stand furthest from the fit, up to half as many as it has chains.
    fn short_spells(&self, state: &State) -> Vec<Terms> {
        let sums = prefix_sums(state.residual.iter().copied());
        let spells = (1..=LONGEST_SPELL)
            .flat_map(|length| (length..sums.len()).map(move |end| end - length..end));
        let gain =
            |rows: &Range<usize>| (sums[rows.end] - sums[rows.start]).powi(2) / rows.len() as f64;
        let bar = CLEAR_SPELL * root_mean_square(&state.residual).powi(2);
        let mut spells = Vec::from_iter(spells.filter(|rows| gain(rows) > bar));
        spells.sort_by(|a, b| gain(b).total_cmp(&gain(a)));
        let mut taken: Vec<Range<usize>> = Vec::new();
        for rows in spells {
            let apart =
                taken.iter().all(|other| other.end <= rows.start || rows.end <= other.start);
            taken.extend((apart && taken.len() < state.choice.terms.len() / 2).then_some(rows));
        }
        let term = |rows| Terms {
            chain: Family::Fitted(Shape::during(self.design, rows)).into(),
            count: 1,
        };
        taken.iter().map(term).collect()
    }

    /// A joint effect, like a median's, may be spread over so many products that none stands out.
    fn faint_surface(&self, state: &State) -> Result<Option<Terms>> {
        let Self { design, tuning, .. } = *self;
        let variance = root_mean_square(&state.residual).powi(2);
        let mut variables = Vec::from_iter(design.covariates());
        if variables.len() > MOST_DIMENSIONS {
            let slopes = clear_slopes(design, &state.model, variance);
            variables = slopes.variables();
        }
        if !(3..=MOST_DIMENSIONS).contains(&variables.len()) || !tuning.uses(Part::Surface) {
            return Ok(None);
        }
        let axes = uncorrelated_axes(design, &variables);
        let size = |degree| terms_up_to(degree, axes.len());
        // Some of the low degrees are fitted already if there are joint terms.
        let joint = state.choice.terms.iter().any(|terms| terms.chain.covariates().len() > 1);
        let [low, higher, count] = SURFACE_DEGREES.map(size);
        let probe = if joint && 3 * higher < design.rows() { higher } else { low };
        let chain = Chain::from(Family::Surface { variables, axes });
        let group = vec![Terms { chain: chain.clone(), count: probe }];
        let shows = !self.if_biasing(state, group, tuning.group_evidence)?.is_empty();
        Ok(shows.then_some(Terms { chain, count }))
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
