"""A table of tests as a heat map."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from dgcm._plots.style import INK, LITERAL, new_figure

_MOST_LABELS = 60
_MOST_WRITTEN_CELLS = 400


class Cell(NamedTuple):
    """The numbers are None for a hypothesis that was not tested."""

    x: str
    y: str
    z: str
    correlation: float | None
    adjusted_pvalue: float | None
    reject: bool


def plot_table(table: Sequence[Cell], level: str) -> Figure:
    pairs = {pair: i for i, pair in enumerate(dict.fromkeys((row.x, row.y) for row in table))}
    given = {z: j for j, z in enumerate(dict.fromkeys(row.z for row in table))}
    title = f"Partial correlations and adjusted p-values; * is rejected at {level}"
    figure = new_figure(title, min(16, 4.5 + 0.9 * len(given)), min(16, 2 + 0.45 * len(pairs)))
    axes = figure.subplots()
    strengths = np.full((len(pairs), len(given)), np.nan)
    for row in table:
        i, j = pairs[row.x, row.y], given[row.z]
        strengths[i, j] = np.nan if row.correlation is None else row.correlation
        roomy = strengths.size <= _MOST_WRITTEN_CELLS
        if roomy or row.reject:
            number = "untested" if row.adjusted_pvalue is None else f"{row.adjusted_pvalue:.2g}"
            colour = "white" if abs(strengths[i, j]) > 0.55 else INK
            text, weight = number * roomy + "*" * row.reject, "bold" if row.reject else "normal"
            axes.text(j, i, text, ha="center", va="center", fontsize=8, color=colour, weight=weight)
    colours = colormaps["RdBu_r"].with_extremes(bad="#d9dce0")
    image = axes.imshow(
        strengths, cmap=colours, vmin=-1, vmax=1, aspect="auto", interpolation="nearest"
    )
    slanted: dict[str, Any] = {"rotation": 30, "ha": "right"}
    for axis, labels, options in (
        (axes.yaxis, [f"{x} ~ {y}" for x, y in pairs], {}),
        (
            axes.xaxis,
            [f"given {z}" if z else "alone" for z in given],
            slanted,
        ),
    ):
        step = -(-len(labels) // _MOST_LABELS)
        axis.set_ticks(
            range(0, len(labels), step), labels[::step], fontsize=9, **options, **LITERAL
        )
    axes.spines[:].set_visible(False)
    figure.colorbar(image, label="partial correlation")
    return figure
