"""Granger non-causality."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Unpack

from dgcm import _core
from dgcm._aliases import Data, Times
from dgcm._checks import checked_int
from dgcm._data.lags import Columns, checked_steps
from dgcm._data.reader import Reader
from dgcm._data.sample import Hypothesis, Variable
from dgcm._results.granger import GrangerResult
from dgcm._testing.settings import Options, checked_settings, takes_options
from dgcm._testing.tester import Tester


@takes_options
def granger_test(
    cause: Columns,
    effect: Columns,
    controls: Columns | None = None,
    *,
    lags: int | Iterable[int] = 1,
    data: Data | None = None,
    time: Times | None = None,
    n_jobs: int | None = None,
    **options: Unpack[Options],
) -> GrangerResult:
    """Tests whether the past of `cause` says anything about `effect`, beyond the past of
    `effect` and of `controls`, and beyond trends, seasons and breaks.

    Parameters
    ----------
    cause, effect, controls
        One or several series each, given as in `independence_test`.
    lags
        An integer p tests the lags 1 to p jointly; a sequence tests just those. The effect and
        the controls are conditioned on at every lag up to the longest.
    data, time, n_jobs, **options
        As in `independence_test`.

    Examples
    --------
    >>> import numpy as np
    >>> cause, noise = np.random.default_rng(0).standard_normal((2, 500))
    >>> granger_test(cause, 0.5 * np.roll(cause, 2) + noise, lags=3).significant_lags
    (2,)
    """
    settings = checked_settings(**options)
    if not isinstance(lags, Iterable):
        lags = range(1, checked_int("lags", lags, 1, _core.MAX_COLUMNS) + 1)
    tested = checked_steps("lags", lags, 1)
    every_lag = range(1, checked_int("lags", max(tested), 1, _core.MAX_COLUMNS) + 1)

    reader = Reader(data, time)
    causes, effects = reader.variables(cause, "cause"), reader.variables(effect, "effect")
    known = dict.fromkeys(effects + reader.variables(controls, "controls", required=False))
    dataset = reader.dataset()
    for variable in causes:
        if variable in known:
            raise ValueError(
                f"{dataset.name(variable)!r} is a cause, so it cannot also be an effect "
                "or a control"
            )
    hypothesis = Hypothesis(_past(causes, tested), tuple(effects), _past(known, every_lag))
    return GrangerResult(**vars(Tester(dataset, settings, n_jobs).answer(hypothesis)))


def _past(variables: Iterable[Variable], lags: Iterable[int]) -> tuple[Variable, ...]:
    return tuple(dict.fromkeys(Variable(v.column, v.lag + lag) for v in variables for lag in lags))
