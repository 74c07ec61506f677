//! Slopes for Python.

use numpy::{PyArray2, PyArrayMethods, PyReadonlyArray1, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::inference::Options;
use super::regression::{Finding, Specification};
use super::runtime::Runtime;
use super::timeline::Timeline;
use crate::data::checked_columns;
use crate::error::require;
use crate::regression::{Columns, Partial, Setting};
use crate::{ChangeKind, Error, Input, inference, regression};

/// X, Y and Z on their rows, and how they are to be regressed.
#[pyclass(frozen, module = "dgcm._core")]
pub(super) struct SlopeProblem {
    columns: Py<PyArray2<f64>>,
    lags: Vec<i64>,
    timeline: Py<Timeline>,
    specification: Py<Specification>,
    standardize: bool,
}

#[pymethods]
impl SlopeProblem {
    /// `columns` are X, Y and then Z, and `lags` theirs.
    #[new]
    fn new(
        columns: Bound<'_, PyArray2<f64>>,
        lags: Vec<i64>,
        timeline: Py<Timeline>,
        specification: Py<Specification>,
        standardize: bool,
    ) -> PyResult<Self> {
        let whole = lags.len() == columns.shape()[1] && lags.len() >= 2;
        require(whole, "lags", "one for each column", lags.len())?;
        Ok(Self { columns: columns.unbind(), lags, timeline, specification, standardize })
    }

    /// None if Z and time determine X.
    fn at_once(&self, py: Python<'_>, runtime: &Runtime) -> PyResult<Option<Estimator>> {
        let columns = self.columns(py)?;
        runtime.run(py, |runtime| {
            unless_determined(Partial::new(columns, self.setting(&runtime)).map(Estimator::from))
        })
    }

    /// Likewise, for horizons up to the `longest`.
    fn responses(
        this: Bound<'_, Self>,
        longest: usize,
        runtime: &Runtime,
    ) -> PyResult<Option<Responses>> {
        let (problem, columns) = (this.get(), this.get().columns(this.py())?);
        let responses = runtime.run(this.py(), |runtime| {
            unless_determined(regression::Responses::new(
                columns,
                longest,
                problem.setting(&runtime),
            ))
        })?;
        Ok(responses.map(|responses| Responses { responses, problem: this.unbind() }))
    }
}

impl SlopeProblem {
    fn columns(&self, py: Python<'_>) -> PyResult<Columns> {
        let (columns, rows) = (self.columns.bind(py).readonly(), self.timeline.get().0.rows());
        let mut tested = checked_columns(columns.as_array(), Input::Y, rows)?;
        Ok(Columns { z: tested.split_off(2), tested, x_columns: 1, lags: self.lags.clone() })
    }

    fn setting<'a>(&'a self, runtime: &'a crate::Runtime) -> Setting<'a> {
        let (Specification { hints, tuning }, timeline) =
            (self.specification.get(), &self.timeline.get().0);
        Setting { timeline, hints, standardize: self.standardize, tuning, runtime }
    }
}

fn unless_determined<T>(result: crate::Result<T>) -> crate::Result<Option<T>> {
    match result {
        Err(Error::Determined { .. }) => Ok(None),
        result => result.map(Some),
    }
}

/// See [`regression::Responses`].
#[pyclass(frozen, module = "dgcm._core")]
pub(super) struct Responses {
    responses: regression::Responses,
    problem: Py<SlopeProblem>,
}

#[pymethods]
impl Responses {
    fn at(
        &self,
        ahead: usize,
        later: PyReadonlyArray1<'_, f64>,
        runtime: &Runtime,
    ) -> PyResult<Option<Estimator>> {
        let (py, later, problem) = (later.py(), later.as_slice()?, self.problem.get());
        require(
            later.len() == problem.timeline.get().0.rows(),
            "later",
            "one for each row",
            later.len(),
        )?;
        runtime.run(py, |runtime| {
            unless_determined(
                self.responses.at(ahead, later, problem.setting(&runtime)).map(Estimator::from),
            )
        })
    }
}

/// What a slope is solved from.
#[pyclass(frozen, module = "dgcm._core")]
pub(super) struct Estimator {
    estimator: inference::Estimator,
    #[pyo3(get)]
    findings: Vec<Finding>,
}

impl From<Partial> for Estimator {
    fn from(partial: Partial) -> Self {
        let estimator = inference::Estimator::new(&partial);
        Self { estimator, findings: partial.findings.into_iter().map(Finding::from).collect() }
    }
}

#[pymethods]
impl Estimator {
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
