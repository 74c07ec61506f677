"""Tables as text and as HTML. Every cell is escaped here, so names stay text."""

from __future__ import annotations

import html
import math
from collections.abc import Sequence

_MOST_ROWS = 40

CORRECTIONS = {
    "bh": "Benjamini-Hochberg",
    "by": "Benjamini-Yekutieli",
    "holm": "Holm",
    "none": "no correction",
}

Rows = Sequence[Sequence[str]]


def _shortened(rows: Rows) -> tuple[Rows, list[str]]:
    hidden = len(rows) - _MOST_ROWS
    return rows[:_MOST_ROWS], [f"... and {hidden} more"] * (hidden > 0)


def as_text(title: str, rows: Rows, notes: Sequence[str] = (), header: Sequence[str] = ()) -> str:
    rows, more = _shortened(rows)
    table = [header, *rows] if header and rows else rows
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
    return "\n".join([title, *lines, *more, *notes])


def as_html(title: str, rows: Rows, notes: Sequence[str] = (), header: Sequence[str] = ()) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        parts = (f'<{tag} style="text-align:left">{html.escape(cell)}</{tag}>' for cell in cells)
        return f"<tr>{''.join(parts)}</tr>"

    rows, more = _shortened(rows)
    head = f"<thead>{line(header, 'th')}</thead>" if header and rows else ""
    body = "".join(line(row, "td") for row in rows)
    foot = "".join(f"<p>{html.escape(note)}</p>" for note in (*more, *notes))
    # These classes stop notebooks from reading dollar signs as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><strong>{html.escape(title)}</strong></p>'
        f"<table>{head}<tbody>{body}</tbody></table>{foot}</div>"
    )


class Summarised:
    """Prints, and shows in a notebook, as the table that `_summary` returns."""

    def _summary(self) -> tuple[str, Rows, Sequence[str], Sequence[str]]:
        """The title, rows, notes and header."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return as_text(*self._summary())

    def _repr_html_(self) -> str:
        return as_html(*self._summary())


def names(items: Sequence[str], most: int = 6) -> str:
    if len(items) > most:
        return f"{', '.join(items[: most - 1])} and {len(items) - most + 1} more"
    return ", ".join(items)


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def with_interval(value: float, interval: tuple[float, float]) -> str:
    """To the digits that the interval's width makes meaningful, in any units."""
    low, high = interval
    size, width = max(abs(low), abs(high)), high - low
    if not width > 1e-9 * size or width < 1e-90:
        return f"{value:z.6g} exactly"
    last = math.floor(math.log10(width / 4)) - 1
    if 1e-4 <= size < 1e7:
        form = f"z.{max(-last, 0)}f"
    else:
        form = f".{max(math.floor(math.log10(size)) - last, 1)}e"
    return f"{value:{form}} [{low:{form}}, {high:{form}}]"
