//! Everything that can go wrong, each with the cause and what would work.

use std::fmt;

/// The result of any fallible call in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Which input an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// The first series.
    X,
    /// The second series.
    Y,
    /// The covariates.
    Z,
    /// The times of the rows.
    Time,
    /// The units of the rows.
    Entity,
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::X => "x",
            Self::Y => "y",
            Self::Z => "z",
            Self::Time => "time",
            Self::Entity => "entity",
        })
    }
}

/// Why a test could not be run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its fields")]
pub enum Error {
    /// Two inputs differ in length.
    #[error("{input} has {rows} rows but x has {expected}; pass one row per time point in each")]
    LengthMismatch { input: Input, rows: usize, expected: usize },
    /// X or Y has no columns.
    #[error("{input} has no columns; pass at least one")]
    NoColumns { input: Input },
    /// A value is NaN or infinite.
    #[error("{input} holds {value} at row {row}, column {column}; every value must be finite")]
    NotFinite { input: Input, row: usize, column: usize, value: f64 },
    /// A value is so far from the rest of its column that it cannot be a measurement like them.
    #[error(
        "{input} holds {value:e} at row {row}, column {column}, far from its other values; drop \
         the row if that is a code for missing data, or take logarithms or ranks if it is real"
    )]
    Wild { input: Input, row: usize, column: usize, value: f64 },
    /// The series is too short.
    #[error("{rows} rows are too few; at least {needed} are needed")]
    TooFewRows { rows: usize, needed: usize },
    /// A panel is too short for a column that is the same for all its units.
    #[error("a series that is the same for all units needs {needed} periods, not {periods}")]
    TooFewPeriods { periods: usize, needed: usize },
    /// A column of X or Y never changes.
    #[error("column {column} of {input} is constant, so there is nothing to test")]
    Constant { input: Input, column: usize },
    /// A column of X or Y has no noise left after its regression.
    #[error("z and time determine column {column} of {input}, so there is nothing left to test")]
    Determined { input: Input, column: usize },
    /// X leaves no two stretches of time whose slopes could be compared.
    #[error("x moves at one time only, so there is no other time to compare its slope with")]
    OneMove,
    /// A horizon is longer than all units of a panel but one.
    #[error("only one unit is long enough for this horizon; estimate it for that unit alone")]
    OneUnitLeft,
    /// An option is out of range.
    #[error("{name} must be {expected}, got {value}")]
    InvalidOption { name: &'static str, expected: String, value: String },
    /// The job is past one of the [`limits`](crate::limits).
    #[error("{size} {what} exceed the limit of {limit}; {advice}")]
    TooLarge { what: &'static str, size: u128, limit: u128, advice: &'static str },
    /// The job is within the limits, but its memory was refused.
    #[error("could not allocate {bytes} bytes; test fewer rows or columns at a time")]
    OutOfMemory { bytes: usize },
    /// The products of the residuals do not fit in an `f64`.
    #[error("products of x and y leave the floating-point range; rescale or standardize them")]
    OutOfRange,
    /// [`Runtime::stop_when`](crate::Runtime::stop_when) asked to stop.
    #[error("the computation was interrupted")]
    Interrupted,
}

/// Refuses the option `name` unless it is `valid`.
pub(crate) fn require(
    valid: bool,
    name: &'static str,
    expected: impl fmt::Display,
    value: impl fmt::Display,
) -> Result<()> {
    if valid {
        return Ok(());
    }
    Err(Error::InvalidOption { name, expected: expected.to_string(), value: value.to_string() })
}

/// The error for a `value` of the option `name` that is none of its `choices`.
pub(crate) fn unknown_name(name: &'static str, choices: &str, value: &str) -> Error {
    Error::InvalidOption {
        name,
        expected: format!("one of {choices}"),
        value: format!("'{value}'"),
    }
}

/// A vector of zeros, or an error where a plain allocation would abort the process.
pub(crate) fn try_zeros<T: Clone + Default>(len: usize) -> Result<Vec<T>> {
    let mut zeros = Vec::new();
    let bytes = len.saturating_mul(size_of::<T>());
    zeros.try_reserve_exact(len).map_err(|_| Error::OutOfMemory { bytes })?;
    zeros.resize(len, T::default());
    Ok(zeros)
}
