//! What the regression found, in the caller's terms.

use super::design::Design;
use super::family::Family;
use super::terms::Chain;
use super::variable::TIME;

/// A kind of structure that the regression took out of X or Y.
///
/// Times are on the caller's clock (row numbers by default), and columns index Z.
#[derive(Clone, Debug, PartialEq, PartialOrd)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant documents its fields")]
pub enum Finding {
    /// A trend that is not a straight line.
    Trend,
    /// A season of `period` steps.
    Season { period: f64 },
    /// A pattern over the local time of day.
    TimeOfDay,
    /// An effect of the cycle or count that is this one of [`Calendar::codes`](crate::Calendar).
    Calendar { code: usize },
    /// Special days: those with a level of that code from `first` to `last`.
    Days { code: usize, first: usize, last: usize },
    /// A season whose size or form changes over time.
    DriftingSeason,
    /// A break in level or slope; `time` is the first time after it.
    Break { time: f64 },
    /// A passing wave that peaks at `time`.
    Wave { time: f64 },
    /// A nonlinear effect of a covariate.
    Nonlinear { column: usize },
    /// A jump where a covariate crosses `value`.
    Threshold { column: usize, value: f64 },
    /// An effect of a covariate that changes over time.
    Drift { column: usize },
    /// A nonlinear effect of a weighted sum of covariates.
    Index,
    /// A joint effect of two covariates.
    Interaction { columns: [usize; 2] },
    /// In a panel, effects that all units share in each period.
    PeriodEffects,
    /// In a panel, effects of Z that differ between units.
    OwnSlopes,
    /// In a panel, units that feel the periods' effects to different degrees.
    OwnLoadings,
    /// In a panel of short units, breaks that X and Y share, at each unit's own times.
    OwnBreaks,
    /// In a panel, seasons, breaks or curves that this many `units` have of their own.
    OwnTerms { units: usize },
}

/// The findings behind `chains`, in a fixed order and without repeats.
pub(super) fn findings<'a>(
    design: &Design,
    chains: impl Iterator<Item = &'a Chain>,
) -> Vec<Finding> {
    let mut found = Vec::from_iter(chains.flat_map(|chain| describe(design, chain)));
    found.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    // X and Y each place a shared season or break by themselves, so the two differ a little.
    let spans =
        design.segments.iter().map(|rows| design.ticks[rows.end - 1] - design.ticks[rows.start]);
    let span = spans.fold(0.0, f64::max);
    found.dedup_by(|a, b| match (&*a, &*b) {
        (Finding::Season { period: a }, Finding::Season { period: b }) => {
            span * (1.0 / b - 1.0 / a) < 1.0
        }
        (Finding::Break { time: a }, Finding::Break { time: b })
        | (Finding::Wave { time: a }, Finding::Wave { time: b }) => a - b <= 0.01 * span,
        _ => a == b,
    });
    found
}

fn describe(design: &Design, chain: &Chain) -> Vec<Finding> {
    let clock = &design.variables[TIME];
    let time_after = |clock: &[f64], value: f64| {
        let row = clock.partition_point(|&other| other <= value);
        design.encoding.start + design.ticks[row.min(design.rows() - 1)]
    };
    let column = |variable: usize| design.covariate(variable).column;
    let own = match chain.family {
        Family::Season { period } | Family::Pulse { period, .. } => {
            Some(Finding::Season { period })
        }
        Family::Step { variable: TIME, at } => {
            Some(Finding::Break { time: time_after(&clock.value, at) })
        }
        Family::TimeOfDay { .. } => Some(Finding::TimeOfDay),
        Family::Cycle { code, .. } | Family::Count { code } => Some(Finding::Calendar { code }),
        Family::Flag { code, first, last } => Some(Finding::Days { code, first, last }),
        Family::Index { .. } => Some(Finding::Index),
        _ if chain.parent.is_some() => None,
        Family::Constant | Family::Linear { .. } | Family::Fitted(_) => None,
        Family::Smooth { variable: TIME, .. } => Some(Finding::Trend),
        Family::Bump { variable: TIME, centre, .. } => {
            Some(Finding::Wave { time: time_after(&clock.bounded, centre) })
        }
        Family::Step { variable, at } => {
            let value = design.covariate(variable).units.to_original(at);
            Some(Finding::Threshold { column: column(variable), value })
        }
        _ => Some(Finding::Nonlinear { column: column(chain.family.variables()[0]) }),
    };
    let joint = match chain.variables()[..] {
        _ if chain.parent.is_none() => None,
        [TIME] if chain.rhythms().drift() => Some(Finding::DriftingSeason),
        [TIME, variable] => Some(Finding::Drift { column: column(variable) }),
        [.., a, b] => {
            let (a, b) = (column(a), column(b));
            Some(Finding::Interaction { columns: [a.min(b), a.max(b)] })
        }
        _ => None,
    };
    own.into_iter().chain(joint).collect()
}
