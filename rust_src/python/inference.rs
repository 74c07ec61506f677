//! Steps 3 to 10 for Python.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

use super::residual::Residual;
use super::runtime::Runtime;
use crate::inference::Null;
use crate::limits::check_memory;
use crate::{Window, inference, regression};

#[derive(FromPyObject)]
enum WindowOption {
    Rule(String),
    Rows(usize),
}

/// The settings of a test, checked.
#[pyclass(frozen, module = "dgcm._core")]
pub(super) struct Options(crate::Options);

impl Options {
    pub fn on(&self, runtime: crate::Runtime) -> crate::Options {
        crate::Options { runtime, ..self.0.clone() }
    }
}

#[pymethods]
impl Options {
    #[new]
    #[pyo3(signature = (*, statistic, norm, window, standardize, draws, alpha, seed))]
    fn new(
        statistic: &str,
        norm: f64,
        window: WindowOption,
        standardize: bool,
        draws: usize,
        alpha: f64,
        seed: u64,
    ) -> PyResult<Self> {
        let statistic = statistic.parse()?;
        let window = match window {
            WindowOption::Rule(rule) => rule.parse()?,
            WindowOption::Rows(rows) => Window::Fixed(rows),
        };
        let options = crate::Options {
            statistic,
            norm,
            window,
            standardize,
            draws,
            alpha,
            seed,
            ..Default::default()
        };
        options.validate()?;
        Ok(Self(options))
    }
}

/// The products of the given pairs of residuals; by default of all, with Y changing fastest.
#[pyclass(frozen, module = "dgcm._core")]
pub(super) struct Moments {
    sides: [Vec<Arc<regression::Residual>>; 2],
    pairs: Option<Vec<(usize, usize)>>,
    null: Null,
}

#[pymethods]
impl Moments {
    #[new]
    #[pyo3(signature = (x, y, pairs=None, *, unpredictable=false, no_path=false, ranked_lags=None))]
    fn new(
        x: Vec<Bound<'_, Residual>>,
        y: Vec<Bound<'_, Residual>>,
        pairs: Option<Vec<(usize, usize)>>,
        unpredictable: bool,
        no_path: bool,
        ranked_lags: Option<Vec<usize>>,
    ) -> Self {
        Self {
            sides: [x, y].map(|side| side.iter().map(|r| Arc::clone(&r.get().0)).collect()),
            pairs,
            null: match (unpredictable, no_path) {
                (true, _) => Null::Unpredictable { ranked_lags },
                (_, true) => Null::NoPath,
                _ => Null::SameTime,
            },
        }
    }

    fn test(&self, py: Python<'_>, options: &Options, runtime: &Runtime) -> PyResult<Outcome> {
        let outcome = runtime.run(py, |runtime| {
            let rows = self.sides[0].first().map_or(0, |residual| residual.values.len());
            check_memory(rows, self.sides.iter().map(Vec::len).sum())?;
            let [x, y] =
                self.sides.each_ref().map(|side| side.iter().map(|r| (**r).clone()).collect());
            let moments = inference::Moments::new(x, y, self.pairs.clone(), &self.null, &runtime)?;
            inference::test(&moments, &options.on(runtime))
        })?;
        Ok(Outcome {
            statistic: outcome.statistic,
            pvalue: outcome.pvalue,
            critical_value: outcome.critical_value,
            reject: outcome.reject,
            window: outcome.window,
            path: outcome.path.into_pyarray(py).unbind(),
            null_distribution: outcome.null_distribution.into_pyarray(py).unbind(),
            pairs: outcome.pairs.into_iter().map(Pair::from).collect(),
            episodes: outcome.episodes.into_iter().map(Episode::from).collect(),
            units: unit_table(&outcome.units).into_pyarray(py).unbind(),
            mixed_link: outcome.mixed_link.map(|link| (link.size, link.pvalue)),
        })
    }
}

/// See [`crate::Outcome`].
#[pyclass(frozen, get_all, module = "dgcm._core")]
pub(super) struct Outcome {
    statistic: f64,
    pvalue: f64,
    critical_value: f64,
    reject: bool,
    window: usize,
    path: Py<PyArray1<f64>>,
    null_distribution: Py<PyArray1<f64>>,
    pairs: Vec<Pair>,
    episodes: Vec<Episode>,
    units: Py<PyArray2<f64>>,
    mixed_link: Option<(f64, f64)>,
}

/// A row for each unit: its correlation, the ends of that one's interval, and its p-value.
fn unit_table(units: &[crate::Unit]) -> ndarray::Array2<f64> {
    let row = |crate::Unit { effect, pvalue, .. }: &_| {
        [effect.correlation, effect.low, effect.high, *pvalue]
    };
    Vec::from_iter(units.iter().map(row)).into()
}

/// See [`crate::Pair`].
#[pyclass(frozen, get_all, module = "dgcm._core")]
#[derive(Clone)]
pub(super) struct Pair {
    x: usize,
    y: usize,
    statistic: f64,
    pvalue: f64,
    correlation: f64,
    confidence_interval: (f64, f64),
    from_shocks: bool,
}

impl From<crate::Pair> for Pair {
    fn from(crate::Pair { x, y, statistic, pvalue, effect }: crate::Pair) -> Self {
        let (correlation, confidence_interval) = (effect.correlation, (effect.low, effect.high));
        Self {
            x,
            y,
            statistic,
            pvalue,
            correlation,
            confidence_interval,
            from_shocks: effect.from_shocks,
        }
    }
}

/// See [`crate::Episode`]; its rows run from `start` up to `stop`.
#[pyclass(frozen, get_all, module = "dgcm._core")]
#[derive(Clone)]
pub(super) struct Episode {
    start: usize,
    stop: usize,
    pair: usize,
    positive: bool,
    statistic: f64,
    pvalue: f64,
}

impl From<crate::Episode> for Episode {
    fn from(crate::Episode { rows, pair, positive, statistic, pvalue }: crate::Episode) -> Self {
        Self { start: rows.start, stop: rows.end, pair, positive, statistic, pvalue }
    }
}

#[pyfunction]
pub(super) fn covariance_factors<'py>(
    x: PyReadonlyArray2<'py, f64>,
    y: PyReadonlyArray2<'py, f64>,
    window: usize,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (py, x, y) = (x.py(), x.as_array(), y.as_array());
    Ok(py.detach(|| crate::covariance_factors(x, y, window))?.into_pyarray(py))
}
