"""The test of one hypothesis."""

from __future__ import annotations

from dgcm import _core
from dgcm._aliases import (
    Data,
    Entities,
    Features,
    Floats,
    Regressors,
    Seed,
    Statistic,
    Times,
    Window,
)
from dgcm._checks import checked_int, checks_keywords
from dgcm._data.lags import Columns
from dgcm._data.reader import Reader
from dgcm._data.sample import side_by_side
from dgcm._errors import data_errors_as_untestable
from dgcm._regression.regressions import given_residuals
from dgcm._results.independence import IndependenceResult
from dgcm._testing.settings import DEFAULT, checked_settings
from dgcm._testing.tester import Tester


@checks_keywords
def independence_test(
    x: Columns,
    y: Columns,
    z: Columns | None = None,
    *,
    data: Data | None = None,
    time: Times | None = None,
    entity: Entities | None = None,
    regressor: Regressors = DEFAULT.regressor,
    statistic: Statistic = DEFAULT.statistic,
    norm: float = DEFAULT.norm,
    window: Window = DEFAULT.window,
    standardize: bool = DEFAULT.standardize,
    features: Features = DEFAULT.features,
    n_resamples: int = DEFAULT.n_resamples,
    alpha: float = DEFAULT.alpha,
    rng: Seed = DEFAULT.rng,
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
        A column name, names such as ``["year", "month"]``, or an array of times. By default, the
        date index or date column if there is one, and otherwise the order of the rows.
    entity
        For a panel, the unit of each row: a column name, an index level, an xarray dimension or an
        array. A two-level index, or a list of frames as `data`, is a panel without it.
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
        The number of threads, which never changes the answer. None follows an enclosing
        `joblib.parallel_config`, or else uses every core that ``OMP_NUM_THREADS`` allows.

    Raises
    ------
    UntestableError
        A `ValueError`, if the data cannot answer: too few rows, or a column that is not numeric.

    Warns
    -----
    NoNoiseWarning
        If a column is constant, or determined by Z and time. It is left out, and if that leaves
        nothing of X or Y, the p-value is 1.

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
    reader = Reader(data, time, entity)
    hypothesis = reader.hypothesis(x, y, z)
    return Tester(reader.dataset(), settings, n_jobs).answer(hypothesis)


@checks_keywords
def residual_test(
    x_residuals: Columns,
    y_residuals: Columns,
    *,
    data: Data | None = None,
    time: Times | None = None,
    entity: Entities | None = None,
    statistic: Statistic = DEFAULT.statistic,
    norm: float = DEFAULT.norm,
    window: Window = DEFAULT.window,
    standardize: bool = DEFAULT.standardize,
    n_resamples: int = DEFAULT.n_resamples,
    alpha: float = DEFAULT.alpha,
    rng: Seed = DEFAULT.rng,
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
    reader = Reader(data, time, entity)
    hypothesis = reader.hypothesis(x_residuals, y_residuals)
    return Tester(reader.dataset(), settings, n_jobs).answer(hypothesis, regress=False)


@checks_keywords
def covariance_factors(x_residuals: Columns, y_residuals: Columns, window: int) -> Floats:
    """The local covariance estimates of the residuals' products, as their rank-one factors.

    Row i is the vector w for which w wᵀ estimates the covariance at row ``i + window - 1``. Its
    entries run through the columns of Y fastest.
    """
    window = checked_int("window", window, 1)
    reader = Reader()
    hypothesis = reader.hypothesis(x_residuals, y_residuals)
    sample = reader.dataset().sample(hypothesis)
    if sample.clock.panel:
        raise ValueError("covariance_factors takes one series, not a panel")
    for error in given_residuals(sample, standardize=False).skipped:
        raise error
    x, y = (
        side_by_side([one.values for one in side], sample.n_obs) for side in (sample.x, sample.y)
    )
    with data_errors_as_untestable():
        return _core.covariance_factors(x, y, window)
