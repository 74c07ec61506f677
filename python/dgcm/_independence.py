"""The test of one hypothesis."""

from __future__ import annotations

import math
from typing import Any

from dgcm import _engine, _procedure
from dgcm._features import linear_products
from dgcm._input import Reader, Sample
from dgcm._input.panel import Series, constant_error
from dgcm._regression.residuals import Residuals, Workspace
from dgcm._result import IndependenceResult
from dgcm._settings import checked_settings
from dgcm._types import Features, Floats, Statistic, Window, checked_int


def independence_test(
    x: Any,
    y: Any,
    z: Any = None,
    *,
    data: Any = None,
    time: Any = None,
    regressor: Any = None,
    statistic: Statistic = "cusum",
    norm: float = math.inf,
    window: Window = "auto",
    standardize: bool = True,
    features: Features = "linear",
    n_resamples: int = 4999,
    alpha: float = 0.05,
    rng: Any = 0,
    n_jobs: int | None = None,
) -> IndependenceResult:
    """Tests whether X is independent of Y at every time, given Z and time itself.

    X and Y are regressed on (Z, time). The statistic is the largest norm of a partial sum of the
    residuals' products, and a Gaussian bootstrap with local covariances calibrates it.

    Parameters
    ----------
    x, y, z
        Arrays, series or frames, with times down the rows; with `data`, column names; `lag` or
        `lead` of those; or lists of any of these. Rows with a missing value are dropped.
    data
        A pandas, polars or Arrow frame, or an array, whose columns the names refer to.
    time
        A column name or an array of times. By default, the date index or date column if there
        is one, and otherwise the order of the rows.
    regressor
        None for `Sieve()`, any scikit-learn regressor, or a pair of them for X and Y.
    statistic
        "cusum" is the paper's. "sum" is the most powerful if the dependence never changes.
        "scan" also sees dependence that changes sign or comes in episodes, and dates it.
    norm
        The order of the norm over the products, from 2 (many weak links) to infinity (a few).
    window
        "auto", "published" for the paper's rule, or a number of rows.
    standardize
        Whether each residual is divided by its local scale.
    features
        "nonlinear" also tests the residuals' sizes, and products weighted by functions of Z.
    n_resamples, alpha
        The number of bootstrap draws, and the level.
    rng
        What `numpy.random.default_rng` takes. The fixed default makes answers repeatable.
    n_jobs
        The number of threads, which never changes the answer. None uses every core that
        ``OMP_NUM_THREADS`` allows.

    Raises
    ------
    UntestableError
        A `ValueError`, if the data cannot answer: too few rows, a column that is not numeric,
        or one without noise among several.

    Warns
    -----
    NoNoiseWarning
        If all of X or Y is constant, or determined by Z and time. The p-value is then 1.

    References
    ----------
    Wieck-Sosa, Haddad and Ramdas (2025), arXiv:2504.21647.

    Examples
    --------
    >>> import dgcm
    >>> x, y, z = dgcm.simulate.correlated_errors(500, rho=0.4, rng=1)
    >>> dgcm.independence_test(x, y, z).reject
    True
    """
    settings = checked_settings(
        regressor=regressor,
        statistic=statistic,
        norm=norm,
        window=window,
        standardize=standardize,
        features=features,
        n_resamples=n_resamples,
        alpha=alpha,
        rng=rng,
    )
    workspace = Workspace(settings, _engine.thread_budget(n_jobs))
    sample = _read(x, y, z, data, time)
    return _procedure.answer(lambda: _procedure.run(sample, workspace), sample, settings)


def residual_test(
    x_residuals: Any,
    y_residuals: Any,
    *,
    data: Any = None,
    time: Any = None,
    statistic: Statistic = "cusum",
    norm: float = math.inf,
    window: Window = "auto",
    standardize: bool = True,
    n_resamples: int = 4999,
    alpha: float = 0.05,
    rng: Any = 0,
    n_jobs: int | None = None,
) -> IndependenceResult:
    """Tests residuals from regressions of your own: steps 3 to 10 of the method.

    The arguments are those of `independence_test`. With ``standardize=False`` these are exactly
    the published formulas; otherwise each residual is centred and divided by its local scale.
    """
    settings = checked_settings(
        statistic=statistic,
        norm=norm,
        window=window,
        standardize=standardize,
        n_resamples=n_resamples,
        alpha=alpha,
        rng=rng,
    )
    threads = _engine.thread_budget(n_jobs)
    sample = _read(x_residuals, y_residuals, None, data, time)

    def test() -> IndependenceResult:
        residuals = _as_residuals(sample, standardize)
        return _procedure.conclude(sample, residuals, linear_products(residuals), settings, threads)

    return _procedure.answer(test, sample, settings)


def covariance_factors(x_residuals: Any, y_residuals: Any, window: int) -> Floats:
    """The local covariance estimates of the residuals' products, as their rank-one factors.

    Row i is the vector w for which w wᵀ estimates the covariance at row ``i + window - 1``. Its
    entries run through the columns of Y fastest.
    """
    window = checked_int("window", window, 1)
    sample = _read(x_residuals, y_residuals, None, None, None)
    residuals = _as_residuals(sample, standardize=False)
    x, y = (_engine.matrix(side, sample.n_obs) for side in (residuals.x, residuals.y))
    return _engine.covariance_factors(x, y, window)


def _read(x: Any, y: Any, z: Any, data: Any, time: Any) -> Sample:
    reader = Reader(data, time)
    sides = reader.variables(x, "x"), reader.variables(y, "y"), reader.variables(z, "z", False)
    return reader.panel().sample(*sides)


def _as_residuals(sample: Sample, standardize: bool) -> Residuals:
    def prepare(series: Series) -> Floats:
        values = _engine.standardize(series.values) if standardize else series.values.copy()
        if values is None or values.min() == values.max():
            raise constant_error(series)
        return values

    sample.require_rows(_engine.MIN_ROWS)
    return Residuals(list(map(prepare, sample.x)), list(map(prepare, sample.y)))
