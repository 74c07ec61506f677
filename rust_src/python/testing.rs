//! Steps 3 to 10 for Python.

use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::regression::Absorbed;
use super::threads;
use crate::api::checked_products;
use crate::error::require;
use crate::inflation::Inflation;
use crate::{Options, Outcome, Statistic, Window, procedure};

/// The attributes of `dgcm._settings.Settings`, which has checked their types.
#[derive(FromPyObject)]
pub(super) struct Settings {
    statistic: String,
    norm: f64,
    window: WindowSetting,
    standardize: bool,
    n_resamples: usize,
    alpha: f64,
    seed: u64,
}

#[derive(FromPyObject)]
enum WindowSetting {
    Rule(String),
    Rows(usize),
}

impl Settings {
    fn options(&self) -> crate::Result<Options> {
        let options = Options {
            statistic: match self.statistic.as_str() {
                "sum" => Statistic::Sum,
                "scan" => Statistic::Scan,
                _ => Statistic::Cusum,
            },
            window: match &self.window {
                WindowSetting::Rows(rows) => Window::Fixed(*rows),
                WindowSetting::Rule(rule) if rule == "published" => Window::Published,
                WindowSetting::Rule(_) => Window::Auto,
            },
            norm: self.norm,
            standardize: self.standardize,
            draws: self.n_resamples,
            alpha: self.alpha,
            seed: self.seed,
            ..Options::default()
        };
        options.validate().map(|()| options)
    }
}

#[pyfunction]
pub(super) fn check_settings(settings: Settings) -> PyResult<()> {
    Ok(settings.options().map(drop)?)
}

/// The residuals are tested as they are; `absorbed` says what their regression took from them.
#[pyfunction]
pub(super) fn run_test<'py>(
    py: Python<'py>,
    x: PyReadonlyArray2<'py, f64>,
    y: PyReadonlyArray2<'py, f64>,
    pairs: Vec<(usize, usize)>,
    absorbed: Absorbed,
    settings: Settings,
    threads: usize,
) -> PyResult<Bound<'py, PyDict>> {
    let (x, y, options) = (x.as_array(), y.as_array(), settings.options()?);
    let (fitted_terms, leverages) = absorbed;
    require(fitted_terms < x.nrows().max(1), "fitted_terms", "fewer than the rows", fitted_terms)?;
    let outcome = threads::run(py, threads, |runtime| {
        let products = checked_products(x, y, Some(pairs), false, &runtime)?;
        let inflation = Inflation { fitted_terms, leverages, guard_sparse: options.standardize };
        procedure::run(&products, &inflation, &Options { runtime, ..options })
    })?;
    to_dict(py, outcome)
}

fn to_dict(py: Python<'_>, outcome: Outcome) -> PyResult<Bound<'_, PyDict>> {
    let pairs = outcome.pairs.iter().map(|pair| {
        let effect = pair.effect;
        (pair.statistic, pair.pvalue, effect.correlation, effect.low, effect.high)
    });
    let episodes = outcome.episodes.iter().map(|episode| {
        let rows = &episode.rows;
        (rows.start, rows.end, episode.pair, episode.positive, episode.statistic, episode.pvalue)
    });
    let dict = PyDict::new(py);
    dict.set_item("statistic", outcome.statistic)?;
    dict.set_item("pvalue", outcome.pvalue)?;
    dict.set_item("critical_value", outcome.critical_value)?;
    dict.set_item("window", outcome.window)?;
    dict.set_item("pairs", pairs.collect::<Vec<_>>())?;
    dict.set_item("episodes", episodes.collect::<Vec<_>>())?;
    dict.set_item("path", outcome.path.into_pyarray(py))?;
    dict.set_item("null_distribution", outcome.null_distribution.into_pyarray(py))?;
    Ok(dict)
}

/// One residual over its local scale; `None` if it is constant.
#[pyfunction]
pub(super) fn standardize<'py>(
    py: Python<'py>,
    residual: numpy::PyReadonlyArray1<'py, f64>,
) -> Option<Bound<'py, numpy::PyArray1<f64>>> {
    let mut values = residual.as_array().to_vec();
    let long_enough = values.len() >= crate::limits::MIN_ROWS;
    let varies = long_enough && py.detach(|| crate::api::standardize_locally(&mut values));
    varies.then(|| values.into_pyarray(py))
}

#[pyfunction]
pub(super) fn covariance_factors<'py>(
    py: Python<'py>,
    x: PyReadonlyArray2<'py, f64>,
    y: PyReadonlyArray2<'py, f64>,
    window: usize,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (x, y) = (x.as_array(), y.as_array());
    Ok(py.detach(|| crate::covariance_factors(x, y, window))?.into_pyarray(py))
}
