"""The residuals of X and Y, from whichever regressors were asked for."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dgcm import _engine
from dgcm._input import Sample, Variable
from dgcm._input.panel import Series, constant_error
from dgcm._input.stamps import show
from dgcm._regression.findings import describe
from dgcm._regression.hints import Hinted, break_ticks, checked_periods, listed
from dgcm._settings import Settings
from dgcm._types import Floats, NoNoiseError

# Values that a workspace may hold on to: about 100 MB with their weights.
_CACHED_VALUES = 6_000_000
# A learner's residual this far below the spread of its target is rounding noise.
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Residuals:
    """`absorbed` is the number of fitted terms, and the leverage of each neighbouring row."""

    x: list[Floats]
    y: list[Floats]
    absorbed: tuple[int, Sequence[float]] = (0, ())
    findings: tuple[str, ...] = ()
    selections: Sequence[_engine.Selection] = ()

    def unscaled(self) -> list[Floats]:
        """The columns of X and then Y, with their local scales put back."""
        columns = self.x + self.y
        if len(self.selections) != len(columns):
            return columns
        weights = (selection.weights() for selection in self.selections)
        return [c if w is None else c / w for c, w in zip(columns, weights, strict=True)]


class Workspace:
    """Regresses samples of one panel, sharing designs and term searches between them."""

    def __init__(self, settings: Settings, threads: int) -> None:
        self.settings, self.threads = settings, threads
        self._hinted = [one for one in settings.regressors if isinstance(one, Hinted)]
        self._designs: dict[Hashable, _engine.Design] = {}
        self._selections: dict[Hashable, _engine.Selection | None] = {}
        self._learnt: dict[Hashable, Floats] = {}
        self._held = 0

    def rows_needed(self, sample: Sample) -> int:
        hints = [2 * len(listed(one.periods)) + len(listed(one.breaks)) for one in self._hinted]
        return _engine.rows_needed(len(sample.z) + max(hints, default=0))

    def design(self, sample: Sample, standardize: bool) -> _engine.Design:
        periods = [period for one in self._hinted for period in checked_periods(one.periods)]
        breaks = [tick for one in self._hinted for tick in break_ticks(one.breaks, sample.clock)]
        return _engine.Design(sample.z_matrix(), sample.clock.ticks, periods, breaks, standardize)

    def residuals(self, sample: Sample) -> Residuals:
        """A learner's residuals also go through the sieve when they are standardised: dividing
        by a local scale is safe only after a fit that is weighted by it."""
        self._make_room()
        tested = [*sample.x, *sample.y]
        sides = [0] * len(sample.x) + [1] * len(sample.y)
        learners = [self._learner(side) for side in sides]
        columns = [self._learn(one, sample, s) for one, s in zip(learners, tested, strict=True)]
        sieved = [i for i, one in enumerate(learners) if one is None or self.settings.standardize]
        split = len(sample.x)
        if not sieved:
            return Residuals(columns[:split], columns[split:])

        keyed = {(tested[i].variable, id(learners[i])): columns[i] for i in sieved}
        design, found = self._select(sample, keyed)
        for i, selection in zip(sieved, found, strict=True):
            if selection is None:
                raise (
                    constant_error(tested[i])
                    if learners[i] is None
                    else _determined(tested[i], sample)
                )
        selections = [selection for selection in found if selection]
        residuals, absorbed, findings = design.residuals(selections, self.threads)
        for i, residual in zip(sieved, residuals, strict=True):
            if residual is None:
                raise _determined(tested[i], sample)
            columns[i] = residual
        words = describe(findings, [z.name for z in sample.z], lambda t: _show_tick(sample, t))
        return Residuals(columns[:split], columns[split:], absorbed, words, selections)

    def _learner(self, side: int) -> Any:
        regressor = self.settings.regressors[side]
        return None if isinstance(regressor, Hinted) else regressor

    def _make_room(self) -> None:
        if self._held > _CACHED_VALUES:
            self._designs, self._selections, self._learnt, self._held = {}, {}, {}, 0

    def _learn(self, learner: Any, sample: Sample, series: Series) -> Floats:
        if learner is None:
            return series.values
        key = sample.design_key(), series.variable, id(learner)
        if key not in self._learnt:
            from dgcm._regression.learners import learner_residual

            residual = learner_residual(learner, sample, series, self.settings.seed, self.threads)
            if np.ptp(residual) <= _ROUNDING * np.ptp(series.values):
                raise _determined(series, sample)
            self._learnt[key] = residual
            self._held += sample.n_obs
        return self._learnt[key]

    def _select(
        self, sample: Sample, columns: dict[tuple[Variable, int], Floats]
    ) -> tuple[_engine.Design, list[_engine.Selection | None]]:
        design_key = sample.design_key()
        if design_key not in self._designs:
            self._designs[design_key] = self.design(sample, self.settings.standardize)
            self._held += sample.n_obs * (len(sample.z) + 2)
        design = self._designs[design_key]
        keyed = {(design_key, key, len(columns)): values for key, values in columns.items()}
        new = [key for key in keyed if key not in self._selections]
        if new:
            selections = design.select([keyed[key] for key in new], len(columns), self.threads)
            self._selections.update(zip(new, selections, strict=True))
            self._held += sample.n_obs * len(new)
        return design, [self._selections[key] for key in keyed]


def _determined(series: Series, sample: Sample) -> NoNoiseError:
    return NoNoiseError(
        f"{series.name!r} is determined exactly by {'z and ' * bool(sample.z)}time, up to "
        "rounding, so it has no noise left to test",
        series.variable,
    )


def _show_tick(sample: Sample, tick: float) -> str:
    row = min(int(np.searchsorted(sample.clock.ticks, tick - 1e-6)), sample.n_obs - 1)
    return "row " * (not sample.clock.stamped) + show(sample.clock.labels[row])
