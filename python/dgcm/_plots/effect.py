"""A slope over time, and over horizons."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from dgcm._aliases import Array, Floats
from dgcm._plots.style import BAND, FAINT, INK, LITERAL, POSITIVE, canvas, legend_above, tidy

# The view reaches at most this many usual half-widths of the band beyond the slopes.
_FURTHEST = 6


class Band(NamedTuple):
    """A slope at some times, with the band's level and the slope's units in words."""

    times: Array
    slope: Floats
    low: Floats
    high: Floats
    overall: float
    level: str
    units: str


class Level(NamedTuple):
    """One slope for a stretch of time."""

    start: Any
    end: Any
    slope: float


class Date(NamedTuple):
    """A change, and the ends of its interval."""

    time: Any
    low: Any
    high: Any


def plot_curve(
    title: str, band: Band, levels: Sequence[Level], dates: Sequence[Date], ax: Axes | None
) -> Figure:
    """Without `levels`, it shows the overall slope."""
    figure, (axes,) = canvas(ax, title, (9, 4.2))
    levels = levels or [Level(band.times[0], band.times[-1], band.overall)]
    axes.plot(band.times, band.slope, color=INK, lw=1.5, label="local slope")
    label = f"{band.level} band, for all times"
    axes.fill_between(band.times, band.low, band.high, label=label, **BAND)
    for nth, (start, end, slope) in enumerate(levels):
        name = None if nth else "slope of each regime" if dates else "overall slope"
        axes.plot([start, end], [slope, slope], color=POSITIVE, ls="--", lw=1.3, label=name)
    for nth, (time, low, high) in enumerate(dates):
        name = None if nth or low == high else f"{band.level} interval of the date"
        axes.axvspan(low, high, color=POSITIVE, alpha=0.12, lw=0, label=name)
        axes.axvline(time, color=POSITIVE, lw=0.8)
    _keep_in_view(axes, band, [level.slope for level in levels])
    axes.axhline(0, color=FAINT, lw=0.8, zorder=0)
    axes.set_ylabel(band.units, **LITERAL)
    tidy(axes, band.times)
    legend_above(axes)
    return figure


def _keep_in_view(axes: Axes, band: Band, levels: Sequence[float]) -> None:
    """Where X hardly moves, the band is so wide that it would flatten all the rest."""
    widths = band.high - band.low
    usual = np.median(widths)
    known = np.append(band.slope[widths <= 2 * usual], levels)
    low = max(min(band.low.min(), *levels), known.min() - _FURTHEST * usual / 2)
    high = min(max(band.high.max(), *levels), known.max() + _FURTHEST * usual / 2)
    margin = max(0.05 * (high - low), 1e-3 * abs(high)) or 1
    axes.set_ylim(low - margin, high + margin)


def plot_responses(
    title: str,
    responses: Sequence[tuple[int, float, float, float]],
    labels: tuple[str, str],
    level: str,
    ax: Axes | None,
) -> Figure:
    """Each response is a horizon, a slope and the ends of its interval."""
    figure, (axes,) = canvas(ax, title, (7.5, 4.2))
    horizons, slopes, lows, highs = np.array(responses).T
    label = f"{level} interval at each horizon"
    # A line would claim to know the horizons that were skipped.
    unbroken = bool(np.all(np.diff(horizons) == 1))
    axes.plot(horizons, slopes, "o-" if unbroken else "o", color=INK, ms=4, label="response")
    if unbroken:
        axes.fill_between(horizons, lows, highs, label=label, **BAND)
    else:
        axes.vlines(horizons, lows, highs, color=FAINT, lw=2, label=label, zorder=1)
    axes.axhline(0, color=FAINT, lw=0.8, zorder=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.set_xlabel(labels[0])
    axes.set_ylabel(labels[1], **LITERAL)
    tidy(axes)
    axes.margins(x=0.02)
    legend_above(axes)
    return figure
