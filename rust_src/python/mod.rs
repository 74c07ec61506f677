//! The extension module `dgcm._core`: conversions only.

mod regression;
mod testing;
mod threads;

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;

use crate::Error;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::OutOfMemory { .. } => PyMemoryError::new_err(error.to_string()),
            Error::Interrupted => PyKeyboardInterrupt::new_err(error.to_string()),
            _ => PyValueError::new_err(error.to_string()),
        }
    }
}

#[pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::regression::{Design, Selection, predict};
    #[pymodule_export]
    use super::testing::{check_settings, covariance_factors, run_test, standardize};
    use crate::limits;

    #[pymodule_export]
    const MIN_ROWS: usize = limits::MIN_ROWS;
    #[pymodule_export]
    const MAX_COLUMNS: usize = limits::MAX_COLUMNS;
    #[pymodule_export]
    const MAX_DRAWS: usize = limits::MAX_DRAWS;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn check_size(rows: usize, columns: [usize; 3], products: usize) -> PyResult<()> {
        Ok(limits::check_size(rows, columns, products)?)
    }

    #[pyfunction]
    fn available_threads() -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    #[pyfunction]
    fn rows_needed(covariates: usize) -> usize {
        crate::rows_needed(covariates)
    }
}
