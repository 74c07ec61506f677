//! The extension module `dgcm._core`: conversions only.

mod errors;
mod inference;
mod regression;
mod residual;
mod runtime;
mod slope;
mod timeline;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::errors::{DataError, LimitError, OptionError};
    #[pymodule_export]
    use super::inference::{Episode, Moments, Options, Outcome, Pair, covariance_factors};
    #[pymodule_export]
    use super::regression::{
        Finding, Fit, Model, Past, Regression, Selection, Specification, fit_panel,
    };
    #[pymodule_export]
    use super::residual::{NoNoise, Residual};
    #[pymodule_export]
    use super::runtime::{Runtime, Stop};
    #[pymodule_export]
    use super::slope::{Estimator, Responses, Slope, SlopeProblem, Stability};
    #[pymodule_export]
    use super::timeline::{Calendar, Timeline};
    use crate::limits;

    #[pymodule_export]
    const MIN_ROWS: usize = limits::MIN_ROWS;
    #[pymodule_export]
    const MAX_COLUMNS: usize = limits::MAX_COLUMNS;
    #[pymodule_export]
    const MAX_HORIZONS: usize = limits::MAX_HORIZONS;
    #[pymodule_export]
    const MAX_DRAWS: usize = limits::MAX_DRAWS;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn check_size(rows: usize, columns: [usize; 3], products: usize) -> PyResult<()> {
        Ok(limits::check_size(rows, columns, products)?)
    }

    /// The first row of a finite column that cannot be a measurement like the others.
    #[pyfunction]
    fn wild_row(values: numpy::PyReadonlyArray1<'_, f64>) -> PyResult<Option<usize>> {
        limits::check_memory(values.len()?, 0)?;
        Ok(crate::data::wild_row(values.as_slice()?))
    }

    #[pyfunction]
    fn available_threads() -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    /// The parts of the sieve that a [`Specification`] can be without.
    #[pyfunction]
    fn sieve_parts() -> Vec<&'static str> {
        crate::regression::PARTS.iter().map(|&(name, _)| name).collect()
    }

    #[pyfunction]
    fn longest_lag(rows: usize) -> usize {
        crate::regression::longest_lag(rows)
    }

    #[pyfunction]
    fn rows_needed(covariates: usize) -> usize {
        crate::rows_needed(covariates)
    }
}
