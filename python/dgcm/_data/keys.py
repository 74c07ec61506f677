"""Whose and when each row is: `time=` and `entity=`, or else what the table itself says."""

from __future__ import annotations

import difflib
import re
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from dgcm._aliases import Array, Ints
from dgcm._data.columns import with_none_for_missing
from dgcm._data.fields import Field, names_months, stamps_of
from dgcm._data.frames import Source, has_index
from dgcm._data.stamps import Stamps, are_years
from dgcm._data.times import find_times, word_for_time

# A list of this length holds values, not names.
_TOO_MANY = 8


class Keys(NamedTuple):
    """Each row's `time`, and its unit's position among the sorted `names`; and the `fields` that
    they came from."""

    source: Source
    time: Stamps | None
    units: Ints | None
    names: Array
    fields: Sequence[Field]


def read_keys(source: Source, time: Any, entity: Any) -> Keys:
    """Only the columns of data= are searched. Those of other sources are there to be tested."""
    timing, time_rows = _fields(source, time, "time")
    naming, unit_rows = _fields(source, entity, "entity")
    taken = {one.name for one in naming if one.name}
    index = [one for one in source.levels if one not in naming and one.name not in taken]
    if len(source.levels) > 1:
        likeness = {one: _likeness_to_time(one, timing, source) for one in index}
        index = [one for one in index if likeness[one] == max(likeness.values())]
        index = [] if naming and len(index) > 1 and not any(likeness.values()) else index
        naming = naming or [one for one in likeness if one not in index]
        # Unnamed numbers, as `pandas.concat` leaves them, only count rows.
        if not timing and any(one.name or are_years(one.values) for one in index):
            timing = index
    units, names = _read_units(naming, unit_rows) if naming else (None, np.empty(0))
    if timing:
        where = f"the index of {source.role}" if timing is index else "time"
        if timing[0] in source.columns:
            where = f"the time column {', '.join(repr(one.name) for one in timing)}"
        stamps: Stamps | None = stamps_of(timing, where).take(time_rows)
    else:
        columns = [one for one in source.columns if one not in naming and source.role == "data"]
        stamps, timing = find_times(index, columns, units, source.role)
    # An empty row has no time either, and is dropped for that.
    if units is not None and (lost := (units < 0) & (~stamps.missing() if stamps else True)).any():
        raise ValueError(f"entity is missing at row {lost.argmax()}; every row needs a unit")
    return Keys(source, stamps, units, names, [*timing, *naming])


def time_and_entity(holder: Any, entity: Any, dates: Any = None) -> tuple[Any, Any]:
    """What `time=` and `entity=` are for the bare values of a table that may have an index.

    `dates` is its column of dates, which gives the times unless the index holds dates too.
    """
    if not has_index(holder):
        return dates, entity
    source = Source(holder, "X")
    keys = read_keys(
        source, None if any(one.holds_dates for one in source.levels) else dates, entity
    )
    return keys.time and keys.time.given, None if keys.units is None else keys.names[keys.units]


def columns_named(data: Source, name: Hashable) -> list[Field]:
    found = data.by_key.get(name, [])
    if len(found) > 1:
        raise ValueError(f"data has {len(found)} columns named {name!r}; rename them")
    # Under two-level names, the first level stands for all the columns below it.
    found = found or [c for c in data.columns if isinstance(c.key, tuple) and c.key[0] == name]
    if not found and name in data.variables:
        raise ValueError(f"{name!r} has other dimensions than time; name them with entity=")
    if not found:
        close = difflib.get_close_matches(str(name), map(str, data.by_key), 1)
        hint = f"did you mean {close[0]!r}? " if close else ""
        raise ValueError(f"{data.role} has no column {name!r}; {hint}{describe_columns(data)}")
    return found


def describe_columns(data: Source) -> str:
    keys = [column.key for column in data.columns]
    listed = ", ".join(repr(key)[:60] for key in keys[:12]) + ", ..." * (len(keys) > 12)
    misread = len(keys) <= 1 or any(re.search(r"[;\t]|^Unnamed: 1|^_dup", str(k)) for k in keys)
    hint = " (was the file read with the wrong sep=, comment= or header=?)" * misread
    return f"its columns are {listed or 'none'}{hint}"


def _fields(source: Source, spec: Any, role: str) -> tuple[Sequence[Field], Ints | slice]:
    """The columns or levels that `spec` names, or the values that it holds; and which of their
    rows belongs to each of the source's."""
    if spec is None:
        return [], slice(None)
    levels = {one.key: one for one in source.levels if one.name}
    if len(source.levels) > 1:
        levels = dict(enumerate(source.levels)) | levels
    if (names := _names_in(spec, source)) is not None:
        if source.role != "data" and not all(name in levels for name in names):
            raise TypeError(f"{role} is {spec!r}, which no index has, so pass the frame as data=")
        in_index = {name: [one] for name, one in levels.items() if name not in source.by_key}
        return [(in_index.get(n) or columns_named(source, n))[0] for n in names], slice(None)
    given = Source(spec, role)
    if given.differs_from(source):
        if ((rows := given.rows_matching(source)) < 0).any():
            raise ValueError(f"the index of {role} lacks row {rows.argmin()} of {source.role}")
        return given.columns, rows
    if given.rows != source.rows:
        raise ValueError(
            f"{role} has {given.rows} rows but {source.role} has {source.rows}; it must name a "
            f"column, or hold a label for each of {source.rows} rows"
        )
    return given.columns, slice(None)


def _names_in(spec: Any, source: Source) -> Sequence[Hashable] | None:
    """One name, or a few such as ["year", "month"]. None if `spec` holds values."""
    if isinstance(spec, str | int | np.integer):
        return [spec]
    if not (isinstance(spec, list | tuple) and 0 < len(spec) < min(_TOO_MANY, source.rows)):
        return None
    if isinstance(spec, tuple) and spec in source.by_key:
        return [spec]
    return spec if all(isinstance(name, str) or name in source.by_key for name in spec) else None


def _likeness_to_time(level: Field, timing: Sequence[Field], source: Source) -> int:
    """The levels of an index that are most like time hold the times, and the others the units."""
    if level in timing or level.holds_dates or word_for_time(level.name) or names_months(level):
        return 2
    return int(level is source.levels[-1] and not level.name and level.values.dtype.kind in "iuf")


def _read_units(fields: Sequence[Field], rows: Ints | slice) -> tuple[Ints, Array]:
    """With -1 for a row that has none."""
    parts = [one.values[rows] for one in fields]
    if len(parts) == 1 and parts[0].dtype.kind in "biuU":
        return np.unique(parts[0], return_inverse=True)[::-1]
    # Dates in finer units would turn into integers.
    parts = [part.astype("M8[us]") if part.dtype.kind == "M" else part for part in parts]
    labels = list(zip(*map(with_none_for_missing, parts), strict=True))
    filled = {label for label in set(labels) if None not in label}
    # Labels of different types cannot be compared.
    names = sorted(filled, key=lambda name: [(type(n).__name__, n) for n in name])
    codes = {name: code for code, name in enumerate(names)}
    names = names if len(parts) > 1 else [name for (name,) in names]
    return np.array([codes.get(one, -1) for one in labels], int), np.fromiter(names, dtype=object)
