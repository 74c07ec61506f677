//! The entry points: checked input in, an outcome out.

mod granger;
mod sides;
mod slope;
mod stack;

use ndarray::{Array2, ArrayView1, ArrayView2};

pub use self::granger::{GrangerReport, Lags, granger_test};
use self::sides::Sides;
pub use self::slope::{
    EffectReport, StabilityReport, estimate_effect, estimate_responses, stability_test,
};
use self::stack::Stack;
use crate::data::{Calendar, Timeline, checked_series, matrix};
use crate::error::{Error, Input, Result};
use crate::inference::{self, Moments, Null, Options, Outcome};
use crate::limits::{MIN_ROWS, check_size};
use crate::regression::{
    Columns, Finding, Fit, Hints, Regression, Residual, Setting, Tuning, fit_panel, rows_needed,
};
use crate::runtime::Runtime;

/// What X and Y are regressed on. The default is time alone, one step a row.
#[derive(Clone, Debug, Default)]
pub struct Given<'a> {
    /// The covariates, one column each. Each must be known at the time of its row.
    pub z: Option<ArrayView2<'a, f64>>,
    /// The time of each row, counted in steps and increasing. Give it when rows are missing.
    pub time: Option<ArrayView1<'a, f64>>,
    /// The unit of each row, in a panel. Rows may then come in any order; without `time`, each
    /// unit's rows are consecutive steps from one start.
    pub entity: Option<ArrayView1<'a, usize>>,
    /// Known seasons and breaks.
    pub hints: Hints,
    /// What the rows' dates say, such as their weekday. The default is rows without dates.
    pub calendar: Calendar,
}

impl<'a> From<ArrayView2<'a, f64>> for Given<'a> {
    fn from(z: ArrayView2<'a, f64>) -> Self {
        Self { z: Some(z), ..Self::default() }
    }
}

/// The result of [`independence_test`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The test itself.
    pub outcome: Outcome,
    /// The structure that the regression took out first.
    pub findings: Vec<Finding>,
}

/// Tests whether X and Y are independent at every time, given Z and time: all ten steps.
///
/// Rows are times and columns are series.
///
/// # Errors
/// On invalid options, mismatched or non-finite input, too few rows, a size past the
/// [`limits`](crate::limits), or an X or Y in which no column has noise to test. A column without
/// noise among others is left out of [`Outcome::pairs`].
///
/// # Test two series that share only a season
/// ```
/// use dgcm::{Finding, Given, Options, independence_test};
/// use ndarray::Array2;
/// use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
///
/// let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
/// let mut series = || {
///     let season = |row: usize| (row as f64 * std::f64::consts::TAU / 12.0).sin();
///     Array2::from_shape_fn((600, 1), |(row, _)| season(row) + rng.random::<f64>())
/// };
/// let (x, y) = (series(), series());
///
/// let report = independence_test(x.view(), y.view(), Given::default(), &Options::default())?;
/// assert!(report.findings.contains(&Finding::Season { period: 12.0 }));
/// assert!(report.outcome.pvalue > 0.001);
/// # Ok::<(), dgcm::Error>(())
/// ```
pub fn independence_test<'a>(
    x: ArrayView2<'_, f64>,
    y: ArrayView2<'_, f64>,
    given: impl Into<Given<'a>>,
    options: &Options,
) -> Result<Report> {
    let Given { z, time, entity, hints, calendar } = given.into();
    options.validate()?;
    let (rows, covariates) = (x.nrows(), z.map_or(0, |z| z.ncols()));
    let mut tested = checked_sides(x, y, covariates, rows_needed(covariates + hints.terms()))?;
    let mut z = z.map(|z| checked_series(z, Input::Z, rows)).transpose()?.unwrap_or_default();
    let stack = Stack::new(rows, time, entity, calendar)?;
    [&mut tested, &mut z].into_iter().for_each(|columns| stack.arrange(columns));
    let (lags, timeline) = (vec![0; tested.len() + z.len()], stack.timeline(&stack.rows_after(0))?);
    let columns = Columns { tested, x_columns: x.ncols(), z, lags };
    regress_and_test(columns, &timeline, &hints, |_| Null::SameTime, options)
}

/// Tests residuals from regressions of your own: steps 3 to 10.
///
/// With `standardize` off, this is exactly the published procedure.
///
/// # Errors
/// As [`independence_test`].
///
/// # Find a dependence
/// ```
/// use dgcm::{Options, residual_test};
/// use ndarray::Array2;
/// use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
///
/// let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
/// let mut noise = || Array2::from_shape_simple_fn((500, 1), || rng.random::<f64>() - 0.5);
/// let x = noise();
/// let y = noise() + &x * 0.5;
///
/// let outcome = residual_test(x.view(), y.view(), &Options::default())?;
/// assert!(outcome.reject && outcome.pairs[0].effect.low > 0.0);
/// # Ok::<(), dgcm::Error>(())
/// ```
pub fn residual_test(
    x: ArrayView2<'_, f64>,
    y: ArrayView2<'_, f64>,
    options: &Options,
) -> Result<Outcome> {
    options.validate()?;
    let (moments, sides) = given_moments(x, y, options.standardize, &options.runtime)?;
    Ok(sides.renumber(inference::test(&moments, options)?))
}

/// The local covariance estimates of step 6, as their rank-one factors.
///
/// Row `i` is the vector w for which w·wᵀ estimates the covariance of the products at row
/// `i + window - 1`. Its columns run through Y fastest. Nothing is standardised.
///
/// # Errors
/// As [`residual_test`].
///
/// # Read the local variance of a product
/// ```
/// use ndarray::Array2;
///
/// let x = Array2::from_shape_fn((20, 1), |(row, _)| row as f64);
/// let factors = dgcm::covariance_factors(x.view(), x.view(), 4)?;
/// assert_eq!(factors.dim(), (17, 1));
/// assert_eq!(factors[[0, 0]], (0.0 + 1.0 + 4.0 + 9.0) / 2.0);
/// # Ok::<(), dgcm::Error>(())
/// ```
pub fn covariance_factors(
    x: ArrayView2<'_, f64>,
    y: ArrayView2<'_, f64>,
    window: usize,
) -> Result<Array2<f64>> {
    let (moments, sides) = given_moments(x, y, false, &Runtime::default().sequential())?;
    sides.require_all()?;
    inference::covariance_factors(&moments, window)
}

/// The columns of X, then those of Y.
fn checked_sides(
    x: ArrayView2<'_, f64>,
    y: ArrayView2<'_, f64>,
    covariates: usize,
    needed: usize,
) -> Result<Vec<Vec<f64>>> {
    let rows = x.nrows();
    check_size(rows, [x.ncols(), y.ncols(), covariates], x.ncols().saturating_mul(y.ncols()))?;
    let mut columns = checked_series(x, Input::X, rows)?;
    columns.extend(checked_series(y, Input::Y, rows)?);
    if rows < needed { Err(Error::TooFewRows { rows, needed }) } else { Ok(columns) }
}

/// All ten steps. `null` is told which columns of X have noise.
fn regress_and_test(
    columns: Columns,
    timeline: &Timeline,
    hints: &Hints,
    null: impl FnOnce(&[usize]) -> Null,
    options: &Options,
) -> Result<Report> {
    let (tuning, x_columns) = (&Tuning::default().searching(options.search), columns.x_columns);
    let Options { standardize, ref runtime, .. } = *options;
    let setting = Setting { timeline, hints, standardize, tuning, runtime };
    let Fit { residuals, findings, .. } = match timeline.panel() {
        Some(panel) => fit_panel(columns, panel, setting)?,
        None => fit_series(columns, setting)?,
    };
    let (sides, [x, y]) = Sides::new(residuals, x_columns)?;
    let moments = Moments::new(x, y, None, &null(&sides.noisy[0]), runtime)?;
    Ok(Report { outcome: sides.renumber(inference::test(&moments, options)?), findings })
}

/// The lags of one series stand side by side, the first of them leading.
fn fit_series(columns: Columns, setting: Setting<'_>) -> Result<Fit> {
    let (Columns { tested, z, lags, .. }, rows) = (columns, setting.timeline.rows());
    let Setting { timeline, hints, standardize, tuning, runtime } = setting;
    let regression = Regression::new(
        matrix(&z, 0..rows).view(),
        timeline,
        hints,
        standardize,
        tuning.clone(),
        runtime,
    )?;
    drop(z);
    let leaders =
        Vec::from_iter((0..tested.len()).map(|index| index + 1 - lags[index].max(1) as usize));
    let series = lags[..tested.len()].iter().filter(|&&lag| lag <= 1).count();
    let selections =
        regression.select_all(|index| Ok(tested[index].clone()), &leaders, series, runtime)?;
    drop(tested);
    regression.fit(&Vec::from_iter(&selections), runtime)
}

fn given_moments(
    x: ArrayView2<'_, f64>,
    y: ArrayView2<'_, f64>,
    standardize: bool,
    runtime: &Runtime,
) -> Result<(Moments, Sides)> {
    let given = |values| runtime.checkpoint().map(|()| Residual::given(values, standardize, None));
    let residuals = checked_sides(x, y, 0, MIN_ROWS)?.into_iter().map(given);
    let (sides, [x, y]) = Sides::new(residuals.collect::<Result<_>>()?, x.ncols())?;
    Ok((Moments::new(x, y, None, &Null::SameTime, runtime)?, sides))
}
