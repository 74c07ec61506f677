"""One test: its evidence over time, and its residuals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dgcm._aliases import Array, Floats, Statistic
from dgcm._plots.style import FAINT, INK, LITERAL, POSITIVE, new_figure, sign_colour, tidy

_MOST_POINTS = 4000
_MOST_LAGS = 40


class ResidualPair(NamedTuple):
    """One residual of X and one of Y."""

    times: Array
    names: tuple[str, str]
    values: tuple[Floats, Floats]


class Span(NamedTuple):
    """An episode."""

    start: Any
    end: Any
    sign: int
    statistic: float


class Evidence(NamedTuple):
    """The fields of a result that `plot_result` draws."""

    hypothesis: str
    method: Statistic
    statistic: float
    pvalue: float
    critical_value: float
    reject: bool
    window: int
    path: Floats
    episodes: Sequence[Span]


def plot_result(result: Evidence, pair: ResidualPair, steps: Array) -> Figure:
    """The path ends at the last of `steps`."""
    verdict = "Rejected" if result.reject else "Not rejected"
    figure = new_figure(f"Null: {result.hypothesis}\n{verdict}, p = {result.pvalue:.2g}", 9, 5.5)
    evidence, local = figure.subplots(2, 1, sharex=True)
    _draw_evidence(evidence, result, steps[-len(result.path) :])
    _draw_local_correlation(local, pair, result.window)
    for axes in (evidence, local):
        for episode in result.episodes:
            axes.axvspan(
                episode.start, episode.end, color=sign_colour(episode.sign), alpha=0.15, lw=0
            )
        tidy(axes, pair.times)
    return figure


def _draw_evidence(axes: Axes, result: Evidence, times: Array) -> None:
    shown = _thinned(len(result.path))
    colour = INK if result.method == "cusum" else FAINT
    axes.plot(
        times[shown], result.path[shown], color=colour, lw=1.2, label="size of the partial sum"
    )
    axes.axhline(result.critical_value, color=POSITIVE, ls="--", lw=1, label="critical value")
    if result.method == "sum":
        axes.plot(times[-1], result.statistic, "o", color=INK, label="statistic", clip_on=False)
    for index, episode in enumerate(result.episodes):
        label = None if index else "statistic of each episode"
        axes.plot(
            [episode.start, episode.end], [episode.statistic] * 2, color=INK, lw=2.5, label=label
        )
    if not (result.reject or result.method == "cusum"):
        axes.axhline(
            result.statistic,
            color=INK,
            lw=1,
            label="statistic" if result.method == "scan" else None,
        )
    axes.set_ylim(bottom=0)
    axes.set_ylabel("evidence")
    axes.legend(frameon=False, fontsize=9)


def _draw_local_correlation(axes: Axes, pair: ResidualPair, window: int) -> None:
    x, y = map(_unit, pair.values)
    width = max(round(2 * len(x) ** 0.55), 2 * window)
    spread = np.sqrt(_local_mean(x * x, width) * _local_mean(y * y, width))
    correlation = np.clip(_local_mean(x * y, width) / np.maximum(spread, 1e-12), -1, 1)
    shown = _thinned(len(x))
    axes.axhline(0, color=FAINT, lw=0.8)
    axes.plot(pair.times[shown], correlation[shown], color=INK, lw=1.2)
    axes.set_ylim(-1, 1)
    axes.set_ylabel("local partial correlation")
    axes.set_title(" and ".join(pair.names), loc="left", fontsize=9, **LITERAL)


def plot_residuals(pair: ResidualPair, findings: Sequence[str]) -> Figure:
    removed = ", ".join(findings) or "straight lines only"
    figure = new_figure(
        f"Residuals should show no shared trend, season or break\nRemoved: {removed}", 9, 5.5
    )
    grid = figure.subplots(2, 2, sharex="col", width_ratios=(3, 1))
    rows = len(pair.times)
    shown, lags = _thinned(rows), np.arange(1, min(_MOST_LAGS, rows // 4) + 1)
    for (series, memory), name, values in zip(
        grid, pair.names, map(_unit, pair.values), strict=True
    ):
        series.plot(pair.times[shown], values[shown], color=FAINT, lw=0.5)
        local_mean = _local_mean(values, round(len(values) ** 0.5))
        series.plot(pair.times[shown], local_mean[shown], color=INK, lw=1.2)
        series.set_title(f"{name}, with its local mean", loc="left", fontsize=9, **LITERAL)
        memory.bar(lags, [np.mean(values[lag:] * values[:-lag]) for lag in lags], color=INK)
        memory.axhspan(*(np.array([-2, 2]) / np.sqrt(len(values))), color=FAINT, alpha=0.25, lw=0)
        memory.set_title("autocorrelation by lag", loc="left", fontsize=9)
        tidy(series, pair.times)
        tidy(memory)
    return figure


def _unit(values: Floats) -> Floats:
    """With a mean square of 1, unless there was no noise at all."""
    if not values.any():
        return values
    scaled = values / np.abs(values).max()
    return np.asarray(scaled / np.sqrt(np.mean(scaled**2)))


def _local_mean(values: Floats, width: int) -> Floats:
    """A triangular moving average, as two flat ones."""
    rows = np.arange(len(values))
    start, stop = np.maximum(rows - width // 2, 0), np.minimum(rows + width // 2 + 1, len(values))
    for _ in range(2):
        sums = np.concatenate([[0], np.cumsum(values)])
        values = (sums[stop] - sums[start]) / (stop - start)
    return values


def _thinned(rows: int) -> slice:
    step = -(-rows // _MOST_POINTS)
    return slice((rows - 1) % step, None, step)
