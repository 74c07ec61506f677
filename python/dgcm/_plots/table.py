"""A table of tests as a heat map."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dgcm._plots.style import INK, LITERAL, canvas

_MOST_LABELS = 60
_MOST_WRITTEN_CELLS = 400
_DARK = 0.55


class Cell(NamedTuple):
    """The correlation is None for a hypothesis that was not tested."""

    row: int
    column: int
    correlation: float | None
    reject: bool


class Side(NamedTuple):
    """What the rows or the columns are, and each one's label."""

    title: str
    labels: Sequence[str]


def plot_table(
    title: str, cells: Sequence[Cell], rows: Side, columns: Side, ax: Axes | None
) -> Figure:
    height, width = len(rows.labels), len(columns.labels)
    size = min(16, 4.5 + 0.9 * width), min(16, 2.2 + 0.45 * height)
    figure, (axes,) = canvas(ax, title, size)
    strengths = np.full((height, width), np.nan)
    roomy = strengths.size <= _MOST_WRITTEN_CELLS
    for i, j, correlation, reject in cells:
        strengths[i, j] = np.nan if correlation is None else correlation
        if roomy or reject:
            number = "untested" if correlation is None else f"{correlation:+z.2f}"
            colour = "white" if abs(strengths[i, j]) > _DARK else INK
            text, weight = number * roomy + "*" * reject, "bold" if reject else "normal"
            axes.text(j, i, text, ha="center", va="center", fontsize=8, color=colour, weight=weight)
    colours = colormaps["RdBu_r"].with_extremes(bad="#d9dce0")
    image = axes.imshow(
        strengths, cmap=colours, vmin=-1, vmax=1, aspect="auto", interpolation="nearest"
    )
    slanted: dict[str, Any] = {"rotation": 30, "ha": "right"}
    for axis, (name, labels), options in (axes.yaxis, rows, {}), (axes.xaxis, columns, slanted):
        step = -(-len(labels) // _MOST_LABELS)
        axis.set_ticks(
            range(0, len(labels), step), labels[::step], fontsize=9, **options, **LITERAL
        )
        axis.set_label_text(name)
    axes.spines[:].set_visible(False)
    axes.figure.colorbar(image, ax=axes, label="partial correlation")
    return figure
