//! The sizes past which a call is refused at once.

use crate::error::{Error, Result};

/// Fewest rows of residuals.
pub const MIN_ROWS: usize = 10;
/// Most rows.
pub const MAX_ROWS: usize = 50_000_000;
/// Most columns in each of X and Y.
pub const MAX_COLUMNS: usize = 1_000;
/// Most columns in Z.
pub const MAX_COVARIATES: usize = 200;
/// Most products, that is, columns of X times columns of Y.
pub const MAX_PRODUCTS: usize = 40_000;
/// Most rows times products; the bootstrap keeps four bytes for each.
pub const MAX_CELLS: usize = 1_000_000_000;
/// Most rows times columns of X, Y and Z together.
pub const MAX_VALUES: usize = 400_000_000;
/// Most horizons of a response.
pub const MAX_HORIZONS: usize = 1_000;
/// Most bootstrap draws.
pub const MAX_DRAWS: usize = 10_000_000;
/// Most rows times candidate windows times products under the published window rule.
pub const MAX_PUBLISHED_WORK: u64 = 50_000_000_000;

/// Checks a job's size against the limits, without looking at any data.
///
/// `products` is usually `columns[0] * columns[1]`; `columns` counts those of X, Y and Z.
///
/// # Errors
/// [`Error::TooLarge`], naming the limit.
pub fn check_size(rows: usize, columns: [usize; 3], products: usize) -> Result<()> {
    const FEWER: &str = "test fewer rows or columns at a time";
    let [x, y, z] = columns.map(|count| count as u128);
    let (rows, products) = (rows as u128, products as u128);
    [
        ("rows", rows, MAX_ROWS),
        ("columns in x", x, MAX_COLUMNS),
        ("columns in y", y, MAX_COLUMNS),
        ("columns in z", z, MAX_COVARIATES),
        ("products of columns", products, MAX_PRODUCTS),
        ("rows times products", rows * products, MAX_CELLS),
        ("rows times columns", rows.saturating_mul(x + y + z), MAX_VALUES),
    ]
    .into_iter()
    .try_for_each(|(what, size, limit)| at_most(what, size, limit as u128, FEWER))
}

/// Asks for the memory that work on these columns may take, and gives it back untouched.
///
/// That work makes too many small allocations to check each, and one that fails aborts the process.
pub(crate) fn check_memory(rows: usize, columns: usize) -> Result<()> {
    /// The copies of a column that a regression works with, and those that it keeps of each.
    const COPIES: (usize, usize) = (36, 4);
    let values = rows.saturating_mul(COPIES.0 + COPIES.1 * columns);
    let mut probe: Vec<f64> = Vec::new();
    // Asking would cost a small job more than its work.
    if values > 1 << 20 && probe.try_reserve_exact(values).is_err() {
        return Err(Error::OutOfMemory { bytes: values.saturating_mul(size_of::<f64>()) });
    }
    // Otherwise the compiler would leave the allocation out.
    std::hint::black_box(probe);
    Ok(())
}

pub(crate) fn at_most(
    what: &'static str,
    size: u128,
    limit: u128,
    advice: &'static str,
) -> Result<()> {
    if size > limit {
        return Err(Error::TooLarge { what, size, limit, advice });
    }
    Ok(())
}
