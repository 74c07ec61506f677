"""One update's rows, checked against the stream so far.

Every rule here is about one row, or one row and the one before it. Whatever judged a column as a
whole, or put rows in order, would accept in one update what it refuses in two.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dgcm._aliases import Floats
from dgcm._data.fields import Field
from dgcm._data.frames import Source, column_names, to_stamps
from dgcm._data.lags import Shifted
from dgcm._data.stamps import Stamps, show
from dgcm._data.times import index_dates
from dgcm._methods.monitor.rows import Rows


@dataclass(frozen=True)
class Layout:
    """The widths of x, y and z, their column names if they came in frames, the last date, and
    whether dates have a time zone."""

    widths: tuple[int, int, int]
    names: tuple[tuple[str, ...] | None, ...]
    last_date: Any = None
    zoned: bool | None = None


def read_chunk(x: Any, y: Any, z: Any, time: Any, layout: Layout | None) -> tuple[Rows, Layout]:
    """The rows, and the layout after them."""
    parts = {"x": x, "y": y, "z": z}
    if any(isinstance(one, Shifted) for part in parts.values() for one in _members(part)):
        raise TypeError("a monitor cannot build lags across updates; pass the lagged values")
    one_row = _is_one_row(x, y, layout)
    names = tuple(column_names(part, one_row) for part in parts.values())
    sides = [_sources(part, role, one_row) for role, part in parts.items()]
    x_width, y_width, z_width = (sum(source.width for source in side) for side in sides)
    for role, width in ("x", x_width), ("y", y_width):
        if not width:
            kind = TypeError if parts[role] is None else ValueError
            raise kind(f"{role} has no columns; pass at least one series")
    widths = x_width, y_width, z_width
    layout = _same_columns(layout or Layout(widths, names), widths, names)

    sources = [source for side in sides for source in side]
    stamps = _stamps(sources, time)
    rows = Rows.undated(
        np.column_stack([_values(field) for source in sources for field in source.columns])
    )
    if stamps is None or not len(rows):
        return rows, layout
    dates = np.column_stack([stamps.instants, stamps.labels]).astype(rows.dates.dtype)
    _require_order(stamps, layout)
    layout = replace(layout, last_date=stamps.instants[-1], zoned=stamps.zoned)
    return Rows(rows.values, dates), layout


def _members(part: Any) -> list[Any]:
    """The series in a list of series; anything else is its own only member."""
    if isinstance(part, list | tuple):
        first = part[0] if part else None
        sized = hasattr(first, "__len__") and not isinstance(first, list | tuple | str)
        if sized or isinstance(first, Shifted):
            return list(part)
    return [] if part is None else [part]


def _is_one_row(x: Any, y: Any, layout: Layout | None) -> bool:
    """A flat x is many rows of one series, unless the stream is known to be wider."""
    depths = [2 if len(_members(part)) > 1 else np.ndim(part) for part in (x, y)]
    if min(depths) == 0:
        return x is not None and y is not None and max(depths) <= 1
    return layout is not None and max(layout.widths[:2]) > 1 and max(depths) == 1


def _sources(part: Any, role: str, one_row: bool) -> list[Source]:
    if one_row and part is not None:
        return [Source(np.ma.asarray(part).reshape(1, -1), role)]
    if role == "z" and isinstance(part, list | tuple) and not part:
        return []
    members = _members(part)
    return [Source(one, role + str(i) * (len(members) > 1)) for i, one in enumerate(members)]


def _same_columns(
    layout: Layout, widths: tuple[int, ...], names: tuple[tuple[str, ...] | None, ...]
) -> Layout:
    for role, width, before, now, first in zip(
        "xyz", widths, layout.widths, names, layout.names, strict=True
    ):
        if width != before:
            raise ValueError(f"{role} has {width} columns, but earlier updates had {before}")
        if now and first and now != first:
            raise ValueError(f"{role} has the columns {now}, but earlier updates had {first}")
    return replace(layout, names=tuple(a or b for a, b in zip(layout.names, names, strict=True)))


def _values(field: Field) -> Floats:
    column = field.column()
    if not len(column.values):
        return column.values
    if column.levels:
        raise ValueError(f"{column.name!r} holds categories; pass numeric codes or 0/1 indicators")
    # The reader's doubts about finite numbers rest on the rest of the update.
    if (faulty := ~np.isfinite(column.values)).any():
        if column.problem and faulty.all():
            raise ValueError(column.problem)
        row = int(faulty.argmax())
        fault = "missing (NaN)" if np.isnan(column.values[row]) else "infinite"
        raise ValueError(f"{column.name!r} is {fault} at row {row} of this update")
    return column.values


def _stamps(sources: list[Source], time: Any) -> Stamps | None:
    """The dates of the rows, once the sources are seen to hold the same rows."""
    first, indexed = sources[0], [source for source in sources if source.indexed]
    stamps = index_dates(indexed[0].levels, indexed[0].role) if indexed and time is None else None
    stamps = stamps if stamps and stamps.dated else None
    lengths = [(source.role, source.rows) for source in sources]
    if time is not None:
        times = time if np.ndim(time) else [time]
        stamps = to_stamps(times, "time")
        # Whether integers like 202401 are dates cannot be told from a few of them.
        if len(times) and (not stamps.dated or np.asarray(times).dtype.kind in "iu"):
            raise ValueError("time must hold dates; rows without them count as evenly spaced")
        lengths.append(("time", len(stamps.instants)))
    for role, rows in lengths:
        if rows != first.rows:
            raise ValueError(f"{role} has {rows} rows but {first.role} has {first.rows}")
    for other in indexed[1:]:
        if other.differs_from(indexed[0]):
            raise ValueError(
                f"{indexed[0].role} and {other.role} have different indexes; a monitor pairs "
                "rows as they come, so join them first"
            )
    return stamps


def _require_order(stamps: Stamps, layout: Layout) -> None:
    if (missing := stamps.missing()).any():
        raise ValueError(f"row {missing.argmax()} of this update has no time stamp")
    if layout.zoned not in (None, stamps.zoned):
        had = "had one" if layout.zoned else "had none"
        raise ValueError(f"the dates of a stream all need a time zone, or none; earlier ones {had}")
    last = np.datetime64("NaT", "s") if layout.last_date is None else layout.last_date
    before = np.append(last, stamps.instants[:-1])
    if (early := stamps.instants <= before).any():
        row, zone = int(early.argmax()), " UTC" * stamps.zoned
        raise ValueError(
            f"row {row} of this update is dated {show(stamps.instants[row])}{zone}, but rows up "
            f"to {show(before[row])}{zone} were already seen; each must follow the one before"
        )
