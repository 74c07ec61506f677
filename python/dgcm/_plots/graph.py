"""A dependence graph, with its series on a circle."""

from __future__ import annotations

import cmath
import math
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch, Polygon
from matplotlib.path import Path

from dgcm._plots.style import INK, LITERAL, canvas, sign_colour

# How far the two links between a pair bow apart, as a share of their length.
_BOW = 0.09
# The length of an arrowhead, in radii of the circle times inches of the figure; and the room around
# it, in radii.
_HEAD, _ROOM = 0.55, 0.085
# Where along its link a head may lie, best first. At the very end, all those into a series would
# cover each other.
_HEAD_PLACES = 0.72, 0.62, 0.8, 0.52, 0.42, 0.32
_LABEL_PLACES = 0.4, 0.3, 0.5, 0.22, 0.6, 0.15
# With more series, their names point outwards.
_MOST_UPRIGHT = 12


class Edge(NamedTuple):
    source: Hashable
    target: Hashable
    lag: int
    directed: bool
    strength: float


class _Curve(NamedTuple):
    """Points are complex numbers, so that multiplying by 1j turns a right angle."""

    start: complex
    control: complex
    end: complex

    def at(self, t: float) -> complex:
        return (1 - t) ** 2 * self.start + 2 * t * (1 - t) * self.control + t**2 * self.end

    def heading(self, t: float) -> complex:
        step = (1 - t) * (self.control - self.start) + t * (self.end - self.control)
        return step / abs(step)


def plot_graph(series: Sequence[Hashable], edges: Iterable[Edge], ax: Axes | None) -> Figure:
    size = min(12.0, 5.5 + 0.15 * len(series))
    title = "Links and their lags\nRed is positive, blue negative; a dashed link has no direction"
    figure, (axes,) = canvas(ax, title, (size, size))
    turns = 0.25 - np.arange(len(series)) / len(series)
    places = dict(zip(series, np.exp(2j * np.pi * turns).tolist(), strict=True))
    grouped: dict[tuple[Hashable, Hashable, bool], list[Edge]] = {}
    for edge in sorted(edges, key=lambda edge: -abs(edge.strength)):
        if edge.source != edge.target:
            grouped.setdefault((edge.source, edge.target, edge.directed), []).append(edge)

    taken, labels = list(places.values()), []
    for (source, target, directed), links in grouped.items():
        curve, strength = _curve(places[source], places[target], directed), links[0].strength
        path = Path(_xy(curve), [Path.MOVETO, Path.CURVE3, Path.CURVE3])
        colour, width, style = (
            sign_colour(strength),
            0.6 + 2.5 * abs(strength),
            "-" if directed else "--",
        )
        axes.add_patch(PathPatch(path, fill=False, color=colour, linewidth=width, linestyle=style))
        if directed:
            place = _free_place(curve, _HEAD_PLACES, taken)
            corners = curve.at(place) + _HEAD / size * curve.heading(place) * np.array(
                [0.6, -0.4 + 0.4j, -0.4 - 0.4j]
            )
            axes.add_patch(
                Polygon(_xy(corners), facecolor=colour, edgecolor="white", linewidth=0.4, zorder=4)
            )
            labels.append((curve, colour, ",".join(map(str, sorted(link.lag for link in links)))))
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.8}
    for curve, colour, lags in labels:
        point = curve.at(_free_place(curve, _LABEL_PLACES, taken))
        axes.text(
            point.real,
            point.imag,
            lags,
            ha="center",
            va="center",
            size=8,
            color=colour,
            bbox=backing,
        )
    _draw_series(axes, places)
    axes.set(xlim=(-1.35, 1.35), ylim=(-1.3, 1.3), aspect="equal")
    axes.set_axis_off()
    return figure


def _curve(start: complex, end: complex, directed: bool) -> _Curve:
    """A link between neighbours dips towards the centre, or it would be too short for its head."""
    middle, length = (start + end) / 2, abs(end - start)
    dip = 0.6 * max(0.0, 1 - length / 1.2)
    return _Curve(
        start, middle * (1 - dip) - 1j * directed * _BOW * (end - start) / min(length, 0.7), end
    )


def _free_place(curve: _Curve, places: Sequence[float], taken: list[complex]) -> float:
    """The first with room around it, or else that with the most. It is then taken too."""
    others = np.array(taken)
    best = max(places, key=lambda t: min(_ROOM, np.abs(others - curve.at(t)).min()))
    taken.append(curve.at(best))
    return best


def _draw_series(axes: Axes, places: dict[Hashable, complex]) -> None:
    axes.plot(*np.transpose(_xy(places.values())), "o", color=INK, markersize=7, zorder=5)
    for name, place in places.items():
        side = "center" if abs(place.real) < 0.1 else "left" if place.real > 0 else "right"
        at, angle = 1.09 * place, 0.0
        if len(places) > _MOST_UPRIGHT:
            side, outwards = ("left", place) if place.real > -1e-9 else ("right", -place)
            at, angle = 1.05 * place, math.degrees(cmath.phase(outwards))
        axes.text(
            at.real,
            at.imag,
            str(name),
            ha=side,
            va="center",
            rotation=angle,
            rotation_mode="anchor",
            **LITERAL,
        )


def _xy(points: Iterable[complex]) -> list[tuple[float, float]]:
    return [(point.real, point.imag) for point in points]
