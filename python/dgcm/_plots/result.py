"""One test: its evidence over time, and its residuals."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dgcm._aliases import Array, Floats, Statistic
from dgcm._plots.style import (
    BAND,
    FAINT,
    INK,
    LITERAL,
    POSITIVE,
    Panels,
    canvas,
    legend_above,
    sign_colour,
    tidy,
)

_MOST_POINTS = 4000
_MOST_LAGS = 40
_ALPHA = 0.05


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
    alpha: float
    window: int
    path: Floats
    episodes: Sequence[Span]


def plot_result(result: Evidence, pair: ResidualPair, steps: Array, ax: Panels | None) -> Figure:
    """The path ends at the last of `steps`."""
    verdict = "Rejected" if result.reject else "Not rejected"
    title = f"Null: {result.hypothesis}\n{verdict}, p = {result.pvalue:.2g}"
    figure, panels = canvas(ax, title, (9, 5.8), (2, 1), sharex=True)
    _draw_evidence(panels[0], result, steps[-len(result.path) :])
    for local in panels[1:]:
        _draw_local_correlation(
            local, pair, result.window * len(pair.times) // len(steps), result.alpha
        )
    for axes in panels:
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
    legend_above(axes)


def _draw_local_correlation(axes: Axes, pair: ResidualPair, window: int, alpha: float) -> None:
    correlation, low, high = _local_correlation(pair.values, window, alpha)
    shown = _thinned(len(correlation))
    axes.axhline(0, color=FAINT, lw=0.8)
    axes.plot(pair.times[shown], correlation[shown], color=INK, lw=1.2)
    axes.fill_between(pair.times[shown], low[shown], high[shown], **BAND)
    axes.set_ylim(-1, 1)
    axes.set_ylabel("local partial correlation")
    title = f"{' and '.join(pair.names)}, with a {100 * (1 - alpha):.6g}% interval at each time"
    axes.set_title(title, loc="left", fontsize=9, **LITERAL)


def _local_correlation(values: tuple[Floats, Floats], window: int, alpha: float) -> Floats:
    """With the ends of its band, which is even on Fisher's scale."""
    x, y = map(_unit, values)
    window = min(window, len(x) // 4)
    width = max(round(2 * len(x) ** 0.55), 2 * window)
    scales = [np.sqrt(np.maximum(_local_mean(one * one, width), 1e-12)) for one in (x, y)]
    correlation = np.clip(_local_mean(x * y, width) / (scales[0] * scales[1]), -1, 1)
    x, y = x / scales[0], y / scales[1]
    inside = np.clip(correlation, -0.999, 0.999)
    influence = (x * y - inside * (x * x + y * y) / 2) / (1 - inside**2)
    # The curve has followed some of the noise, and the more so the longer the window.
    variance = _long_run_variance(influence, window) * (1 + 1.5 * window / width)
    margin = _margin(variance, len(x), width, alpha)
    return np.array([correlation, *np.tanh(np.arctanh(inside) + np.outer([-1, 1], margin))])


def plot_residuals(pair: ResidualPair, findings: Sequence[str], ax: Panels | None) -> Figure:
    removed = ", ".join(findings) or "straight lines only"
    title = f"Residuals should show no shared trend, season or break\nRemoved: {removed}"
    figure, panels = canvas(ax, title, (9, 5.5), (2, 2), sharex="col", width_ratios=(3, 1))
    rows, both = len(pair.times), list(map(_unit, pair.values))
    shown, lags = _thinned(rows), np.arange(1, min(_MOST_LAGS, rows // 4) + 1)
    alone = len(panels) == 1
    for side, values in enumerate(both):
        series = panels[0 if alone else 2 * side]
        colour = (INK, POSITIVE)[side * alone]
        if not alone:
            series.plot(pair.times[shown], values[shown], color=FAINT, lw=0.5, alpha=0.6)
            _draw_memory(panels[2 * side + 1], values, lags)
        width = round(rows**0.5)
        mean = _local_mean(values, width)
        margin = _margin(_long_run_variance(values, width), rows, width, _ALPHA)
        label = f"local mean of {pair.names[side]}"
        series.plot(pair.times[shown], mean[shown], color=colour, lw=1.2, label=label)
        ends = (mean - margin)[shown], (mean + margin)[shown]
        series.fill_between(pair.times[shown], *ends, color=colour, alpha=0.2, lw=0)
        tidy(series, pair.times)
        legend_above(series)
    return figure


def _draw_memory(axes: Axes, values: Floats, lags: Array) -> None:
    axes.bar(lags, [np.mean(values[lag:] * values[:-lag]) for lag in lags], color=INK)
    axes.axhspan(*(np.array([-2, 2]) / np.sqrt(len(values))), **BAND)
    axes.set_title("autocorrelation by lag", loc="left", fontsize=9)
    tidy(axes)


def _long_run_variance(values: Floats, window: int) -> float:
    sums = np.append(0, np.cumsum(values - values.mean()))
    return float(np.mean((sums[window:] - sums[:-window]) ** 2) / window)


def _margin(variance: float, rows: int, width: int, alpha: float) -> Floats:
    """Of `_local_mean`, whose squared weights add up to 2/3 over `width`, or more at the ends."""
    from_end = np.minimum(np.arange(rows), np.arange(rows)[::-1])
    weights = np.interp(from_end, [0, width / 2, width], [1.2, 0.8, 2 / 3]) / width
    return np.asarray(-NormalDist().inv_cdf(alpha / 2) * np.sqrt(variance * weights))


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
