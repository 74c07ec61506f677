"""The core's outcome in the user's terms: names, lags and times."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from dgcm import _core
from dgcm._aliases import Floats, Ints
from dgcm._data.sample import Sample, side_by_side
from dgcm._regression.regressions import Residuals
from dgcm._results.independence import Episode, IndependenceResult, Pair, Unit
from dgcm._testing.decisive import decisive_rows
from dgcm._testing.products import Product, Products
from dgcm._testing.settings import Settings


def describe(
    sample: Sample,
    settings: Settings,
    residuals: Residuals,
    products: Products,
    outcome: _core.Outcome,
) -> IndependenceResult:
    pairs = [
        Pair(
            **_about_pair(sample, products.meaning(pair.x, pair.y)),
            statistic=pair.statistic,
            pvalue=pair.pvalue,
            correlation=pair.correlation,
            confidence_interval=pair.confidence_interval,
            from_shocks=pair.from_shocks,
        )
        for pair in outcome.pairs
    ]
    times = sample.clock.distinct().times
    episodes = tuple(
        Episode(
            start=times[episode.start],
            end=times[episode.stop - 1],
            sign=1 if episode.positive else -1,
            pair=pairs[episode.pair],
            statistic=episode.statistic,
            pvalue=episode.pvalue,
        )
        for episode in outcome.episodes
    )
    # A weighted product is tested from both sides; the stronger speaks for the two.
    strongest: dict[object, Pair] = {}
    for pair in sorted(pairs, key=lambda pair: -pair.statistic):
        strongest.setdefault((pair.columns, pair.kind), pair)
    leader = max(outcome.pairs, key=lambda pair: pair.statistic)
    factors = products.x[leader.x], products.y[leader.y]
    units, shown = _units(sample, outcome.units), _by_name(sample)
    return IndependenceResult(
        **_about_test(sample, settings),
        statistic=outcome.statistic,
        pvalue=outcome.pvalue,
        critical_value=outcome.critical_value,
        reject=outcome.reject,
        window=outcome.window,
        findings=residuals.findings,
        pairs=tuple(strongest.values()),
        episodes=episodes,
        x_residuals=_matrix(residuals.x, len(sample.x), sample.n_obs)[shown],
        y_residuals=_matrix(residuals.y, len(sample.y), sample.n_obs)[shown],
        path=outcome.path,
        null_distribution=outcome.null_distribution,
        note="; ".join(map(str, residuals.skipped)) or None,
        shocks=np.column_stack([f.shocks[shown] for f in factors]) if leader.from_shocks else None,
        decisive_times=()
        if units
        else tuple(times[decisive_rows(products, outcome, settings.alpha)]),
        units=units,
        mixed_link=outcome.mixed_link,
    )


def _units(sample: Sample, table: Floats) -> tuple[Unit, ...]:
    if not (panel := sample.clock.panel) or not len(table):
        return ()
    starts = [0, *sample.clock.unit_starts()]
    codes, counts = panel.unit[starts], np.diff(starts, append=sample.n_obs)
    rows = zip(panel.names[codes].tolist(), counts.tolist(), table.tolist(), strict=True)
    units = (Unit(name, count, r, (low, high), p) for name, count, (r, low, high, p) in rows)
    return tuple(sorted(units, key=lambda unit: (unit.pvalue, -abs(unit.correlation))))


def _by_name(sample: Sample) -> Ints | slice:
    """The rows as results show them: a panel's units in the order of their names."""
    return np.argsort(panel.unit, kind="stable") if (panel := sample.clock.panel) else slice(None)


def _matrix(residuals: dict[int, _core.Residual], width: int, rows: int) -> Floats:
    """With zeros for the columns that have no noise."""
    columns = [residuals[i].values if i in residuals else np.zeros(rows) for i in range(width)]
    return side_by_side(columns, rows)


def describe_no_noise(sample: Sample, settings: Settings, note: str) -> IndependenceResult:
    pairs = tuple(
        Pair(
            **_about_pair(sample, Product(i, j)),
            statistic=0.0,
            pvalue=1.0,
            correlation=0.0,
            confidence_interval=(-1.0, 1.0),
        )
        for i, j in itertools.product(range(len(sample.x)), range(len(sample.y)))
    )
    return IndependenceResult(
        **_about_test(sample, settings),
        statistic=0.0,
        pvalue=1.0,
        critical_value=0.0,
        reject=False,
        window=1,
        findings=(),
        pairs=pairs,
        episodes=(),
        x_residuals=np.zeros((sample.n_obs, len(sample.x))),
        y_residuals=np.zeros((sample.n_obs, len(sample.y))),
        path=np.zeros(sample.n_obs),
        null_distribution=np.zeros(settings.n_resamples),
        note=note,
    )


def _about_test(sample: Sample, settings: Settings) -> dict[str, Any]:
    panel, shown = sample.clock.panel, _by_name(sample)
    return {
        "entities": panel and panel.names[panel.unit[shown]],
        "alpha": settings.alpha,
        "method": settings.statistic,
        "n_obs": sample.n_obs,
        "n_dropped": sample.n_dropped,
        "x_names": tuple(series.name for series in sample.x),
        "y_names": tuple(series.name for series in sample.y),
        "z_names": sample.given,
        "times": sample.clock.times[shown].copy(),
        "lag_units": tuple(sample.lag_units.items()),
    }


def _about_pair(sample: Sample, product: Product) -> dict[str, Any]:
    x, y = sample.x[product.x], sample.y[product.y]
    return {
        "x": x.column_name,
        "y": y.column_name,
        "x_lag": x.variable.lag,
        "y_lag": y.variable.lag,
        "kind": product.kind,
        "columns": (product.x, product.y),
    }
