"""A panel: the link in each unit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dgcm._plots.style import FAINT, INK, LITERAL, canvas, sign_colour, tidy

_MOST_NAMED = 40


class Estimate(NamedTuple):
    """One unit's correlation and interval, and whether it shows a link by itself."""

    correlation: float
    low: float
    high: float
    name: str
    clear: bool


def plot_units(title: str, estimates: Sequence[Estimate], pooled: float, ax: Axes | None) -> Figure:
    correlations, lows, highs, names, clear = zip(*sorted(estimates), strict=True)
    rows, named = np.arange(len(names)), len(names) <= _MOST_NAMED
    figure, (axes,) = canvas(ax, title, (7, 1.8 + 0.2 * len(names) if named else 6))
    colours = [sign_colour(r) if own else FAINT for r, own in zip(correlations, clear, strict=True)]
    axes.hlines(rows, lows, highs, colors=colours, lw=1.2, alpha=1 if named else 0.25)
    axes.scatter(correlations, rows, c=colours, s=22 if named else 4, zorder=3)
    axes.axvline(0, color=FAINT, lw=0.8)
    axes.axvline(pooled, color=INK, ls="--", lw=1)
    if named:
        axes.set_yticks(rows, names, **LITERAL)
    else:
        axes.set_ylabel("units, in order of their correlation")
    axes.set_xlabel("partial correlation (dashed: all units; coloured: significant alone)")
    tidy(axes)
    axes.set_xlim(-1, 1)
    return figure
