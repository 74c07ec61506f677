//! How large a link is, how it unfolds, and whether it changed.

use ndarray::{ArrayView1, Axis};

use super::stack::Stack;
use super::{Given, checked_sides};
use crate::data::{Timeline, checked_series};
use crate::error::{Error, Input, Result, require};
use crate::inference::{CurvePoint, Estimator, Options, Slope, Stability};
use crate::limits::{MAX_HORIZONS, MIN_ROWS, check_size};
use crate::regression::{
    Columns, Finding, Hints, Partial, Past, Responses, Setting, Tuning, rows_needed,
};

/// The result of [`estimate_effect`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EffectReport {
    /// The slope over all rows.
    pub slope: Slope,
    /// The slope over time, with a simultaneous band.
    pub curve: Vec<CurvePoint>,
    /// If persistent series show a clearly different slope in their shocks, that one. The curve and
    /// the regimes then vary about it.
    pub short_run: Option<Slope>,
    /// Whether persistent series were measured through their shocks, which was more precise.
    pub from_shocks: bool,
    /// The structure that the regression took out first.
    pub findings: Vec<Finding>,
}

/// The result of [`stability_test`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StabilityReport {
    /// The test itself, and the change that fits best.
    pub stability: Stability,
    /// The slope over all rows, and over time.
    pub effect: EffectReport,
}

/// Estimates the slope of Y on X given Z and time, in their own units.
///
/// The options `statistic`, `norm` and `merge_steps` have no use here.
///
/// # Errors
/// As [`independence_test`](super::independence_test).
///
/// # Measure a slope between two random walks
/// ```
/// use dgcm::{Given, Options, estimate_effect};
/// use ndarray::{Array1, Axis};
/// use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
///
/// let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
/// let mut walk = || {
///     let mut steps = Array1::from_shape_simple_fn(1000, || rng.random::<f64>() - 0.5);
///     steps.accumulate_axis_inplace(Axis(0), |last, step| *step += last);
///     steps
/// };
/// let x = walk();
/// let y = &x * 2.0 + walk();
///
/// let slope = estimate_effect(x.view(), y.view(), Given::default(), &Options::default())?.slope;
/// assert!((slope.value - 2.0).abs() < 0.15 && slope.high - slope.low < 0.3);
/// # Ok::<(), dgcm::Error>(())
/// ```
pub fn estimate_effect<'a>(
    x: ArrayView1<'_, f64>,
    y: ArrayView1<'_, f64>,
    given: impl Into<Given<'a>>,
    options: &Options,
) -> Result<EffectReport> {
    let partial = Rows::new(x, y, given.into(), options)?.at_once(options)?;
    report(&Estimator::new(&partial), partial, options)
}

/// Estimates Y's response to an unforeseen move of X, each of `horizons` rows later.
///
/// These are local projections, given Z and as many lags of X, Y and Z as help to foretell X or Y.
/// Each interval holds by itself.
///
/// # Errors
/// As [`estimate_effect`].
///
/// # Find a delayed response
/// ```
/// use dgcm::{Given, Options, estimate_responses};
/// use ndarray::Array1;
/// use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
///
/// let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
/// let mut noise = || Array1::from_shape_simple_fn(1000, || rng.random::<f64>());
/// let (x, mut y) = (noise(), noise());
/// (2..1000).for_each(|row| y[row] += 3.0 * x[row - 2]);
///
/// let options = Options::default();
/// let slopes = estimate_responses(x.view(), y.view(), Given::default(), &[0, 2], &options)?;
/// assert!(slopes[0].value.abs() < 0.2 && (slopes[1].value - 3.0).abs() < 0.2);
/// # Ok::<(), dgcm::Error>(())
/// ```
pub fn estimate_responses<'a>(
    x: ArrayView1<'_, f64>,
    y: ArrayView1<'_, f64>,
    given: impl Into<Given<'a>>,
    horizons: &[usize],
    options: &Options,
) -> Result<Vec<Slope>> {
    let expected = format_args!("between 1 and {MAX_HORIZONS} numbers");
    require((1..=MAX_HORIZONS).contains(&horizons.len()), "horizons", expected, horizons.len())?;
    let rows = Rows::new(x, y, given.into(), options)?;
    let Rows { series, stack, hints, tuning } = &rows;
    let (whole, runtime) = (stack.timeline(&stack.rows_after(0))?, &options.runtime);
    let past = Past::new(series.clone(), 2, &whole, 1, hints, tuning.clone(), runtime)?;
    let lags_of = |column: usize| if column < 2 { past.own_lags } else { past.control_lags };
    let lagged = (0..series.len()).flat_map(|c| (1..=lags_of(c) as i64).map(move |lag| (c, lag)));
    let known = Vec::from_iter((2..series.len()).map(|column| (column, 0)).chain(lagged));
    check_size(x.len(), [1, 1, known.len()], 1)?;
    let (columns, kept) = rows.columns(&[&[(0, 0), (1, 0)], &known[..]].concat())?;
    let (skipped, timeline) =
        (columns.lags.iter().fold(0, |most, &lag| lag.max(most)), &stack.timeline(&kept)?);
    let setting = rows.setting(timeline, options);
    let longest = horizons.iter().fold(0, |most, &ahead| ahead.max(most)).min(x.len());
    let responses = Responses::new(columns, longest, setting)?;
    runtime.map(horizons.len(), |index| {
        let (ahead, mut later) = (horizons[index].min(longest), vec![f64::NAN; x.len()]);
        for row in stack.rows_between(skipped as usize, ahead) {
            later[row] = series[1][row + ahead];
        }
        let later = Vec::from_iter(kept.iter().map(|&row| later[row]));
        Estimator::new(&responses.at(ahead, &later, setting)?).estimate(options)
    })
}

/// Tests whether the slope of Y on X ever changes, while means, variances and the effect of Z
/// change freely. With `at`, it tests only for a break before that row, or distinct time of a panel.
///
/// # Errors
/// As [`estimate_effect`], and if X moves at one time only, or too little on a side of `at`.
///
/// # Date a break
/// ```
/// use dgcm::{Given, Options, stability_test};
/// use ndarray::{Array1, s};
/// use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
///
/// let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
/// let mut noise = || Array1::from_shape_simple_fn(1000, || rng.random::<f64>() - 0.5);
/// let (x, mut y) = (noise(), noise());
/// y.slice_mut(s![300..]).scaled_add(1.0, &x.slice(s![300..]));
///
/// let report = stability_test(x.view(), y.view(), Given::default(), None, &Options::default())?;
/// assert!(report.stability.reject && report.stability.change.dates[0].step.abs_diff(300) < 40);
/// # Ok::<(), dgcm::Error>(())
/// ```
pub fn stability_test<'a>(
    x: ArrayView1<'_, f64>,
    y: ArrayView1<'_, f64>,
    given: impl Into<Given<'a>>,
    at: Option<usize>,
    options: &Options,
) -> Result<StabilityReport> {
    let partial = Rows::new(x, y, given.into(), options)?.at_once(options)?;
    let estimator = Estimator::new(&partial);
    let stability = estimator.stability(at, options)?;
    Ok(StabilityReport { stability, effect: report(&estimator, partial, options)? })
}

fn report(estimator: &Estimator, partial: Partial, options: &Options) -> Result<EffectReport> {
    Ok(EffectReport {
        slope: estimator.estimate(options)?,
        curve: estimator.curve(options)?,
        short_run: estimator.short_run(options)?,
        from_shocks: estimator.uses_shocks(),
        findings: partial.findings,
    })
}

/// The checked input.
struct Rows {
    /// X, Y and then the columns of Z.
    series: Vec<Vec<f64>>,
    stack: Stack,
    hints: Hints,
    tuning: Tuning,
}

impl Rows {
    fn new(
        x: ArrayView1<'_, f64>,
        y: ArrayView1<'_, f64>,
        given: Given<'_>,
        options: &Options,
    ) -> Result<Self> {
        let Given { z, time, entity, hints, calendar } = given;
        options.validate()?;
        let (rows, covariates) = (x.len(), z.map_or(0, |z| z.ncols()));
        let mut series =
            checked_sides(x.insert_axis(Axis(1)), y.insert_axis(Axis(1)), covariates, MIN_ROWS)?;
        series
            .extend(z.map(|z| checked_series(z, Input::Z, rows)).transpose()?.unwrap_or_default());
        let stack = Stack::new(rows, time, entity, calendar)?;
        stack.arrange(&mut series);
        Ok(Self { series, stack, hints, tuning: Tuning::default().searching(options.search) })
    }

    fn at_once(&self, options: &Options) -> Result<Partial> {
        let all = Vec::from_iter((0..self.series.len()).map(|column| (column, 0)));
        let (columns, kept) = self.columns(&all)?;
        Partial::new(columns, self.setting(&self.stack.timeline(&kept)?, options))
    }

    /// X, Y and then Z, each as a series and its lag, on the rows that have every lag.
    fn columns(&self, lagged: &[(usize, i64)]) -> Result<(Columns, Vec<usize>)> {
        let lags = Vec::from_iter(lagged.iter().map(|&(_, lag)| lag));
        let kept = self.stack.rows_after(lags.iter().fold(0, |most, &lag| lag.max(most)) as usize);
        let (rows, needed) =
            (self.series[0].len(), rows_needed(lags.len() - 2 + self.hints.terms()));
        if kept.len() < needed {
            return Err(Error::TooFewRows { rows, needed: needed + rows - kept.len() });
        }
        let shifted = |&(column, lag): &(usize, i64)| {
            kept.iter().map(|&row| self.series[column][row - lag as usize]).collect()
        };
        let mut tested = Vec::from_iter(lagged.iter().map(shifted));
        Ok((Columns { z: tested.split_off(2), tested, x_columns: 1, lags }, kept))
    }

    fn setting<'a>(&'a self, timeline: &'a Timeline, options: &'a Options) -> Setting<'a> {
        let (Self { hints, tuning, .. }, Options { standardize, runtime, .. }) = (self, options);
        Setting { timeline, hints, standardize: *standardize, tuning, runtime }
    }
}
