//! What terms must gain to be taken, in units of twice the log likelihood.
//!
//! Opening a chain costs about twice the log of the number of chains that it was picked from.
//! Lengthening one is cheap, so structure that is really there gets fitted generously.

use std::collections::BTreeSet;

use super::echoes::has_own_lag;
use crate::data::CodeKind;
use crate::math::sums::{dot, sum_pairs};
use crate::regression::design::Design;
use crate::regression::family::Family;
use crate::regression::terms::{Chain, Terms};
use crate::regression::tuning::{Part, Tuning};
use crate::regression::variable::TIME;

/// The penalty of one chain, by its length.
#[derive(Clone, Copy)]
pub(super) struct Penalty {
    opening: f64,
    term: f64,
    /// How many terms are taken before they get cheaper.
    full_terms: f64,
    bulk_share: f64,
    persistence: f64,
    least_power: f64,
}

impl Penalty {
    /// Many weak terms bias the test as much as one strong term, so the penalty of a long chain
    /// tends to the bar of an F-test, which is little more than its number of terms.
    pub fn total(self, count: usize) -> f64 {
        let (count, full) = (count as f64, self.full_terms);
        let tapered = if count > full { 2.0 * (full * count).sqrt() - full } else { count };
        self.opening + self.term * (self.bulk_share * count + (1.0 - self.bulk_share) * tapered)
    }

    /// Without the extra that a term pays for lying where the noise is strong.
    pub fn lenient(self) -> Self {
        Self { persistence: 0.0, ..self }
    }

    /// The penalty of each length from zero, when the first `required` terms come free.
    ///
    /// `powers` is the noise's power along each term. A term that lies where the noise is strong
    /// pays extra, because it also gains by making the noise look less persistent than it is.
    pub fn schedule(self, required: usize, powers: &[f64]) -> Vec<f64> {
        let paid = if required == 0 { 0.0 } else { self.total(required) };
        let (mut schedule, mut extra) = (vec![0.0; required + 1], 0.0);
        for (length, power) in (1..).zip(powers).skip(required) {
            extra += self.persistence * (power.max(self.least_power) / 2.0).clamp(1.0, 1e3).ln();
            schedule.push(self.total(length) - paid + extra);
        }
        schedule
    }
}

pub(super) struct Penalties<'a> {
    pub term: f64,
    design: &'a Design,
    tuning: &'a Tuning,
    /// Added to every opening when many columns are searched, as their picks are pooled.
    pooling: f64,
    /// What a local term would gain by swallowing an outlier or two.
    outlier: f64,
    /// The power of slow movements that a covariate hides, by being the column's own past.
    hidden_power: f64,
    /// How many covariates already act through more than a line.
    bent: usize,
    /// How many special days are in already.
    flags: usize,
    /// What a break saves by being one of many.
    break_credit: f64,
}

impl<'a> Penalties<'a> {
    pub fn new(design: &'a Design, tuning: &'a Tuning, pooled: usize, hidden_power: f64) -> Self {
        let term = (tuning.term * (design.rows() as f64).powf(0.25)).max(tuning.least_term);
        let pooling = 2.0 * (pooled.max(2) as f64 / 2.0).ln();
        Self {
            term,
            design,
            tuning,
            pooling,
            outlier: 0.0,
            hidden_power,
            bent: 0,
            flags: 0,
            break_credit: 0.0,
        }
    }

    /// The penalties beside these `terms`: the more covariates bend, the likelier is one more.
    pub fn beside(self, terms: &[Terms], required: &[Terms]) -> Self {
        let chosen = terms.iter().filter(|terms| !required.contains(terms));
        let bent = BTreeSet::from_iter(chosen.flat_map(|terms| terms.chain.variables()));
        let flags = terms.iter().filter(|terms| matches!(terms.chain.family, Family::Flag { .. }));
        Self {
            flags: flags.count(),
            bent: bent.into_iter().filter(|&variable| variable != TIME).count(),
            ..self
        }
    }

    /// Once these `terms` hold many breaks, one more is likely, and a missed one would be shared.
    pub fn among_breaks(self, terms: &[Terms]) -> Self {
        let breaks = terms.iter().filter(|terms| is_break(&terms.chain)).count();
        let credit = 2.0 * (breaks as f64).ln();
        Self { break_credit: if breaks >= self.tuning.many { credit } else { 0.0 }, ..self }
    }

    /// The penalties once a model has left these `shocks`.
    pub fn after(mut self, shocks: &[f64]) -> Self {
        let rows = shocks.len() as f64;
        let kurtosis = rows * sum_pairs(shocks, shocks, |e, _| (e * e) * (e * e))
            / dot(shocks, shocks).powi(2);
        self.outlier = if self.tuning.uses(Part::OutlierPenalty) {
            2.0 * (kurtosis - 3.5).max(0.0)
        } else {
            0.0
        };
        self
    }

    /// For a special day: the more there are, the likelier is one more.
    fn flag(&self, code: usize, width: usize) -> f64 {
        let code = &self.design.calendar.codes[code];
        let stretch = if code.widths.first() == Some(&width) { 0.0 } else { 2.0 };
        let rivals = code.length as f64 / (1 + self.flags) as f64;
        self.tuning.flag + stretch + 2.0 * rivals.max(1.0).ln()
    }

    /// Further counts share the chance of a needless pick that the usual ones have.
    fn count(&self) -> f64 {
        let counts = self.design.calendar.codes_of(CodeKind::Count).count() as f64;
        self.tuning.dated_period + 2.0 * (counts / self.tuning.usual_counts).max(1.0).ln()
    }

    pub fn of(&self, chain: &Chain) -> Penalty {
        let (tuning, log_rows) = (self.tuning, (self.design.rows() as f64).ln());
        let dated = chain.is_dated(self.design);
        // What was searched for, and whether it is narrow enough to chase an outlier.
        let (searched, local) = match chain.family {
            _ if is_break(chain) => (Some(tuning.step + log_rows - self.break_credit), true),
            Family::Step { .. } => (Some(tuning.step + log_rows), true),
            Family::Bump { .. } => (Some(tuning.bump + log_rows), true),
            Family::Pulse { .. } => (Some(tuning.pulse), true),
            Family::Flag { code, first, last } => (Some(self.flag(code, last - first + 1)), false),
            Family::Count { .. } => (Some(self.count()), false),
            _ if dated => (Some(tuning.dated_period), false),
            Family::Season { period } if period.fract() == 0.0 => {
                (Some(tuning.whole_period + log_rows), false)
            }
            Family::Season { .. } => (Some(tuning.any_period + 2.0 * log_rows), false),
            _ => (None, false),
        };
        let in_covariate = chain.family.variables().iter().any(|&variable| variable != TIME);
        let base = match (searched, &chain.parent) {
            (Some(searched), None) => searched,
            (Some(searched), Some(_)) => searched + 5.0,
            (None, None) if in_covariate => 2.0,
            (None, Some(_)) if !in_covariate => 3.0,
            (None, _) => 4.0,
        };
        let covariates = chain.variables().into_iter().filter(|&variable| variable != TIME).count();
        let picked_from = |nth: usize| {
            self.design.covariates().len() as f64
                / (1 + if nth == 0 { self.bent } else { 0 }) as f64
        };
        let choices: f64 = (0..covariates).map(|nth| 2.0 * picked_from(nth).max(1.0).ln()).sum();
        let exposure = match local || chain.parent.is_some() {
            true => 1.0,
            // An outlier that a power can swallow lies at an outlier of its covariate.
            false if matches!(chain.family, Family::Power { .. }) => 0.1,
            false => 0.5 * f64::from(!chain.covariates().is_empty()),
        };
        // The phases of a season, like categories, come in no order of importance.
        let unordered = matches!(
            chain.family,
            Family::Season { .. }
                | Family::Levels { .. }
                | Family::TimeOfDay { .. }
                | Family::Cycle { .. }
        );
        Penalty {
            opening: base + choices + exposure * self.outlier + self.pooling,
            term: self.term,
            full_terms: if unordered { 1.5 } else { 6.0 },
            least_power: if chain.variables().contains(&TIME) && !chain.repeats_often(self.design) {
                self.hidden_power
            } else {
                0.0
            },
            bulk_share: tuning.bulk_share,
            persistence: if dated || !tuning.uses(Part::PersistencePenalty) {
                0.0
            } else {
                tuning.persistence
            },
        }
    }
}

pub(super) fn is_break(chain: &Chain) -> bool {
    matches!(chain.family, Family::Step { variable: TIME, .. }) && chain.parent.is_none()
}

/// The power of a column's slowest movements if a covariate is its own last row, and else zero.
///
/// That covariate leaves white noise, but a slow term still gains by making the column look less
/// persistent than it is.
pub(in crate::regression) fn hidden_power(design: &Design, target: &[f64]) -> f64 {
    if !has_own_lag(design, target, 1) {
        return 0.0;
    }
    let kept = dot(target, &target[1..]) / dot(target, target);
    (1.0 - kept).powi(-2).min(1e3)
}
