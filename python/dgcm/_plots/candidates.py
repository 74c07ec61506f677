"""The strength of every link that a search considered, against its lag."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from dgcm._plots.style import FAINT, INK, LITERAL, canvas, sign_colour, tidy

_MOST_LABELS = 15
_SPREAD = 0.18


class Point(NamedTuple):
    """Only a link that was reported has a `label`."""

    lag: int
    strength: float
    label: str | None


def plot_candidates(points: Sequence[Point], max_lag: int, ax: Axes | None) -> Figure:
    title = (
        "The strength of each link between series\nColoured links are reported, and grey are not"
    )
    figure, (axes,) = canvas(ax, title, (min(12.0, 5.0 + max_lag), 5))
    others = [point for point in points if point.label is None]
    # Multiples of the golden ratio spread them sideways evenly, and the same way every time.
    aside = _SPREAD * (2 * (np.arange(len(others)) * 0.618034 % 1) - 1)
    lags, strengths = [point.lag for point in others], [point.strength for point in others]
    axes.scatter(lags + aside, strengths, s=7, color=FAINT, alpha=0.5, linewidths=0)
    reported = sorted((point for point in points if point.label), key=lambda p: -abs(p.strength))
    colours = [sign_colour(point.strength) for point in reported]
    axes.scatter([p.lag for p in reported], [p.strength for p in reported], s=22, color=colours)

    reach = 1.1 * max([0.1, *(abs(point.strength) for point in points)])
    named: list[Point] = []
    for point in reported:
        near = (
            o.lag == point.lag and abs(o.strength - point.strength) < 0.07 * reach for o in named
        )
        if len(named) < _MOST_LABELS and not any(near):
            named.append(point)
            axes.text(
                point.lag + 0.06, point.strength, str(point.label), size=8, va="center", **LITERAL
            )
    axes.axhline(0, color=INK, linewidth=0.6)
    tidy(axes)
    axes.set(xlabel="lag", ylabel="partial correlation")
    axes.set(xlim=(-0.4, max_lag + 0.8), ylim=(-reach, reach))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure
