//! Slopes for Python.

use numpy::PyReadonlyArray2;
use pyo3::prelude::*;

use super::inference::Options;
use super::regression::{Finding, Specification};
use super::runtime::Runtime;
use super::timeline::Timeline;
use crate::data::checked_columns;
use crate::error::require;
use crate::regression::{Columns, Partial, Setting};
use crate::{ChangeKind, Error, Input, inference};

/// What a slope is solved from.
#[pyclass(frozen, module = "dgcm._core")]
pub(super) struct Estimator {
    estimator: inference::Estimator,
    #[pyo3(get)]
    findings: Vec<Finding>,
}

#[pymethods]
impl Estimator {
    /// `columns` are those of [`Partial::new`] and then Z, and `lags` theirs. None if Z and time
    /// determine X.
    #[staticmethod]
    fn fit(
        columns: PyReadonlyArray2<'_, f64>,
        lags: Vec<i64>,
        timeline: &Timeline,
        specification: &Specification,
        standardize: bool,
        ahead: Option<usize>,
        runtime: &Runtime,
    ) -> PyResult<Option<Self>> {
        let (py, columns, timeline) = (columns.py(), columns.as_array(), &timeline.0);
        let Specification { hints, tuning } = specification;
        let count = Partial::columns(ahead);
        let whole = lags.len() == columns.ncols() && lags.len() >= count;
        require(whole, "lags", "one for each column", lags.len())?;
        runtime.run(py, |runtime| {
            let mut tested = checked_columns(columns, Input::Y, timeline.rows())?;
            let columns = Columns { z: tested.split_off(count), tested, x_columns: 1, lags };
            let setting = Setting { timeline, hints, standardize, tuning, runtime: &runtime };
            match Partial::new(columns, ahead, setting) {
                Err(Error::Determined { .. }) => Ok(None),
                partial => partial.map(|partial| {
                    let estimator = inference::Estimator::new(&partial);
                    let findings = partial.findings.into_iter().map(Finding::from).collect();
                    Some(Self { estimator, findings })
                }),
            }
        })
    }

    #[getter(from_shocks)]
    fn are_from_shocks(&self) -> bool {
        self.estimator.uses_shocks()
    }

    fn estimate(&self, py: Python<'_>, options: &Options, runtime: &Runtime) -> PyResult<Slope> {
        let slope =
            runtime.run_alone(py, |runtime| self.estimator.estimate(&options.on(runtime)))?;
        Ok(slope.into())
    }

    fn short_run(
        &self,
        py: Python<'_>,
        options: &Options,
        runtime: &Runtime,
    ) -> PyResult<Option<Slope>> {
        let slope =
            runtime.run_alone(py, |runtime| self.estimator.short_run(&options.on(runtime)))?;
        Ok(slope.map(Slope::from))
    }

    /// Each point's step and slope.
    fn curve(
        &self,
        py: Python<'_>,
        options: &Options,
        runtime: &Runtime,
    ) -> PyResult<Vec<(usize, Slope)>> {
        let curve = runtime.run(py, |runtime| self.estimator.curve(&options.on(runtime)))?;
        Ok(curve.into_iter().map(|point| (point.step, point.slope.into())).collect())
    }

    fn has_room_at(&self, step: usize) -> bool {
        self.estimator.has_room_at(step)
    }

    fn stability(
        &self,
        py: Python<'_>,
        at: Option<usize>,
        options: &Options,
        runtime: &Runtime,
    ) -> PyResult<Stability> {
        let crate::Stability { statistic, pvalue, critical_value, reject, change } =
            runtime.run(py, |runtime| self.estimator.stability(at, &options.on(runtime)))?;
        let kind = match change.kind {
            ChangeKind::Break => "break",
            ChangeKind::Drift => "drift",
            ChangeKind::Temporary => "temporary",
        };
        let date = |date: crate::Date| date.interval.into_inner();
        let regime = |crate::Regime { steps, slope }| (steps.start, steps.end, slope.into());
        Ok(Stability {
            statistic,
            pvalue,
            critical_value,
            reject,
            kind,
            start_intervals: change.dates.into_iter().map(date).collect(),
            regimes: change.regimes.into_iter().map(regime).collect(),
            difference: change.difference.into(),
        })
    }
}

/// See [`crate::Slope`].
#[pyclass(frozen, get_all, module = "dgcm._core")]
#[derive(Clone)]
pub(super) struct Slope {
    value: f64,
    interval: (f64, f64),
    error: f64,
}

impl From<crate::Slope> for Slope {
    fn from(crate::Slope { value, low, high, error }: crate::Slope) -> Self {
        Self { value, interval: (low, high), error }
    }
}

/// See [`crate::Stability`]. A regime is its start, stop and slope; all but the first have an
/// interval for that start.
#[pyclass(frozen, get_all, module = "dgcm._core")]
pub(super) struct Stability {
    statistic: f64,
    pvalue: f64,
    critical_value: f64,
    reject: bool,
    kind: &'static str,
    start_intervals: Vec<(usize, usize)>,
    regimes: Vec<(usize, usize, Slope)>,
    difference: Slope,
}
