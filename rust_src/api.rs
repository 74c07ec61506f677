//! The entry points: checked input in, an outcome out.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use crate::columns::{Units, checked_columns};
use crate::error::{Error, Input, Result, require, try_zeros};
use crate::inflation::Inflation;
use crate::limits::{MIN_ROWS, check_size};
use crate::numeric::mean;
use crate::options::Options;
use crate::outcome::Outcome;
use crate::procedure::run;
use crate::products::{Products, all_pairs, window_sums};
use crate::runtime::Runtime;
use crate::scale::{local_weights, normalize};
use crate::sieve::{Design, Finding, Hints, Residuals, Selector, rows_needed};
use crate::window::Window;

/// What X and Y are regressed on. The default is time alone, one step a row.
#[derive(Clone, Debug, Default)]
pub struct Given<'a> {
    /// The covariates, one column each. Each must be known at the time of its row.
    pub z: Option<ArrayView2<'a, f64>>,
    /// The time of each row, counted in steps and increasing. Give it when rows are missing.
    pub time: Option<ArrayView1<'a, f64>>,
    /// Known seasons and breaks.
    pub hints: Hints,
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
/// [`limits`](crate::limits), or a column of X or Y with no noise to test.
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
    let (Given { z, time, hints }, runtime) = (given.into(), &options.runtime);
    let (rows, covariates) = (x.nrows(), z.map_or(0, |z| z.ncols()));
    options.validate()?;
    let needed = rows_needed(covariates + 2 * hints.periods.len() + hints.breaks.len());
    let [x, y] = checked_sides(x, y, covariates, None, needed)?;
    let (no_z, row_numbers) = (Array2::zeros((rows, 0)), Array1::range(0.0, rows as f64, 1.0));
    let z = z.map_or(no_z.view(), |z| z.reborrow());
    if z.nrows() != rows {
        return Err(Error::LengthMismatch { input: Input::Z, rows: z.nrows(), expected: rows });
    }
    let design = Design::new(z, time.map_or(row_numbers.view(), |time| time.reborrow()), runtime)?;

    let split = x.len();
    let place =
        |index: usize| if index < split { (Input::X, index) } else { (Input::Y, index - split) };
    let columns: Vec<_> = x.into_iter().chain(y).collect();
    let selector = Selector {
        design: &design,
        hints: &hints,
        pooled: columns.len(),
        reweight: options.standardize,
        runtime,
    };
    let selections = runtime.map(columns.len(), |index| {
        let (input, column) = place(index);
        selector.select(columns[index].clone())?.ok_or(Error::Constant { input, column })
    })?;
    drop(columns);
    let selections: Vec<_> = selections.iter().collect();
    let Residuals { columns, terms, leverages, findings } =
        Residuals::new(&design, &selections, options.standardize, runtime)?;
    let noisy = columns.into_iter().enumerate().map(|(index, residual)| {
        let (input, column) = place(index);
        residual.ok_or(Error::Determined { input, column })
    });
    let mut x = noisy.collect::<Result<Vec<_>>>()?;
    let y = x.split_off(split);
    let pairs = all_pairs(x.len(), y.len());
    let inflation = Inflation { fitted_terms: terms, leverages, guard_sparse: options.standardize };
    Ok(Report { outcome: run(&Products::new(x, y, pairs)?, &inflation, options)?, findings })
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
    let products = checked_products(x, y, None, options.standardize, &options.runtime)?;
    run(
        &products,
        &Inflation { guard_sparse: options.standardize, ..Inflation::default() },
        options,
    )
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
    let runtime = Runtime::default().sequential();
    let products = checked_products(x, y, None, false, &runtime)?;
    let window = Window::Fixed(window).choose(&products, &runtime)?;
    let (steps, dimension) = (products.rows() - window + 1, products.dimension());
    let mut factors = Array2::from_shape_vec((steps, dimension), try_zeros(steps * dimension)?)
        .expect("the vector has one value for each cell");
    for (coordinate, mut column) in factors.columns_mut().into_iter().enumerate() {
        column.assign(
            &(Array1::from(window_sums(&products.coordinate(coordinate), window)) * products.unit),
        );
    }
    Ok(factors)
}

/// The columns of X and of Y; `products` is how many pairs of them are tested, if not all.
fn checked_sides(
    x: ArrayView2<'_, f64>,
    y: ArrayView2<'_, f64>,
    covariates: usize,
    products: Option<usize>,
    needed: usize,
) -> Result<[Vec<Vec<f64>>; 2]> {
    let rows = x.nrows();
    let products = products.unwrap_or(x.ncols().saturating_mul(y.ncols()));
    check_size(rows, [x.ncols(), y.ncols(), covariates], products)?;
    let sides = [checked_columns(x, Input::X, rows)?, checked_columns(y, Input::Y, rows)?];
    if rows < needed { Err(Error::TooFewRows { rows, needed }) } else { Ok(sides) }
}

/// The products of the given `pairs` of residuals, or of all.
pub(crate) fn checked_products(
    x: ArrayView2<'_, f64>,
    y: ArrayView2<'_, f64>,
    pairs: Option<Vec<(usize, usize)>>,
    standardize: bool,
    runtime: &Runtime,
) -> Result<Products> {
    let [mut x, mut y] = checked_sides(x, y, 0, pairs.as_ref().map(Vec::len), MIN_ROWS)?;
    for (input, side) in [(Input::X, &mut x), (Input::Y, &mut y)] {
        for (column, values) in side.iter_mut().enumerate() {
            runtime.checkpoint()?;
            let varies = match standardize {
                true => standardize_locally(values),
                false => values.iter().any(|&value| value != values[0]),
            };
            if !varies {
                return Err(Error::Constant { input, column });
            }
        }
    }
    let pairs = pairs.unwrap_or_else(|| all_pairs(x.len(), y.len()));
    let valid = !pairs.is_empty() && pairs.iter().all(|&(i, j)| i < x.len() && j < y.len());
    require(valid, "pairs", "columns of x and y", format_args!("{pairs:?}"))?;
    Products::new(x, y, pairs)
}

/// Centres `values` and divides them by their local scale; false if they are constant.
pub(crate) fn standardize_locally(values: &mut [f64]) -> bool {
    let Some(units) = Units::standardize(values) else { return false };
    if let Some(weights) = local_weights(values, None, &[]) {
        // The mean of the loud stretches must not be blown up in the quiet ones.
        let weighted: f64 = values.iter().zip(&weights).map(|(value, w)| value * w * w).sum();
        let centre = weighted / crate::numeric::dot(&weights, &weights);
        values
            .iter_mut()
            .zip(weights)
            .for_each(|(value, weight)| *value = (*value - centre) * weight);
        let shift = mean(values);
        values.iter_mut().for_each(|value| *value -= shift);
    }
    normalize(values, units.orientation());
    true
}
