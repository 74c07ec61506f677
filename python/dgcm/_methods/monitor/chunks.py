"""One update's rows, checked against the stream so far."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from dgcm._aliases import Floats
from dgcm._data.frames import column_names
from dgcm._data.lags import Shifted
from dgcm._data.reader import Reader
from dgcm._data.stamps import show


@dataclass(frozen=True)
class Layout:
    """The widths of x, y and z, their column names if they came in frames, and the last date."""

    widths: tuple[int, int, int]
    names: tuple[tuple[str, ...] | None, ...]
    last_date: Any = None


def read_chunk(x: Any, y: Any, z: Any, layout: Layout | None) -> tuple[Floats, Layout]:
    """The rows, with the columns of x, y and z side by side, and the layout after them."""
    parts = {"x": x, "y": y, "z": z}
    if any(isinstance(part, Shifted) for part in parts.values()):
        raise TypeError("a monitor cannot build lags across updates; pass the lagged values")
    one_row = _is_one_row(x, y, layout)
    names = tuple(column_names(part, one_row) for part in parts.values())
    if one_row:
        parts = {
            k: None if part is None else np.ma.asarray(part).reshape(1, -1)
            for k, part in parts.items()
        }
    reader = Reader()
    sides = reader.hypothesis(**parts)
    dataset = reader.dataset()
    columns = [dataset.columns[variable.column] for side in sides for variable in side]
    if dataset.n_rows > len(dataset.clock.ticks) or any(v.lag for side in sides for v in side):
        raise ValueError("this update has a lag, or a row without a time stamp")
    for column in columns:
        if column.problem or column.levels:
            raise ValueError(
                column.problem or f"{column.name!r} holds categories; pass 0/1 indicators"
            )
        if np.isnan(column.values).any():
            row = int(np.isnan(column.values).argmax())
            raise ValueError(f"{column.name!r} is missing (NaN) at row {row} of this update")

    widths = len(sides[0]), len(sides[1]), len(sides[2])
    stamps = dataset.clock.stamps
    dates = stamps.instants if stamps and stamps.dated else np.empty(0)
    layout = layout or Layout(widths, names)
    for role, width, before, now, first in zip(
        "xyz", widths, layout.widths, names, layout.names, strict=True
    ):
        if width != before:
            raise ValueError(f"{role} has {width} columns, but earlier updates had {before}")
        if now and first and now != first:
            raise ValueError(f"{role} has the columns {now}, but earlier updates had {first}")
    if len(dates) and layout.last_date is not None and dates[0] <= layout.last_date:
        raise ValueError(
            f"this update starts at {show(dates[0])}, but rows up to "
            f"{show(layout.last_date)} were already seen"
        )
    last_date = dates[-1] if len(dates) else layout.last_date
    return np.column_stack([column.values for column in columns]), Layout(
        widths, layout.names, last_date
    )


def _is_one_row(x: Any, y: Any, layout: Layout | None) -> bool:
    """A flat x is many rows of one series, unless the stream is known to be wider."""
    depths = np.ndim(x), np.ndim(y)
    if min(depths) == 0:
        return x is not None and y is not None and max(depths) <= 1
    return layout is not None and max(layout.widths[:2]) > 1 and max(depths) == 1
