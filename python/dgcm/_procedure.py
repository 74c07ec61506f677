"""One sample through the ten steps."""

from __future__ import annotations

import dataclasses
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from dgcm import _engine
from dgcm._features import Products, linear_products, nonlinear_products
from dgcm._input import Sample
from dgcm._input.panel import Series, check_distinct
from dgcm._regression.residuals import Residuals, Workspace
from dgcm._result import Episode, IndependenceResult, Pair
from dgcm._settings import Settings
from dgcm._types import NoNoiseError, NoNoiseWarning, UntestableError


def regress(sample: Sample, workspace: Workspace) -> Residuals:
    """Steps 1 and 2."""
    sample.require_rows(workspace.rows_needed(sample))
    check_distinct(sample)
    return workspace.residuals(sample)


def run(sample: Sample, workspace: Workspace) -> IndependenceResult:
    residuals = regress(sample, workspace)
    if workspace.settings.features == "nonlinear":
        products = nonlinear_products(residuals, sample, workspace)
    else:
        products = linear_products(residuals)
    return conclude(sample, residuals, products, workspace.settings, workspace.threads)


def answer(
    test: Callable[[], IndependenceResult], sample: Sample, settings: Settings
) -> IndependenceResult:
    """The result of `test`, for a caller who asked this one question.

    A side without noise is independent of everything given Z. That is an answer, so a window in
    which a rare event never happened does not stop a pipeline.
    """
    try:
        return test()
    except NoNoiseError as error:
        if not any(_has_no_noise(side, error) for side in (sample.x, sample.y)):
            raise
        warnings.warn(str(error), NoNoiseWarning, stacklevel=3)
        zeros = np.zeros(sample.n_obs)
        products = linear_products(Residuals([zeros] * len(sample.x), [zeros] * len(sample.y)))
        outcome = {
            "statistic": 0.0,
            "pvalue": 1.0,
            "critical_value": 0.0,
            "window": 1,
            "pairs": [(0.0, 1.0, 0.0, -1.0, 1.0)] * len(products.pairs),
            "episodes": [],
            "path": zeros,
            "null_distribution": np.zeros(settings.n_resamples),
        }
        result = _describe(outcome, sample, products.residuals, products, settings)
        return dataclasses.replace(result, note=str(error))


def _has_no_noise(side: list[Series], error: NoNoiseError) -> bool:
    blamed = [series.variable == error.variable for series in side]
    constant = [series.values.min() == series.values.max() for series in side]
    return all(blamed) or all(constant)


def run_core(products: Products, settings: Settings, threads: int) -> dict[str, Any]:
    """Steps 3 to 10, as the core returns them."""
    tested = products.residuals
    rows = len(tested.x[0])
    x, y = _engine.matrix(tested.x, rows), _engine.matrix(tested.y, rows)
    try:
        return _engine.run_test(x, y, products.pairs, tested.absorbed, settings, threads)
    except ValueError as error:
        # The options were checked before, so what is left depends on this sample.
        raise UntestableError(str(error)) from None


def conclude(
    sample: Sample, residuals: Residuals, products: Products, settings: Settings, threads: int
) -> IndependenceResult:
    return _describe(run_core(products, settings, threads), sample, residuals, products, settings)


def _describe(
    outcome: dict[str, Any],
    sample: Sample,
    residuals: Residuals,
    products: Products,
    settings: Settings,
) -> IndependenceResult:
    pairs = []
    for (i, j, kind), numbers in zip(products.meanings, outcome["pairs"], strict=True):
        x, y, (statistic, pvalue, correlation, low, high) = sample.x[i], sample.y[j], numbers
        names = x.column_name, y.column_name, x.variable.lag, y.variable.lag
        pairs.append(Pair(*names, kind, statistic, pvalue, correlation, (low, high), (i, j)))
    times = sample.clock.labels.copy()
    episodes = tuple(
        Episode(
            times[start], times[stop - 1], 1 if positive else -1, pairs[pair], statistic, pvalue
        )
        for start, stop, pair, positive, statistic, pvalue in outcome["episodes"]
    )
    # A weighted product is tested from both sides; the stronger speaks for the two.
    strongest: dict[object, Pair] = {}
    for pair in sorted(pairs, key=lambda pair: -pair.statistic):
        strongest.setdefault((pair.columns, pair.kind), pair)
    return IndependenceResult(
        statistic=outcome["statistic"],
        pvalue=outcome["pvalue"],
        critical_value=outcome["critical_value"],
        reject=outcome["pvalue"] <= settings.alpha,
        alpha=settings.alpha,
        method=settings.statistic,
        window=outcome["window"],
        n_obs=sample.n_obs,
        n_dropped=sample.n_dropped,
        x_names=tuple(series.name for series in sample.x),
        y_names=tuple(series.name for series in sample.y),
        z_names=sample.given,
        findings=residuals.findings,
        pairs=tuple(strongest.values()),
        episodes=episodes,
        times=times,
        x_residuals=_engine.matrix(residuals.x, sample.n_obs),
        y_residuals=_engine.matrix(residuals.y, sample.n_obs),
        path=outcome["path"],
        null_distribution=outcome["null_distribution"],
    )
