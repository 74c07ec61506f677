"""What all figures share."""

from __future__ import annotations

import textwrap
from typing import Any

from matplotlib import dates, pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dgcm._aliases import Array

INK, FAINT, POSITIVE, NEGATIVE = "#1f2d3d", "#8a94a0", "#c2452d", "#2a6fb0"

# For any text that holds users' names, which must not be read as mathematics.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def new_figure(title: str, width: float, height: float) -> Figure:
    figure = pyplot.figure(figsize=(width, height), layout="constrained")
    lines = (textwrap.fill(line, int(12 * width)) for line in title.split("\n"))
    figure.suptitle("\n".join(lines), x=0.01, ha="left", fontsize=11, **LITERAL)
    return figure


def sign_colour(value: float) -> str:
    return POSITIVE if value > 0 else NEGATIVE


def tidy(axes: Axes, times: Array | None = None) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.margins(x=0.005)
    if times is not None and times.dtype.kind == "M":
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(axes.xaxis.get_major_locator()))
