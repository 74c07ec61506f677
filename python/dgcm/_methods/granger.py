"""Granger non-causality."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, Unpack

import numpy as np

from dgcm import _core
from dgcm._aliases import Data, Entities, Times
from dgcm._checks import checked_int
from dgcm._data.lags import Columns, checked_steps
from dgcm._data.reader import Reader
from dgcm._data.sample import Hypothesis, Variable
from dgcm._results.granger import GrangerResult
from dgcm._testing.settings import Options, checked_settings, takes_options
from dgcm._testing.tester import Null, Summary, Tester


@takes_options
def granger_test(
    cause: Columns,
    effect: Columns,
    controls: Columns | None = None,
    *,
    lags: int | Iterable[int] | Literal["auto"] = 1,
    data: Data | None = None,
    time: Times | None = None,
    entity: Entities | None = None,
    n_jobs: int | None = None,
    **options: Unpack[Options],
) -> GrangerResult:
    """Tests whether the past of `cause` says anything about `effect`, beyond the whole past of
    `effect` and of `controls`, and beyond trends, seasons and breaks.

    Parameters
    ----------
    cause, effect, controls
        One or several series each, given as in `independence_test`.
    lags
        An integer p tests the lags 1 to p jointly, and a sequence just those. "auto" tests all up
        to 12, or a twelfth of the rows, with more weight on the shorter ones; the p-value allows
        for that search. The effect and the controls are conditioned on at every lag up to the
        longest that you name, and at as many more as help to foretell the effect.
    data, time, entity, n_jobs, **options
        As in `independence_test`.

    Examples
    --------
    >>> cause, noise = np.random.default_rng(0).standard_normal((2, 500))
    >>> granger_test(cause, 0.5 * np.roll(cause, 2) + noise, lags=3).significant_lags
    (2,)
    """
    settings = checked_settings(**options)
    named = named_lags(lags)
    reader = Reader(data, time, entity)
    causes, effects = reader.variables(cause, "cause"), reader.variables(effect, "effect")
    given = [v for v in reader.variables(controls, "controls", required=False) if v not in effects]
    dataset = reader.dataset()
    for variable in causes:
        if variable in effects + given:
            raise ValueError(
                f"{dataset.name(variable)!r} is a cause, so it cannot also be an effect "
                "or a control"
            )
    tester = Tester(dataset, settings, n_jobs)
    hypothesis, null = _with_lags(tester, causes, effects, given, named)
    return GrangerResult(**vars(tester.answer(hypothesis, null=null)))


def result_in_table(named: Sequence[int], tester: Tester, row: Hypothesis) -> GrangerResult:
    """A `row` holds a cause, an effect, and as Z that effect and the controls, all without lags."""
    hypothesis, null = _with_lags(tester, row.x, row.y, row.z[1:], named)
    return GrangerResult(**vars(tester.test(hypothesis, null)))


def summary_in_table(named: Sequence[int], tester: Tester, row: Hypothesis) -> Summary:
    return Summary.of(result_in_table(named, tester, row))


def _with_lags(
    tester: Tester,
    causes: Sequence[Variable],
    effects: Sequence[Variable],
    given: Sequence[Variable],
    named: Sequence[int],
) -> tuple[Hypothesis, Null]:
    dataset, past = tester.dataset, tester.past(effects, given, max(named or [1]))
    columns = (dataset.columns[v.column] for v in (*causes, *effects))
    rows = min(int(np.isfinite(column.values).sum()) for column in columns)
    rows //= len(dataset.clock.unit_starts()) + 1
    known = lags_of(effects, up_to(past.own_lags)) + lags_of(given, up_to(past.control_lags))
    hypothesis = Hypothesis(
        lags_of(causes, named or up_to(_core.longest_lag(rows))),
        tuple(effects),
        tuple(dict.fromkeys(known)),
    )
    return hypothesis, Null.GRANGER if named else Null.GRANGER_RANKED


def named_lags(lags: int | Iterable[int] | str) -> tuple[int, ...]:
    """Empty for "auto"."""
    if isinstance(lags, str):
        if lags != "auto":
            raise ValueError(f"lags must be 'auto', a number or a list of numbers; got {lags!r}")
        return ()
    if not isinstance(lags, Iterable):
        lags = up_to(checked_int("lags", lags, 1, _core.MAX_COLUMNS))
    named = checked_steps("lags", lags, 1)
    checked_int("lags", max(named), 1, _core.MAX_COLUMNS)
    return named


def up_to(longest: int) -> range:
    return range(1, longest + 1)


def lags_of(variables: Iterable[Variable], lags: Iterable[int]) -> tuple[Variable, ...]:
    return tuple(dict.fromkeys(Variable(v.column, v.lag + lag) for v in variables for lag in lags))
