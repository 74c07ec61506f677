"""How large a link is, how it unfolds, and whether it changed."""

from __future__ import annotations

from collections.abc import Iterable

from dgcm import _core
from dgcm._aliases import Data, Entities, Regressors, Seed, Time, Times, Window
from dgcm._checks import checked_int, checks_keywords
from dgcm._data.lags import Columns, checked_steps
from dgcm._data.reader import Reader
from dgcm._data.sample import Hypothesis, Variable
from dgcm._methods.granger import lags_of, up_to
from dgcm._results.effect import EffectResult
from dgcm._results.stability import StabilityResult
from dgcm._testing import slopes
from dgcm._testing.settings import DEFAULT, checked_settings
from dgcm._testing.tester import Tester


@checks_keywords
def estimate_effect(
    x: Columns,
    y: Columns,
    z: Columns | None = None,
    *,
    horizons: int | Iterable[int] | None = None,
    data: Data | None = None,
    time: Times | None = None,
    entity: Entities | None = None,
    regressor: Regressors = DEFAULT.regressor,
    window: Window = DEFAULT.window,
    standardize: bool = DEFAULT.standardize,
    n_resamples: int = DEFAULT.n_resamples,
    alpha: float = DEFAULT.alpha,
    rng: Seed = DEFAULT.rng,
    n_jobs: int | None = None,
) -> EffectResult:
    """Estimates the slope of Y on X given Z and time, in units of Y for one unit of X.

    The interval allows for persistence, changing variance and breaks in the means. The result also
    holds the slope as a curve over time, with a band that covers all times together.

    Parameters
    ----------
    x, y, z
        As in `independence_test`, but X and Y are one series each.
    horizons
        Steps ahead, or an integer h for all from 0 to h. Each slope is then Y's response, that many
        steps later, to a move of X that Z and the past of X, Y and Z did not foretell.
    standardize
        Whether rows are weighted by the noise's local scale, and persistent series measured through
        their shocks. Off, the slope is that of least squares on the sieve's terms.
    alpha
        One minus the level of the intervals and of the band.
    data, time, entity, regressor, window, n_resamples, rng, n_jobs
        As in `independence_test`.

    Raises
    ------
    UntestableError
        If there are too few rows, X or Y is constant, or Z and time determine X.

    Examples
    --------
    >>> import numpy as np
    >>> x, noise = np.random.default_rng(0).standard_normal((2, 1000)).cumsum(axis=1)
    >>> low, high = estimate_effect(x, 2 * x + noise).confidence_interval
    >>> 1.8 < low < high < 2.2
    True
    """
    settings = checked_settings(
        regressor=regressor,
        window=window,
        standardize=standardize,
        n_resamples=n_resamples,
        alpha=alpha,
        rng=rng,
    )
    steps = None if horizons is None else _checked_horizons(horizons)
    reader = Reader(data, time, entity)
    hypothesis = _one_pair(reader, x, y, z)
    tester = Tester(reader.dataset(), settings, n_jobs)
    if steps is None:
        return slopes.effect(tester, hypothesis)
    return slopes.responses(tester, _given_the_past(tester, hypothesis), steps)


@checks_keywords
def stability_test(
    x: Columns,
    y: Columns,
    z: Columns | None = None,
    *,
    at: Time | None = None,
    data: Data | None = None,
    time: Times | None = None,
    entity: Entities | None = None,
    regressor: Regressors = DEFAULT.regressor,
    window: Window = DEFAULT.window,
    standardize: bool = DEFAULT.standardize,
    n_resamples: int = DEFAULT.n_resamples,
    alpha: float = DEFAULT.alpha,
    rng: Seed = DEFAULT.rng,
    n_jobs: int | None = None,
) -> StabilityResult:
    """Tests whether the slope of Y on X ever changes, and says when and by how much.

    The null is one slope at all times, of any size, while means, variances and the effect of Z
    change freely. The test looks for a break, a drift and a temporary change at once.

    Parameters
    ----------
    at
        The first time after a break that was named before looking at the data, as the data label
        it; a row number for arrays. Only that break is tested, which needs less evidence.
    x, y, z, data, time, entity, regressor, window, standardize, n_resamples, alpha, rng, n_jobs
        As in `estimate_effect`.

    Examples
    --------
    >>> import numpy as np
    >>> x, noise = np.random.default_rng(0).standard_normal((2, 1000))
    >>> result = stability_test(x, x * (np.arange(1000) >= 300) + noise)
    >>> result.reject, result.kind, bool(abs(result.change_time - 300) < 20)
    (True, 'break', True)
    """
    settings = checked_settings(
        regressor=regressor,
        window=window,
        standardize=standardize,
        n_resamples=n_resamples,
        alpha=alpha,
        rng=rng,
    )
    if isinstance(at, bool) or (isinstance(at, Iterable) and not isinstance(at, str | tuple)):
        raise TypeError(f"at must be one time, such as '2008-09-15' or a row number; got {at!r}")
    reader = Reader(data, time, entity)
    hypothesis = _one_pair(reader, x, y, z)
    return slopes.stability(Tester(reader.dataset(), settings, n_jobs), hypothesis, at)


def _one_pair(reader: Reader, x: Columns, y: Columns, z: Columns | None) -> Hypothesis:
    hypothesis = reader.hypothesis(x, y, z)
    advice = {"x": "put the others in z to hold them fixed", "y": "take them one at a time"}
    for name, side in zip(advice, hypothesis, strict=False):
        if len(side) > 1:
            raise ValueError(f"{name} must be one series, got {len(side)}; {advice[name]}")
    return hypothesis


def _checked_horizons(horizons: int | Iterable[int]) -> list[int]:
    if not isinstance(horizons, Iterable):
        horizons = range(checked_int("horizons", horizons, 0, _core.MAX_HORIZONS - 1) + 1)
    steps = sorted(checked_steps("horizons", horizons, 0))
    if len(steps) > _core.MAX_HORIZONS:
        raise ValueError(f"{len(steps):,} horizons exceed the limit of {_core.MAX_HORIZONS:,}")
    return steps


def _given_the_past(tester: Tester, hypothesis: Hypothesis) -> Hypothesis:
    """With all that came before X moved in Z."""
    (x,), (y,), z = hypothesis
    both = list(dict.fromkeys([Variable(x.column), Variable(y.column)]))
    past = tester.past(both, z, 1)
    known = lags_of([x, Variable(y.column, max(x.lag, y.lag))], up_to(past.own_lags))
    known += lags_of([Variable(v.column, max(x.lag, v.lag)) for v in z], up_to(past.control_lags))
    return hypothesis._replace(z=tuple(dict.fromkeys(z + known)))
