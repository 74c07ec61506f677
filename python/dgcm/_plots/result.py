"""One test: its evidence over time, and its residuals."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dgcm._input.shifts import shifted_name
from dgcm._plots.style import FAINT, INK, LITERAL, POSITIVE, new_figure, sign_colour, tidy
from dgcm._types import Floats

if TYPE_CHECKING:
    from dgcm._result import IndependenceResult

_MOST_POINTS = 4000
_MOST_LAGS = 40


def plot_result(result: IndependenceResult) -> Figure:
    verdict = "Rejected" if result.reject else "Not rejected"
    figure = new_figure(f"Null: {result.hypothesis}\n{verdict}, p = {result.pvalue:.2g}", 9, 5.5)
    evidence, local = figure.subplots(2, 1, sharex=True)
    _draw_evidence(evidence, result)
    _draw_local_correlation(local, result)
    for axes in (evidence, local):
        for episode in result.episodes:
            axes.axvspan(
                episode.start, episode.end, color=sign_colour(episode.sign), alpha=0.15, lw=0
            )
        tidy(axes, result.times)
    return figure


def _draw_evidence(axes: Axes, result: IndependenceResult) -> None:
    shown = _thinned(len(result.path))
    times = result.times[-len(result.path) :]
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


def _draw_local_correlation(axes: Axes, result: IndependenceResult) -> None:
    x, y = _strongest_residuals(result)
    width = max(round(2 * len(x) ** 0.55), 2 * result.window)
    spread = np.sqrt(_local_mean(x * x, width) * _local_mean(y * y, width))
    correlation = np.clip(_local_mean(x * y, width) / np.maximum(spread, 1e-12), -1, 1)
    shown = _thinned(len(x))
    axes.axhline(0, color=FAINT, lw=0.8)
    axes.plot(result.times[shown], correlation[shown], color=INK, lw=1.2)
    axes.set_ylim(-1, 1)
    axes.set_ylabel("local partial correlation")
    axes.set_title(" and ".join(_strongest_names(result)), loc="left", fontsize=9, **LITERAL)


def plot_residuals(result: IndependenceResult) -> Figure:
    removed = ", ".join(result.findings) or "straight lines only"
    figure = new_figure(
        f"Residuals should show no shared trend, season or break\nRemoved: {removed}", 9, 5.5
    )
    grid = figure.subplots(2, 2, sharex="col", width_ratios=(3, 1))
    shown, lags = _thinned(result.n_obs), np.arange(1, min(_MOST_LAGS, result.n_obs // 4) + 1)
    for (series, memory), name, values in zip(
        grid, _strongest_names(result), _strongest_residuals(result), strict=True
    ):
        series.plot(result.times[shown], values[shown], color=FAINT, lw=0.5)
        local_mean = _local_mean(values, round(len(values) ** 0.5))
        series.plot(result.times[shown], local_mean[shown], color=INK, lw=1.2)
        series.set_title(f"{name}, with its local mean", loc="left", fontsize=9, **LITERAL)
        memory.bar(lags, [np.mean(values[lag:] * values[:-lag]) for lag in lags], color=INK)
        memory.axhspan(*(np.array([-2, 2]) / np.sqrt(len(values))), color=FAINT, alpha=0.25, lw=0)
        memory.set_title("autocorrelation by lag", loc="left", fontsize=9)
        tidy(series, result.times)
        tidy(memory)
    return figure


def _strongest_names(result: IndependenceResult) -> tuple[str, str]:
    pair = result.pairs[0]
    return shifted_name(pair.x, pair.x_lag), shifted_name(pair.y, pair.y_lag)


def _strongest_residuals(result: IndependenceResult) -> list[Floats]:
    i, j = result.pairs[0].columns
    if result.note:
        return [result.x_residuals[:, i], result.y_residuals[:, j]]
    scaled = [
        values / np.abs(values).max()
        for values in (result.x_residuals[:, i], result.y_residuals[:, j])
    ]
    return [values / np.sqrt(np.mean(values**2)) for values in scaled]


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
