//! What a column's own lags carry of its special days. These terms join the
//! [`surplus`](crate::regression::surplus).
//!
//! With yesterday's value in Z, the day after a holiday needs a term too. It is often too faint to
//! be found, or follows no rule of the calendar, and yesterday's X has the very same day.

use super::Search;
use crate::math::sums::dot;
use crate::regression::design::Design;
use crate::regression::family::Family;
use crate::regression::terms::{Shape, Terms};
use crate::regression::tuning::Part;

const MOST_LAGS: usize = 13;
/// Lags are recognised on this many rows, by the squared correlation of their steps.
const SAMPLE: usize = 512;
const SAME: f64 = 0.64;

impl Search<'_> {
    pub(super) fn echoes<'a>(&self, terms: impl Iterator<Item = &'a Terms>) -> Vec<Terms> {
        let dated = Vec::from_iter(terms.filter(|terms| terms.chain.is_special_day()));
        if dated.is_empty() || !self.tuning.undersmooths(Part::Calendar) {
            return Vec::new();
        }
        let count = (1..=MOST_LAGS).rfind(|&lag| has_own_lag(self.design, self.target, lag));
        let echo = |terms: &Terms| {
            let chain = Family::Echo(Shape::single(terms.chain.family.clone())).into();
            Some(Terms { chain, count: count? })
        };
        dated.into_iter().filter_map(echo).collect()
    }
}

/// Whether a covariate is the `target` itself, `lag` rows before.
pub(super) fn has_own_lag(design: &Design, target: &[f64], lag: usize) -> bool {
    let steps = |values: &[f64]| {
        Vec::from_iter(values.windows(2).take(SAMPLE).map(|pair| pair[1] - pair[0]))
    };
    let own = steps(&target[..target.len().saturating_sub(lag)]);
    design.covariates().any(|variable| {
        let other = steps(design.variables[variable].value.get(lag..).unwrap_or_default());
        dot(&own, &other).powi(2) > SAME * dot(&own, &own) * dot(&other, &other)
    })
}
