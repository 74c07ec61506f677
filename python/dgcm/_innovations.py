"""Single series with their regression taken out, laid back on the panel's rows."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from dgcm import _procedure
from dgcm._batch import Hypothesis, Runner, Untestable
from dgcm._input import Sample, Variable
from dgcm._regression.hints import Hinted
from dgcm._regression.residuals import Workspace
from dgcm._types import Array, Floats


def innovations(
    runner: Runner, given: Mapping[int, Sequence[Variable]], label: str
) -> dict[int, Floats | Untestable]:
    """Each column's standardised sieve residual on its `given` and time; NaN where it has none."""
    settings = dataclasses.replace(runner.settings, standardize=True, regressors=_sieves(runner))
    jobs = [Hypothesis((Variable(column),), (), tuple(z)) for column, z in given.items()]
    found: dict[int, Floats | Untestable] = {}
    for column, outcome in zip(
        given, runner._replace(settings=settings).map(_residual, jobs, label), strict=True
    ):
        if isinstance(outcome, Untestable):
            found[column] = outcome
        else:
            found[column] = series = np.full(len(runner.panel.clock.ticks), np.nan)
            series[outcome[0]] = outcome[1]
    return found


def _sieves(runner: Runner) -> tuple[object, object]:
    first, second = (one if isinstance(one, Hinted) else None for one in runner.settings.regressors)
    return first, second


def _residual(sample: Sample, workspace: Workspace) -> tuple[Array | slice, Floats]:
    return sample.rows, _procedure.regress(sample, workspace).x[0]
