//! Granger non-causality.

use std::collections::BTreeSet;

use ndarray::ArrayView2;

use super::stack::Stack;
use super::{Given, checked_sides, regress_and_test};
use crate::data::checked_series;
use crate::error::{Error, Input, Result, require};
use crate::inference::{Null, Options, Outcome};
use crate::limits::{MAX_COVARIATES, MIN_ROWS, check_size};
use crate::regression::{Columns, Finding, Past, Tuning, longest_lag, rows_needed};

/// Which lags of the cause are tested.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lags {
    /// Those from 1 to this.
    UpTo(usize),
    /// All up to 12, or a twelfth of the rows, with more weight on the shorter ones. The p-value
    /// allows for that search.
    Auto,
}

/// The result of [`granger_test`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GrangerReport {
    /// The test itself. Column c of the cause at lag k is `x` = c·`lags` + k − 1 of its pairs, and
    /// rows are counted among those that have every lag.
    pub outcome: Outcome,
    /// The structure that the regression took out first. Its columns are the lags of each effect,
    /// then those of each control.
    pub findings: Vec<Finding>,
    /// The longest tested lag of the cause.
    pub lags: usize,
    /// The lags of the effect that were conditioned on.
    pub own_lags: usize,
    /// Those of the controls.
    pub control_lags: usize,
}

/// Tests whether the past of `cause` says anything about `effect`, beyond the whole past of
/// `effect` and of the controls in `given`, and beyond trends, seasons and breaks.
///
/// A lag is one row, and never crosses a long gap in the times.
///
/// # Errors
/// As [`independence_test`](super::independence_test), with the cause as X and the effect as Y.
///
/// # Find a lead between two random walks
/// ```
/// use dgcm::{Given, Lags, Options, granger_test};
/// use ndarray::{Array2, Axis};
/// use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
///
/// let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
/// let mut steps = || Array2::from_shape_simple_fn((400, 1), || rng.random::<f64>() - 0.5);
/// let (mut cause, mut effect) = (steps(), steps());
/// (2..400).for_each(|row| effect[[row, 0]] += 0.5 * cause[[row - 2, 0]]);
/// for walk in [&mut cause, &mut effect] {
///     walk.accumulate_axis_inplace(Axis(0), |last, step| *step += last);
/// }
///
/// let options = Options::default();
/// let report = granger_test(cause.view(), effect.view(), Given::default(), Lags::Auto, &options)?;
/// assert!(report.outcome.pairs[1].pvalue < 0.001);
/// # Ok::<(), dgcm::Error>(())
/// ```
pub fn granger_test<'a>(
    cause: ArrayView2<'_, f64>,
    effect: ArrayView2<'_, f64>,
    given: impl Into<Given<'a>>,
    lags: Lags,
    options: &Options,
) -> Result<GrangerReport> {
    let Given { z, time, entity, hints, calendar } = given.into();
    options.validate()?;
    let (rows, effects, controls) = (cause.nrows(), effect.ncols(), z.map_or(0, |z| z.ncols()));
    let units = entity.map_or(1, |entity| BTreeSet::from_iter(entity).len().max(1));
    let (tested, least) = match lags {
        Lags::UpTo(lags) => (lags, lags),
        Lags::Auto => (longest_lag(rows / units), 1),
    };
    require(
        (1..=MAX_COVARIATES).contains(&tested),
        "lags",
        format_args!("between 1 and {MAX_COVARIATES}"),
        tested,
    )?;
    let x_columns = cause.ncols().saturating_mul(tested);
    check_size(
        rows,
        [x_columns, effects, (effects + controls).saturating_mul(least)],
        x_columns.saturating_mul(effects),
    )?;
    let mut causes = checked_sides(cause, effect, controls, MIN_ROWS)?;
    let mut known = causes.split_off(cause.ncols());
    known.extend(z.map(|z| checked_series(z, Input::Z, rows)).transpose()?.unwrap_or_default());

    let stack = Stack::new(rows, time, entity, calendar)?;
    [&mut causes, &mut known].into_iter().for_each(|columns| stack.arrange(columns));
    let whole = stack.timeline(&stack.rows_after(0))?;
    let tuning = Tuning::default().searching(options.search);
    let Past { own_lags, control_lags } =
        Past::new(known.clone(), effects, &whole, least, &hints, tuning, &options.runtime)?;
    let lags_of = |column: usize| if column < effects { own_lags } else { control_lags };
    let z_columns = Vec::from_iter(
        (0..known.len()).flat_map(|column| (1..=lags_of(column)).map(move |lag| (column, lag))),
    );

    let skipped = z_columns.iter().fold(tested, |longest, &(_, lag)| longest.max(lag));
    let kept = stack.rows_after(skipped);
    let needed = rows_needed(z_columns.len() + hints.terms());
    if kept.len() < needed {
        return Err(Error::TooFewRows { rows, needed: needed + rows - kept.len() });
    }
    let lagged =
        |values: &[f64], lag: usize| Vec::from_iter(kept.iter().map(|row| values[row - lag]));
    let x = causes.iter().flat_map(|cause| (1..=tested).map(|lag| lagged(cause, lag)));
    let x_lags = (0..x_columns).map(|column| column % tested + 1);
    let all_lags = x_lags.chain(vec![0; effects]).chain(z_columns.iter().map(|&(_, lag)| lag));
    let columns = Columns {
        tested: x.chain(known[..effects].iter().map(|effect| lagged(effect, 0))).collect(),
        x_columns,
        z: z_columns.iter().map(|&(column, lag)| lagged(&known[column], lag)).collect(),
        lags: all_lags.map(|lag| lag as i64).collect(),
    };

    let null = |noisy: &[usize]| Null::Unpredictable {
        ranked_lags: (lags == Lags::Auto)
            .then(|| noisy.iter().map(|column| column % tested + 1).collect()),
    };
    let report = regress_and_test(columns, &stack.timeline(&kept)?, &hints, null, options)?;
    Ok(GrangerReport {
        outcome: report.outcome,
        findings: report.findings,
        lags: tested,
        own_lags,
        control_lags,
    })
}
