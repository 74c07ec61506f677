//! The entry points: checked input in, an outcome out.

mod granger;
mod sides;

use ndarray::{Array2, ArrayView1, ArrayView2};

pub use self::granger::{GrangerReport, Lags, granger_test};
use self::sides::Sides;
use crate::data::{Calendar, Timeline, checked_series};
use crate::error::{Error, Input, Result};
use crate::inference::{self, Moments, Null, Options, Outcome};
use crate::limits::{MIN_ROWS, check_size};
use crate::regression::{Finding, Fit, Hints, Regression, Residual, Tuning, rows_needed};
use crate::runtime::Runtime;

/// What X and Y are regressed on. The default is time alone, one step a row.
#[derive(Clone, Debug, Default)]
pub struct Given<'a> {
    /// The covariates, one column each. Each must be known at the time of its row.
    pub z: Option<ArrayView2<'a, f64>>,
    /// The time of each row, counted in steps and increasing. Give it when rows are missing.
    pub time: Option<ArrayView1<'a, f64>>,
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
    let Given { z, time, hints, calendar } = given.into();
    options.validate()?;
    let (rows, covariates) = (x.nrows(), z.map_or(0, |z| z.ncols()));
    let columns = checked_sides(x, y, covariates, rows_needed(covariates + hints.terms()))?;
    let no_z = Array2::zeros((rows, 0));
    let z = z.map_or(no_z.view(), |z| z.reborrow());
    checked_series(z, Input::Z, rows)?;
    let regression = prepare(z, &timeline(time, rows)?.with_calendar(calendar)?, &hints, options)?;
    regress_and_test(&regression, columns, x.ncols(), 1, |_| Null::SameTime, options)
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

fn timeline(time: Option<ArrayView1<'_, f64>>, rows: usize) -> Result<Timeline> {
    match time {
        Some(time) if time.len() != rows => {
            Err(Error::LengthMismatch { input: Input::Time, rows: time.len(), expected: rows })
        }
        Some(time) => Timeline::of_ticks(time),
        None => Ok(Timeline::of_rows(rows)),
    }
}

fn prepare(
    z: ArrayView2<'_, f64>,
    timeline: &Timeline,
    hints: &Hints,
    options: &Options,
) -> Result<Regression> {
    let tuning = Tuning::default().searching(options.search);
    Regression::new(z, timeline, hints, options.standardize, tuning, &options.runtime)
}

/// All ten steps on `columns`, of which the first `x_columns` are X, in groups of `lags` of one
/// series. `null` is told which of those have noise.
fn regress_and_test(
    regression: &Regression,
    columns: Vec<Vec<f64>>,
    x_columns: usize,
    lags: usize,
    null: impl FnOnce(&[usize]) -> Null,
    options: &Options,
) -> Result<Report> {
    let (runtime, count) = (&options.runtime, columns.len());
    let leader = |index: usize| if index < x_columns { index - index % lags } else { index };
    let leaders = Vec::from_iter((0..count).map(leader));
    let values = |index: usize| Ok(columns[index].clone());
    let selections =
        regression.select_all(values, &leaders, count - x_columns + x_columns / lags, runtime)?;
    drop(columns);
    let Fit { residuals, findings, .. } = regression.fit(&Vec::from_iter(&selections), runtime)?;
    drop(selections);
    let (sides, [x, y]) = Sides::new(residuals, x_columns)?;
    let moments = Moments::new(x, y, None, &null(&sides.noisy[0]), runtime)?;
    Ok(Report { outcome: sides.renumber(inference::test(&moments, options)?), findings })
}

fn given_moments(
    x: ArrayView2<'_, f64>,
    y: ArrayView2<'_, f64>,
    standardize: bool,
    runtime: &Runtime,
) -> Result<(Moments, Sides)> {
    let given = |values| runtime.checkpoint().map(|()| Residual::given(values, standardize));
    let residuals = checked_sides(x, y, 0, MIN_ROWS)?.into_iter().map(given);
    let (sides, [x, y]) = Sides::new(residuals.collect::<Result<_>>()?, x.ncols())?;
    Ok((Moments::new(x, y, None, &Null::SameTime, runtime)?, sides))
}
