"""Which unit and which time each row of a long table belongs to."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from dgcm._aliases import Array, Ints
from dgcm._data.clock import Clock
from dgcm._data.columns import with_none_for_missing
from dgcm._data.frames import Source, has_index, to_stamps
from dgcm._data.stamps import PARTS, Stamps, are_years, show
from dgcm._data.times import date_column, time_index, times_of_index, word_for_time

# What panels call their time, besides the usual words.
_ROUND = re.compile(r"year$|(?<![a-z])(wave|visit|round)$")
_ENOUGH_STEPS = 8


class Units(NamedTuple):
    """Each row's position among the sorted `names`."""

    codes: Ints
    names: Array


def read_units(labels: Array) -> Units:
    if labels.dtype.kind == "O":
        items = with_none_for_missing(labels)
        missing = np.array([item is None for item in items])
        names = sorted(
            set(items) - {None},
            key=lambda name: (type(name).__name__, repr(name) if isinstance(name, tuple) else name),
        )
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
    elif isinstance(entity, int) and 0 <= entity < len(levels) > 1:
        unit = entity
    elif entity is None and len(levels) == 2:
        ranks = [_likeness_to_time(name, values) for name, values in levels]
        if ranks[0] == ranks[1] or _makes_dates(source):
            return None, None
        unit = int(np.argmin(ranks))
    else:
        return None, None
    times = source.index_without(unit)
    stamps = None if times is None else to_stamps(times, f"the index of {source.role}")
    # Unnamed numbers, as `pandas.concat` leaves them, only count rows.
    if stamps and not (stamps.dated or times.name is not None or are_years(stamps.instants)):
        stamps = None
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


def times_of_units(table: Source, units: Units, skip: list[int]) -> tuple[Stamps | None, list[int]]:
    """What looks like time and rises in every unit, or else dates in any order; and its columns.

    The columns to `skip` hold the units.
    """
    order = np.argsort(units.codes, kind="stable")
    doubts = []
    for stamps, positions in _candidates(table, skip):
        rows = order[~stamps.missing()[order]]
        codes, ranks = units.codes[rows], np.unique(stamps.instants[rows], return_inverse=True)[1]
        moves = np.diff(ranks)[np.diff(codes) == 0]
        if len(rows) < 0.9 * len(order) or not moves.any():
            continue
        if (moves > 0).all():
            return stamps, positions
        once = len(np.unique(codes * len(rows) + ranks)) == len(rows)
        if stamps.dated or (once and 2 * ranks.max() < len(rows)) or (moves <= 0).all():
            doubts.append((stamps, positions))
    # Dates may reorder the rows, unless something else has as good a claim.
    if doubts and not (doubts[0][0].dated and all(stamps.dated for stamps, _ in doubts)):
        raise ValueError(
            f"{doubts[-1][0].name} looks like time, but does not rise within each unit; to sort "
            "the rows by it, pass it as time="
        )
    return doubts[0] if doubts else (None, [])


def _candidates(table: Source, skip: list[int]) -> Iterator[tuple[Stamps, list[int]]]:
    numbers, flat = table.index_numbers(), len(table.index_levels()) == 1
    if flat and (dates := table.index_dates()):
        yield dates, []
    if table.has_names:
        if dates := date_column(table):
            yield dates, []
        names = {p: table.name(p).lower() for p in range(len(table.keys)) if p not in skip}
        if len(parts := [p for p, name in names.items() if name in PARTS]) > 1:
            with contextlib.suppress(ValueError):
                yield table.stamps(*parts), parts
        for position, name in names.items():
            named = word_for_time(table.name(position)) or _ROUND.search(name)
            if named and table.numbers(position) is not None:
                yield table.stamps(position), [position]
    if numbers is not None and (word_for_time(table.index_name) or are_years(numbers)):
        yield to_stamps(numbers, f"the index of {table.role}"), []


def rows_by_time(source: Source, clock: Clock) -> Ints | None:
    """The row of `source` for each of the panel's, if its index holds their times, once each."""
    if clock.stamps is None or len(source.index_levels()) != 1:
        return None
    numbers = source.index_numbers()
    timed = numbers is None or word_for_time(source.index_name) or are_years(numbers)
    if not (timed and source.has_unique_index() and (own := times_of_index(source))):
        return None
    if own.dated != clock.stamps.dated:
        return None
    order = np.argsort(own.instants)
    near = np.searchsorted(own.instants, clock.stamps.instants, sorter=order)
    rows = order[np.minimum(near, source.rows - 1)]
    return np.where(own.instants[rows] == clock.stamps.instants, rows, -1)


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
        _check_stamped_alike(periods, period, codes[order], units.names)
    places = np.full(rows, np.nan)
    places[order] = np.arange(len(order))
    return Clock.of_panel(periods, period, codes[order], units.names), Stamps(
        "entity", places, places
    )


def _check_stamped_alike(periods: Clock, period: Ints, codes: Ints, names: Array) -> None:
    """Refuses a unit that always steps over other units' times: it would have no lags."""
    within = np.diff(codes) == 0
    steps, adjacent = (
        np.bincount(codes[1:], counted, len(names))
        for counted in (within, within & (np.diff(period) == 1))
    )
    for unit in np.flatnonzero((steps >= _ENOUGH_STEPS) & (adjacent == 0)):
        own = period[codes == unit][1]
        other = names[codes[period == own - 1][0]]
        raise ValueError(
            f"the unit {names[unit]} has the stamp {show(periods.labels[own])} where {other} has "
            f"{show(periods.labels[own - 1])}; stamp all units alike and at one frequency, as "
            "with to_period('M'), or pass the number of each visit as time="
        )
