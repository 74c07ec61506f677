"""What all figures share."""

from __future__ import annotations

import io
import textwrap
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dgcm._aliases import Array

INK, FAINT, POSITIVE, NEGATIVE = "#1f2d3d", "#8a94a0", "#c2452d", "#2a6fb0"

# For any text that holds users' names, which must not be read as mathematics.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
BAND: dict[str, Any] = {"color": FAINT, "alpha": 0.3, "lw": 0}

# One axes for a plot's main panel, or one for each of its panels.
Panels: TypeAlias = Axes | Sequence[Axes] | Array


class _Figure(Figure):
    """Unknown to pyplot, so a notebook draws it once, as the value of its cell."""

    def _repr_png_(self) -> bytes:
        # A notebook learns to draw plain figures only once pyplot has made one.
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def canvas(
    ax: Panels | None,
    title: str,
    size: tuple[float, float],
    shape: tuple[int, int] = (1, 1),
    **grid: Any,
) -> tuple[Figure, list[Axes]]:
    """A figure and its panels under `title`: the user's `ax`, or else new ones in this `shape`."""
    if ax is None:
        figure = _Figure(figsize=size, layout="constrained")
        figure.suptitle(_wrapped(title, size[0]), x=0.01, ha="left", fontsize=11, **LITERAL)
        return figure, list(figure.subplots(*shape, squeeze=False, **grid).flat)
    panels, count = list(np.ravel(np.asarray(ax, dtype=object))), shape[0] * shape[1]
    expected = "a matplotlib Axes" + f", or {count} of them" * (count > 1)
    if not all(isinstance(panel, Axes) for panel in panels):
        raise TypeError(f"ax must be {expected}; got {type(ax).__name__}")
    if len(panels) not in (1, count):
        raise ValueError(f"ax must be {expected}; got {len(panels)}")
    first = panels[0]
    # An axes may lie in a subfigure, whose own figure is the whole one.
    whole: Figure = first.figure.figure
    first.set_title(_wrapped(title, first.bbox.width / whole.dpi), loc="left", size=10, **LITERAL)
    return whole, panels


def _wrapped(title: str, inches: float) -> str:
    return "\n".join(textwrap.fill(line, max(int(12 * inches), 20)) for line in title.split("\n"))


def legend_above(axes: Axes) -> None:
    """Outside the axes, where it covers no data, and below their title."""
    inches = axes.bbox.width / axes.figure.dpi
    _, labels = axes.get_legend_handles_labels()
    columns = max(1, int(15 * inches / (max(map(len, labels)) + 6)))
    legend = axes.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=columns,
        frameon=False,
        fontsize=9,
        borderaxespad=0,
    )
    for text in legend.get_texts():
        text.set(**LITERAL)
    if title := axes.get_title("left"):
        pad = 8 + 14 * -(-len(labels) // columns)
        axes.set_title(title, loc="left", size=10, pad=pad, **LITERAL)


def sign_colour(value: float) -> str:
    return POSITIVE if value > 0 else NEGATIVE


def tidy(axes: Axes, times: Array | None = None) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.margins(x=0.005)
    if times is not None and times.dtype.kind == "M":
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(axes.xaxis.get_major_locator()))
