//! Steps 1 and 2 for Python.

use std::sync::Arc;

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::residual::{Column, Leftover};
use super::runtime::Runtime;
use super::timeline::{Calendar, Timeline};
use crate::data::{checked_column, checked_columns};
use crate::error::require;
use crate::regression::{Columns, Setting, Tuning};
use crate::{Error, Hints, Input, regression};

/// The noise model needs two rows at each end.
const FEWEST_ROWS: usize = 4;

/// What the sieve is told: known periods and breaks, and the parts of it that are off.
#[pyclass(frozen, module = "dgcm._core")]
pub(super) struct Specification {
    pub hints: Hints,
    pub tuning: Tuning,
}

#[pymethods]
impl Specification {
    #[new]
    #[pyo3(signature = (*, periods, breaks, without))]
    fn new(periods: Vec<f64>, breaks: Vec<f64>, without: Vec<String>) -> PyResult<Self> {
        let mut tuning = Tuning::default();
        tuning.without.extend(
            without
                .iter()
                .map(|part| part.parse::<crate::regression::Part>())
                .collect::<crate::Result<Vec<_>>>()?,
        );
        Ok(Self { hints: Hints { periods, breaks }, tuning })
    }
}

/// How much of the past a Granger test has to condition on.
#[pyclass(frozen, get_all, module = "dgcm._core")]
pub(super) struct Past {
    own_lags: usize,
    control_lags: usize,
}

#[pymethods]
impl Past {
    /// `columns` are the `effects` and then the controls. Each gets at least `least` lags.
    #[new]
    fn new(
        columns: PyReadonlyArray2<'_, f64>,
        effects: usize,
        timeline: &Timeline,
        least: usize,
        specification: &Specification,
        runtime: &Runtime,
    ) -> PyResult<Self> {
        let (py, columns, Specification { hints, tuning }) =
            (columns.py(), columns.as_array(), specification);
        require((1..=columns.ncols()).contains(&effects), "effects", "among the columns", effects)?;
        let regression::Past { own_lags, control_lags } = runtime.run(py, |runtime| {
            let columns = checked_columns(columns, Input::Y, timeline.0.rows())?;
            regression::Past::new(
                columns,
                effects,
                &timeline.0,
                least,
                hints,
                tuning.clone(),
                &runtime,
            )
        })?;
        Ok(Self { own_lags, control_lags })
    }
}

/// One column with the terms chosen for it.
#[pyclass(frozen, module = "dgcm._core")]
pub(super) struct Selection {
    selection: regression::Selection,
    regression: Py<Regression>,
}

/// Time and covariates, prepared once for any number of columns.
#[pyclass(frozen, module = "dgcm._core")]
pub(super) struct Regression(regression::Regression);

#[pymethods]
impl Regression {
    #[new]
    fn new(
        z: PyReadonlyArray2<'_, f64>,
        timeline: &Timeline,
        specification: &Specification,
        standardize: bool,
        runtime: &Runtime,
    ) -> PyResult<Self> {
        let (py, z, Specification { hints, tuning }) = (z.py(), z.as_array(), specification);
        if timeline.0.rows() < FEWEST_ROWS {
            return Err(Error::TooFewRows { rows: timeline.0.rows(), needed: FEWEST_ROWS }.into());
        }
        runtime.run_alone(py, |runtime| {
            regression::Regression::new(
                z,
                &timeline.0,
                hints,
                standardize,
                tuning.clone(),
                &runtime,
            )
            .map(Self)
        })
    }

    /// Chooses terms for each column, which will be fitted with `pooled` columns in all.
    /// `leaders` holds the number of the first column that is a lag of the same series.
    fn select(
        this: &Bound<'_, Self>,
        columns: Vec<PyReadonlyArray1<'_, f64>>,
        leaders: Vec<usize>,
        pooled: usize,
        runtime: &Runtime,
    ) -> PyResult<Vec<Selection>> {
        let (regression, columns) =
            (&this.get().0, Vec::from_iter(columns.iter().map(|c| c.as_array())));
        let selections = runtime.run(this.py(), |runtime| {
            require(
                leaders.len() == columns.len(),
                "leaders",
                "one for each column",
                leaders.len(),
            )?;
            let values = |index: usize| checked_column(columns[index], Input::Y, regression.rows());
            regression.select_all(values, &leaders, pooled, &runtime)
        })?;
        let wrap = |selection| Selection { selection, regression: this.clone().unbind() };
        Ok(selections.into_iter().map(wrap).collect())
    }

    /// Fits every column on the terms that any of them selected.
    fn fit(
        this: &Bound<'_, Self>,
        selections: Vec<Bound<'_, Selection>>,
        runtime: &Runtime,
    ) -> PyResult<Fit> {
        let own = selections.iter().all(|selection| selection.get().regression.is(this));
        require(own, "selections", "made by this regression", "others")?;
        let (regression, selections) =
            (&this.get().0, Vec::from_iter(selections.iter().map(|s| &s.get().selection)));
        let fit = runtime.run(this.py(), |runtime| regression.fit(&selections, &runtime))?;
        Ok(fit.into())
    }
}

/// Fits a panel's `tested` columns, of which the first `x_columns` are X. `lags` are theirs and
/// then those of Z.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "they mirror a regression and its fit")]
pub(super) fn fit_panel(
    tested: PyReadonlyArray2<'_, f64>,
    x_columns: usize,
    z: PyReadonlyArray2<'_, f64>,
    lags: Vec<i64>,
    timeline: &Timeline,
    specification: &Specification,
    standardize: bool,
    runtime: &Runtime,
) -> PyResult<Fit> {
    let (py, tested, z, timeline) = (z.py(), tested.as_array(), z.as_array(), &timeline.0);
    let Specification { hints, tuning } = specification;
    let panel = timeline.panel().ok_or_else(|| PyValueError::new_err("there is only one unit"))?;
    let whole = x_columns <= tested.ncols() && lags.len() == tested.ncols() + z.ncols();
    require(whole, "lags", "one for each column", lags.len())?;
    let fit = runtime.run(py, |runtime| {
        let tested = checked_columns(tested, Input::Y, timeline.rows())?;
        let z = checked_columns(z, Input::Z, timeline.rows())?;
        let setting = Setting { timeline, hints, standardize, tuning, runtime: &runtime };
        regression::fit_panel(Columns { tested, x_columns, z, lags: lags.clone() }, panel, setting)
    })?;
    Ok(fit.into())
}

/// What steps 1 and 2 return, with one residual and one model for each column.
#[pyclass(frozen, module = "dgcm._core")]
pub(super) struct Fit {
    residuals: Vec<Result<Arc<regression::Residual>, regression::NoNoise>>,
    #[pyo3(get)]
    models: Vec<Model>,
    #[pyo3(get)]
    findings: Vec<Finding>,
    #[pyo3(get)]
    terms: usize,
}

impl From<regression::Fit> for Fit {
    fn from(fit: regression::Fit) -> Self {
        Self {
            residuals: fit.residuals.into_iter().map(|residual| residual.map(Arc::new)).collect(),
            models: fit.models.into_iter().map(Model).collect(),
            findings: fit.findings.into_iter().map(Finding::from).collect(),
            terms: fit.absorbed.terms,
        }
    }
}

#[pymethods]
impl Fit {
    #[getter]
    fn residuals(&self) -> Vec<Leftover> {
        self.residuals.iter().cloned().map(Leftover::from).collect()
    }
}

/// One column's regression, which can be stored and can predict new rows.
#[pyclass(frozen, module = "dgcm._core")]
#[derive(Clone)]
pub(super) struct Model(regression::Model);

#[pymethods]
impl Model {
    #[staticmethod]
    fn from_json(text: &str) -> PyResult<Self> {
        serde_json::from_str(text).map(Self).map_err(invalid_model)
    }

    fn to_json(&self) -> PyResult<String> {
        serde_json::to_string(&self.0).map_err(invalid_model)
    }

    fn predict<'py>(
        &self,
        z: PyReadonlyArray2<'py, f64>,
        ticks: PyReadonlyArray1<'py, f64>,
        calendar: Option<&Calendar>,
        runtime: &Runtime,
    ) -> PyResult<Column<'py>> {
        let (py, z, ticks) = (z.py(), z.as_array(), ticks.as_array());
        Ok(runtime
            .run_alone(py, |runtime| {
                self.0.predict(z, ticks, Calendar::or_none(calendar), &runtime)
            })?
            .into_pyarray(py))
    }

    /// The values of each term on these rows, end to end.
    fn terms<'py>(
        &self,
        z: PyReadonlyArray2<'py, f64>,
        ticks: PyReadonlyArray1<'py, f64>,
        calendar: Option<&Calendar>,
        runtime: &Runtime,
    ) -> PyResult<Column<'py>> {
        let (py, z, ticks) = (z.py(), z.as_array(), ticks.as_array());
        Ok(runtime
            .run_alone(py, |runtime| self.0.terms(z, ticks, Calendar::or_none(calendar), &runtime))?
            .into_pyarray(py))
    }
}

fn invalid_model(error: serde_json::Error) -> PyErr {
    PyValueError::new_err(format!("not a sieve model that this version can use: {error}"))
}

/// A kind of structure that was taken out, with its columns of Z and its place.
#[pyclass(frozen, get_all, module = "dgcm._core")]
#[derive(Clone)]
pub(super) struct Finding {
    kind: &'static str,
    columns: Vec<usize>,
    tick: Option<f64>,
    period: Option<f64>,
    value: Option<f64>,
    code: Option<usize>,
    levels: Option<(usize, usize)>,
}

impl From<crate::Finding> for Finding {
    fn from(finding: crate::Finding) -> Self {
        use crate::Finding as Found;

        let of = |kind, columns: &[usize]| Self {
            kind,
            columns: columns.to_vec(),
            tick: None,
            period: None,
            value: None,
            code: None,
            levels: None,
        };
        match finding {
            Found::Trend => of("trend", &[]),
            Found::Season { period } => Self { period: Some(period), ..of("season", &[]) },
            Found::TimeOfDay => of("time of day", &[]),
            Found::Calendar { code } => Self { code: Some(code), ..of("calendar", &[]) },
            Found::Days { code, first, last } => {
                Self { code: Some(code), levels: Some((first, last)), ..of("calendar", &[]) }
            }
            Found::DriftingSeason => of("drifting season", &[]),
            Found::Break { time } => Self { tick: Some(time), ..of("break", &[]) },
            Found::Wave { time } => Self { tick: Some(time), ..of("wave", &[]) },
            Found::Nonlinear { column } => of("nonlinear", &[column]),
            Found::Threshold { column, value } => {
                Self { value: Some(value), ..of("threshold", &[column]) }
            }
            Found::Drift { column } => of("drift", &[column]),
            Found::Index => of("index", &[]),
            Found::Interaction { columns } => of("interaction", &columns),
            Found::PeriodEffects => of("period effects", &[]),
            Found::OwnSlopes => of("own slopes", &[]),
            Found::OwnLoadings => of("own loadings", &[]),
            Found::OwnBreaks => of("own breaks", &[]),
            Found::OwnTerms { units } => Self { value: Some(units as f64), ..of("own terms", &[]) },
        }
    }
}
