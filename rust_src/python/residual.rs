//! Residuals for Python, which carries them from a fit to a test.

use std::sync::Arc;

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::timeline::Timeline;
use crate::data::checked_column;
use crate::limits::MIN_ROWS;
use crate::{Error, Input, regression};

pub(super) type Column<'py> = Bound<'py, PyArray1<f64>>;

/// Why a column has nothing to test.
#[pyclass(frozen, eq, hash, module = "dgcm._core", rename_all = "UPPERCASE")]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum NoNoise {
    Constant,
    Determined,
}

/// What a regression left of one column.
#[pyclass(frozen, module = "dgcm._core")]
pub(super) struct Residual(pub Arc<regression::Residual>);

#[derive(IntoPyObject)]
pub(super) enum Leftover {
    Noisy(Residual),
    Noiseless(NoNoise),
}

impl From<Result<Arc<regression::Residual>, regression::NoNoise>> for Leftover {
    fn from(residual: Result<Arc<regression::Residual>, regression::NoNoise>) -> Self {
        match residual {
            Ok(residual) => Self::Noisy(Residual(residual)),
            Err(regression::NoNoise::Constant) => Self::Noiseless(NoNoise::Constant),
            Err(regression::NoNoise::Determined) => Self::Noiseless(NoNoise::Determined),
        }
    }
}

#[pymethods]
impl Residual {
    /// A residual made elsewhere. If `standardize`, it is centred and divided by its local scale.
    #[staticmethod]
    #[pyo3(signature = (values, standardize, timeline=None))]
    fn given(
        py: Python<'_>,
        values: PyReadonlyArray1<'_, f64>,
        standardize: bool,
        timeline: Option<&Timeline>,
    ) -> PyResult<Leftover> {
        let values = values.as_array();
        if values.len() < MIN_ROWS {
            return Err(Error::TooFewRows { rows: values.len(), needed: MIN_ROWS }.into());
        }
        let values =
            checked_column(values, Input::Y, timeline.map_or(values.len(), |t| t.0.rows()))?;
        let panel = timeline.and_then(|timeline| timeline.0.panel());
        Ok(py
            .detach(|| regression::Residual::given(values, standardize, panel))
            .map(Arc::new)
            .into())
    }

    /// Other values, from the same regression.
    fn with_values(&self, values: PyReadonlyArray1<'_, f64>) -> PyResult<Self> {
        let values = checked_column(values.as_array(), Input::Y, self.0.values.len())?;
        Ok(Self(Arc::new(regression::Residual { values, ..(*self.0).clone() })))
    }

    #[getter]
    fn values<'py>(&self, py: Python<'py>) -> Column<'py> {
        PyArray1::from_slice(py, &self.0.values)
    }

    /// What its own past did not foretell of each row.
    #[getter]
    fn shocks<'py>(&self, py: Python<'py>) -> Column<'py> {
        let own = self.0.shocks.as_ref().and_then(|shocks| shocks.values.as_ref());
        PyArray1::from_slice(py, own.unwrap_or(&self.0.values))
    }

    /// The values with their local scale put back.
    #[getter]
    fn unscaled<'py>(&self, py: Python<'py>) -> Column<'py> {
        match &self.0.weights {
            Some(weights) => {
                PyArray1::from_iter(py, self.0.values.iter().zip(weights).map(|(r, w)| r / w))
            }
            None => self.values(py),
        }
    }
}
