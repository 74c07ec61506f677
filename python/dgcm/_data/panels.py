"""Which unit and which time each row of a long table belongs to."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from dgcm._aliases import Array, Ints
from dgcm._data.clock import Clock
from dgcm._data.columns import with_none_for_missing
from dgcm._data.frames import Source, has_index, to_stamps
from dgcm._data.stamps import Stamps, show
from dgcm._data.times import dates_of_table, in_doubt, time_columns, time_index, word_for_time


class Units(NamedTuple):
    """Each row's position among the sorted `names`."""

    codes: Ints
    names: Array


def read_units(labels: Array) -> Units:
    if labels.dtype.kind == "O":
        items = with_none_for_missing(labels)
        missing = np.array([item is None for item in items])
        names = sorted(set(items) - {None}, key=lambda name: (type(name).__name__, name))
        position = {name: code for code, name in enumerate(names)}
        codes = np.array([position.get(item, 0) for item in items])
        units = Units(codes, np.fromiter(names, dtype=object, count=len(names)))
    else:
        missing, (distinct, codes) = labels != labels, np.unique(labels, return_inverse=True)
        units = Units(codes, distinct)
    if missing.any():
        raise ValueError(f"entity is missing at row {missing.argmax()}; every row needs a unit")
    return units


def split_index(source: Source, entity: Any) -> tuple[Array | None, Stamps | None]:
    """The units and the times in a pandas index. Its level `entity` holds the units; without one,
    two levels are a panel if only one of them looks like time."""
    levels = source.index_levels()
    names = [name for name, _ in levels]
    if isinstance(entity, str) and entity in names:
        unit = names.index(entity)
    elif entity is None and len(levels) == 2:
        ranks = [_likeness_to_time(name, values) for name, values in levels]
        if ranks[0] == ranks[1] or _makes_dates(source):
            return None, None
        unit = int(np.argmin(ranks))
    else:
        return None, None
    times = source.index_without(unit)
    stamps = None if times is None else to_stamps(times, f"the index of {source.role}")
    return np.asarray(levels[unit][1]), stamps


def time_and_entity(holder: Any, entity: Any) -> tuple[Any, Any]:
    """What `time=` and `entity=` are for the bare values of a table that may have an index."""
    if not has_index(holder):
        return None, entity
    source = Source(holder, "X")
    labels, time = split_index(source, entity)
    if labels is None and entity is None:
        return time_index(holder, "X"), None
    if labels is None and isinstance(entity, str):
        raise ValueError(f"entity must be a level of the index of X, or an array; got {entity!r}")
    time = time or source.index_dates()
    times = None if time is None else time.labels if time.own is None else time.own
    return times, entity if labels is None else labels


def _makes_dates(source: Source) -> bool:
    """Whether the index is made of the parts of a date, such as a year and a month."""
    try:
        return source.index_dates() is not None
    except ValueError:
        return False


def _likeness_to_time(name: Any, values: Any) -> int:
    if Source(values, "index").holds_dates(0) or word_for_time(str(name)):
        return 2
    # Row numbers under text, as `pandas.concat` leaves them.
    return int(name is None and values.dtype.kind in "iuf")


def times_of_units(
    table: Source, units: Units, skip: int | None
) -> tuple[Stamps | None, int | None]:
    """The dates of a long table; otherwise numbers that look like time, if they rise in each unit.

    Also returns the column of such numbers. The one to `skip` holds the units.
    """
    if dates := dates_of_table(table):
        return dates, None
    order = np.argsort(units.codes, kind="stable")
    within = np.diff(units.codes[order]) == 0
    index = table.index_numbers()
    named = (
        [(p, table.stamps(p)) for p in time_columns(table) if p != skip] if table.has_names else []
    )
    candidates: list[tuple[int | None, Stamps]] = [*named]
    if index is not None and (
        word_for_time(table.index_name) or len(np.unique(index)) < len(index)
    ):
        candidates.insert(0, (None, to_stamps(index, f"the index of {table.role}")))
    for position, stamps in candidates:
        instants = stamps.instants[order]
        if stamps.dated or (instants[1:] > instants[:-1])[within].all():
            return stamps, position
    if candidates:
        raise in_doubt(candidates[0][1].name)
    return None, None


def stack(units: Units, time: Stamps | None) -> tuple[Clock, Stamps]:
    """The clock of the rows once they are ordered by unit and time, and each row's place there."""
    codes, rows = units.codes, len(units.codes)
    if time is not None and len(time.instants) != rows:
        raise ValueError(f"time has {len(time.instants)} rows but entity has {rows}")
    if time is None:
        order = np.argsort(codes, kind="stable")
        period = np.arange(rows) - np.searchsorted(codes[order], codes[order])
        periods = Clock.of_rows(int(period.max(initial=0)) + 1)
    else:
        order = np.flatnonzero(~time.missing())
        _, first, period = np.unique(time.instants[order], return_index=True, return_inverse=True)
        periods, by_unit = (
            Clock.of_stamps(time.take(order[first])),
            np.lexsort((period, codes[order])),
        )
        order, period = order[by_unit], period[by_unit]
        for row in order[1:][(np.diff(period) == 0) & (np.diff(codes[order]) == 0)]:
            raise ValueError(
                f"the unit {units.names[codes[row]]} has the time {show(time.labels[row])} twice "
                f"in {time.name}; each unit needs one row for each time"
            )
    places = np.full(rows, np.nan)
    places[order] = np.arange(len(order))
    return Clock.of_panel(periods, period, codes[order], units.names), Stamps(
        "entity", places, places
    )
