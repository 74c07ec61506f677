"""A dependence graph, with its series on a circle."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from dgcm._plots.style import INK, LITERAL, canvas, sign_colour

_BEND = 0.15


class Edge(NamedTuple):
    source: Hashable
    target: Hashable
    lag: int
    directed: bool
    strength: float


def plot_graph(series: Sequence[Hashable], every_edge: Iterable[Edge], ax: Axes | None) -> Figure:
    size = min(12.0, 5.5 + 0.15 * len(series))
    title = "Links and their lags\nRed is positive, blue negative, and dashed same-time"
    figure, (axes,) = canvas(ax, title, (size, size))
    # Points are complex numbers, so that multiplying by 1j turns a right angle.
    turns = 0.25 - np.arange(len(series)) / len(series)
    places = dict(zip(series, np.exp(2j * np.pi * turns).tolist(), strict=True))
    edges: dict[tuple[Hashable, Hashable, bool], list[Edge]] = {}
    for link in every_edge:
        if link.source != link.target:
            edges.setdefault((link.source, link.target, link.directed), []).append(link)
    for (source, target, directed), links in edges.items():
        start, end = places[source], places[target]
        strength = max((link.strength for link in links), key=abs)
        arrow = FancyArrowPatch(
            (start.real, start.imag),
            (end.real, end.imag),
            arrowstyle="-|>" if directed else "-",
            connectionstyle=f"arc3,rad={_BEND * directed}",
            color=sign_colour(strength),
            linewidth=0.6 + 4 * abs(strength),
            linestyle="-" if directed else "--",
            mutation_scale=16,
            shrinkA=7,
            shrinkB=7,
        )
        axes.add_patch(arrow)
        if directed:
            middle = (start + end) / 2 - 0.5j * _BEND * (end - start)
            lags = ",".join(str(link.lag) for link in links)
            backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            axes.text(
                middle.real, middle.imag, lags, ha="center", va="center", fontsize=9, bbox=backing
            )
    for name, place in places.items():
        axes.plot(place.real, place.imag, "o", color=INK, markersize=8)
        side = "center" if abs(place.real) < 0.1 else "left" if place.real > 0 else "right"
        axes.text(1.09 * place.real, 1.09 * place.imag, str(name), ha=side, va="center", **LITERAL)
    axes.set(xlim=(-1.4, 1.4), ylim=(-1.2, 1.2), aspect="equal")
    axes.set_axis_off()
    return figure
