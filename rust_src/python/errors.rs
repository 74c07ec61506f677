//! Each kind of [`Error`] as an exception of its own.

use pyo3::create_exception;
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;

use crate::Error;

create_exception!(dgcm._core, DataError, PyValueError, "This sample cannot answer.");
create_exception!(dgcm._core, LimitError, PyValueError, "The job is past a size limit.");
create_exception!(dgcm._core, OptionError, PyValueError, "An option is impossible or unknown.");

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
            Error::Interrupted => PyKeyboardInterrupt::new_err(message),
            Error::InvalidOption { .. } => OptionError::new_err(message),
            Error::TooLarge { .. } => LimitError::new_err(message),
            Error::LengthMismatch { .. }
            | Error::NoColumns { .. }
            | Error::NotFinite { .. }
            | Error::Wild { .. }
            | Error::TooFewRows { .. }
            | Error::TooFewPeriods { .. }
            | Error::Constant { .. }
            | Error::Determined { .. }
            | Error::OneMove
            | Error::OneUnitLeft
            | Error::OutOfRange => DataError::new_err(message),
        }
    }
}
