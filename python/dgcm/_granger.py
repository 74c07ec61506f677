"""Granger non-causality."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Unpack

from dgcm import _engine, _procedure
from dgcm._display import names
from dgcm._input import Reader, Variable
from dgcm._input.shifts import checked_steps
from dgcm._regression.residuals import Workspace
from dgcm._result import IndependenceResult
from dgcm._settings import Options, checked_settings
from dgcm._types import checked_int


@dataclass(frozen=True, eq=False, repr=False)
class GrangerResult(IndependenceResult):
    """An `IndependenceResult` whose X is the past of the cause."""

    @property
    def lag_pvalues(self) -> dict[int, float]:
        """The p-value of each lag, adjusted to control the family-wise error over all of them."""
        return dict(sorted({pair.x_lag: pair.pvalue for pair in reversed(self.pairs)}.items()))

    @property
    def significant_lags(self) -> tuple[int, ...]:
        """The lags that carry a rejection. Those of a persistent cause show in their neighbours."""
        return tuple(lag for lag, pvalue in self.lag_pvalues.items() if pvalue <= self.alpha)

    @property
    def hypothesis(self) -> str:
        causes = names(sorted({pair.x for pair in self.pairs}))
        lags = names([str(lag) for lag in self.lag_pvalues])
        effects, given = names(self.y_names), names(self.z_names)
        return f"{causes} does not Granger-cause {effects} at lag {lags}, given {given}"


def granger_test(
    cause: Any,
    effect: Any,
    controls: Any = None,
    *,
    lags: int | Iterable[int] = 1,
    data: Any = None,
    time: Any = None,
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
    workspace = Workspace(checked_settings(**options), _engine.thread_budget(n_jobs))
    if not isinstance(lags, Iterable):
        lags = range(1, checked_int("lags", lags, 1, _engine.MAX_COLUMNS) + 1)
    tested = checked_steps("lags", lags, 1)
    every_lag = range(1, checked_int("lags", max(tested), 1, _engine.MAX_COLUMNS) + 1)

    reader = Reader(data, time)
    causes, effects = reader.variables(cause, "cause"), reader.variables(effect, "effect")
    known = dict.fromkeys(effects + reader.variables(controls, "controls", required=False))
    panel = reader.panel()
    for variable in causes:
        if variable in known:
            raise ValueError(
                f"{panel.name(variable)!r} is a cause, so it cannot also be an effect or a control"
            )
    sample = panel.sample(_past(causes, tested), effects, _past(known, every_lag))
    result = _procedure.answer(
        lambda: _procedure.run(sample, workspace), sample, workspace.settings
    )
    return GrangerResult(**vars(result))


def _past(variables: Iterable[Variable], lags: Iterable[int]) -> list[Variable]:
    return list(dict.fromkeys(Variable(v.column, v.lag + lag) for v in variables for lag in lags))
