//! The sieve for Python.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::threads;
use crate::columns::checked_columns;
use crate::error::require;
use crate::sieve::{self, Model, Residuals, Selector};
use crate::{Finding, Hints, Input, Runtime};

/// A finding's kind, its columns of Z, and its time, period or value.
type PlainFinding = (&'static str, Vec<usize>, Option<f64>);
/// The number of fitted terms, and the leverage of each neighbouring row.
pub(super) type Absorbed = (usize, Vec<f64>);
type Column<'py> = Bound<'py, PyArray1<f64>>;

fn plain(findings: Vec<Finding>) -> Vec<PlainFinding> {
    let convert = |finding| match finding {
        Finding::Trend => ("trend", vec![], None),
        Finding::Season { period } => ("season", vec![], Some(period)),
        Finding::DriftingSeason => ("drifting season", vec![], None),
        Finding::Break { time } => ("break", vec![], Some(time)),
        Finding::Wave { time } => ("wave", vec![], Some(time)),
        Finding::Nonlinear { column } => ("nonlinear", vec![column], None),
        Finding::Threshold { column, value } => ("threshold", vec![column], Some(value)),
        Finding::Drift { column } => ("drift", vec![column], None),
        Finding::Index => ("index", vec![], None),
        Finding::Interaction { columns } => ("interaction", columns.to_vec(), None),
    };
    findings.into_iter().map(convert).collect()
}

/// One column with the terms chosen for it.
#[pyclass(frozen, module = "dgcm._core")]
pub(super) struct Selection {
    selection: sieve::Selection,
    design: Py<Design>,
}

#[pymethods]
impl Selection {
    /// One over the local scale of each row, unless that is constant.
    fn weights<'py>(&self, py: Python<'py>) -> Option<Column<'py>> {
        self.selection.row_weights().map(|weights| PyArray1::from_slice(py, weights))
    }
}

/// Time and covariates, prepared once for any number of columns.
#[pyclass(frozen, module = "dgcm._core")]
pub(super) struct Design {
    design: sieve::Design,
    hints: Hints,
    standardize: bool,
}

impl Design {
    fn selector<'a>(&'a self, pooled: usize, runtime: &'a Runtime) -> Selector<'a> {
        Selector {
            design: &self.design,
            hints: &self.hints,
            pooled,
            reweight: self.standardize,
            runtime,
        }
    }

    fn column(&self, values: ndarray::ArrayView1<'_, f64>) -> crate::Result<Vec<f64>> {
        let values = values.insert_axis(ndarray::Axis(1));
        Ok(checked_columns(values, Input::Y, self.design.rows())?.remove(0))
    }
}

#[pymethods]
impl Design {
    #[new]
    fn new(
        py: Python<'_>,
        z: PyReadonlyArray2<'_, f64>,
        time: PyReadonlyArray1<'_, f64>,
        periods: Vec<f64>,
        breaks: Vec<f64>,
        standardize: bool,
    ) -> PyResult<Self> {
        let (z, time) = (z.as_array(), time.as_array());
        require(time.len() >= 4, "time", "at least 4 rows long", time.len())?;
        let design = threads::run(py, 1, |runtime| sieve::Design::new(z, time, &runtime))?;
        Ok(Self { design, hints: Hints { periods, breaks }, standardize })
    }

    fn select(
        this: &Bound<'_, Self>,
        columns: Vec<PyReadonlyArray1<'_, f64>>,
        pooled: usize,
        threads: usize,
    ) -> PyResult<Vec<Option<Selection>>> {
        let (design, columns) =
            (this.get(), columns.iter().map(|c| c.as_array()).collect::<Vec<_>>());
        let selections = threads::run(this.py(), threads, |runtime| {
            let selector = design.selector(pooled, &runtime);
            runtime.map(columns.len(), |index| selector.select(design.column(columns[index])?))
        })?;
        let wrap = |selection| Selection { selection, design: this.clone().unbind() };
        Ok(selections.into_iter().map(|selection| selection.map(wrap)).collect())
    }

    fn residuals<'py>(
        this: &Bound<'py, Self>,
        selections: Vec<Bound<'py, Selection>>,
        threads: usize,
    ) -> PyResult<(Vec<Option<Column<'py>>>, Absorbed, Vec<PlainFinding>)> {
        let own = !selections.is_empty() && selections.iter().all(|s| s.get().design.is(this));
        require(own, "selections", "made by this design", "others")?;
        let (py, Self { design, standardize, .. }) = (this.py(), this.get());
        let selections: Vec<_> = selections.iter().map(|s| &s.get().selection).collect();
        let Residuals { columns, terms, leverages, findings } =
            threads::run(py, threads, |runtime| {
                Residuals::new(design, &selections, *standardize, &runtime)
            })?;
        let columns =
            columns.into_iter().map(|column| column.map(|c| c.into_pyarray(py))).collect();
        Ok((columns, (terms, leverages), plain(findings)))
    }

    /// A model of one column as JSON, and what it found.
    fn fit(
        &self,
        py: Python<'_>,
        values: PyReadonlyArray1<'_, f64>,
    ) -> PyResult<(String, Vec<PlainFinding>)> {
        let values = self.column(values.as_array())?;
        let (model, findings) =
            threads::run(py, 1, |runtime| Model::fit(&self.selector(1, &runtime), values))?;
        Ok((serde_json::to_string(&model).map_err(invalid_model)?, plain(findings)))
    }
}

#[pyfunction]
pub(super) fn predict<'py>(
    py: Python<'py>,
    model: &str,
    z: PyReadonlyArray2<'py, f64>,
    time: PyReadonlyArray1<'py, f64>,
) -> PyResult<Column<'py>> {
    let model: Model = serde_json::from_str(model).map_err(invalid_model)?;
    let (z, time) = (z.as_array(), time.as_array());
    Ok(threads::run(py, 1, |runtime| model.predict(z, time, &runtime))?.into_pyarray(py))
}

fn invalid_model(error: serde_json::Error) -> PyErr {
    PyValueError::new_err(format!("not a sieve model that this version can use: {error}"))
}
