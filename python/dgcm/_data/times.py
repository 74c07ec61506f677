"""What gives a table its times, when the call names none."""

from __future__ import annotations

import contextlib
import re
import warnings
from typing import Any

import numpy as np

from dgcm._aliases import Array
from dgcm._data.clock import count_steps, gaps_between
from dgcm._data.columns import with_none_for_missing
from dgcm._data.frames import NAMES_OF_TIME, Source, index_of
from dgcm._data.stamps import PARTS, YEARS, Stamps, are_years, read_stamps

# From coarse to fine, each with the largest value that it takes as part of a date.
_WORDS = {"year": 0, "yr": 0, "quarter": 4, "month": 12, "week": 53, "date": 0, "day": 31}
_WORDS |= {"hour": 24, "minute": 60, "datetime": 0, "timestamp": 0, "period": 0, "time": 0}
_WORDS |= {"timestep": 0, "step": 0, "t": 0}
# As in "days_to_expiry" or "day_of_year", which start again.
_COUNTER = re.compile(r"[ _](since|to|until|of|per)[ _]", re.IGNORECASE)
_ROW_NUMBERS = "", "index", "Unnamed: 0"
# A spreadsheet's numbers for days.
_SERIALS = 20_000, 60_000
# A column with fewer values is a label, unless its name says otherwise.
_LEAST_TIMES = 5


def times_of_table(data: Source) -> Stamps | None:
    """Its date index or date column; otherwise a column of numbers, if that shows gaps."""
    if dates := data.index_dates() or date_column(data):
        return dates
    if (index := data.index_numbers()) is not None and word_for_time(data.index_name):
        return None
    names = {p: data.name(p) for p in range(len(data.keys))}
    words = [(word, p) for p in names if (word := _column_word(data, p))]
    words.sort(key=lambda pair: list(_WORDS).index(pair[0]))
    columns = [(w, names[p], values) for w, p in words if (values := data.numbers(p)) is not None]
    clocks = [read_stamps(f"the column {c[1]!r}", c[2]) for c in columns if _runs_like_time(*c)]
    if packed := next((one for one in clocks if one.dated), None):
        return packed
    if len(parts := [p for p, name in names.items() if name.lower() in PARTS]) > 1:
        with contextlib.suppress(ValueError):
            clocks.append(data.stamps(*parts))
    for one in clocks:
        if _rises(one.instants):
            return None if _is_even(one.instants) and (index is None or _is_even(index)) else one
    if clocks and columns:
        # A year may repeat while a week rises.
        table = np.column_stack([values for _, _, values in columns])
        if not _rises(np.unique(table[np.isfinite(table).all(1)], axis=0, return_inverse=True)[1]):
            raise _in_doubt(clocks[0].name)
    return None


def times_of_index(source: Source) -> Stamps | None:
    """Its dates, or its numbers if they rise. Others are labels, unless they look like time."""
    if (numbers := source.index_numbers()) is None:
        return source.index_dates()
    name = source.index_name
    stamps = read_stamps(f"the index {f'{name!r} ' * bool(name)}of {source.role}", numbers)
    if stamps.dated or _rises(numbers):
        return stamps
    # Sorting a frame by hand scrambles or reverses its old row numbers, which then mean nothing.
    row_numbers = numbers.dtype.kind != "f" and name in _ROW_NUMBERS
    if word_for_time(name) or (not row_numbers and _is_orderly(numbers)):
        raise _in_doubt(stamps.name)
    if row_numbers and are_years(numbers):
        message = f"{stamps.name} does not rise, and is taken for row numbers; if it holds years, "
        warnings.warn(message + "pass it as time=", stacklevel=2)
    return None


def time_index(holder: Any, role: str) -> Any:
    """The index, if there is one and it holds times."""
    index = index_of(holder)
    return index if index is not None and times_of_index(Source(holder, role)) else None


def holds_times(data: Source, position: int) -> bool:
    """Whether this column holds dates in any form, or text under a name for them."""
    if data.holds_dates(position):
        return True
    name = data.name(position)
    if not _column_word(data, position):
        return False
    numbers = data.numbers(position)
    return _is_named(name) if numbers is None else read_stamps(name, numbers).dated


def date_column(data: Source) -> Stamps | None:
    """Of several, the finest that the rows follow."""
    found, faults = {}, []
    for position in range(len(data.keys)):
        named = _is_named(data.name(position))
        if not (data.holds_dates(position) or (named and data.numbers(position) is None)):
            continue
        present = [v for v in with_none_for_missing(data.values(position)) if v not in (None, "")]
        count = len(set(present))
        # A column that is often empty records events, not the times of the rows.
        if len(present) >= 0.9 * data.rows and count >= (2 if named else _LEAST_TIMES):
            try:
                stamps = data.stamps(position)
                found[stamps] = _is_orderly(stamps.instants), count, named
            except ValueError as fault:
                faults.append(fault)
    best = max(found, key=found.__getitem__, default=None)
    orderly, count, named = found[best] if best else (False, 0, False)
    if faults and not ((orderly or named) and count >= 0.9 * data.rows):
        raise faults[0]
    for other, rank in found.items():
        # Where the rows follow neither, a coarser column may be the true one.
        if best and other is not best and (rank == found[best] or not (orderly or named)):
            instants = other.instants[np.argsort(best.instants, kind="stable")]
            if (instants[1:] < instants[:-1]).any():
                raise ValueError(f"{best.name} and {other.name} disagree; choose one with time=")
    return best


def _is_named(name: str) -> bool:
    return name.strip().lower() in NAMES_OF_TIME


def _column_word(data: Source, position: int) -> str | None:
    """Files put their times first, so that column is known by its values in any language."""
    name = data.name(position)
    if (
        word_for_time(name)
        or position
        or name in _ROW_NUMBERS
        or (values := data.numbers(0)) is None
    ):
        return word_for_time(name)
    dates = any(((low < values) & (values < high)).all() for low, high in (YEARS, _SERIALS))
    falling = dates and _rises(values[::-1]) and 2 * np.sum(np.diff(values[::-1]) == 1) > data.rows
    return "date" if falling or (_is_orderly(values) and read_stamps(name, values).dated) else None


def word_for_time(name: str) -> str | None:
    """The word for time in a name such as "fiscal_year" or "Time (s)"."""
    words = re.findall(r"[a-z]{2,}", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return next((word for word in _WORDS if word in (*words, name.lower().removesuffix("s"))), None)


def _runs_like_time(word: str, name: str, values: Array) -> bool:
    levels, named = np.unique(values[np.isfinite(values)]), _is_named(name)
    if len(levels) < (2 if named else _LEAST_TIMES) or np.isnan(values).mean() > 0.1:
        return False
    shuffled = len(levels) == len(values) and _is_even(levels)
    cyclic = 0 < levels[-1] <= _WORDS[word] or _COUNTER.search(name)
    return not cyclic and (named or shuffled or _is_orderly(values))


def _rises(values: Array) -> bool:
    present = values[np.isfinite(values)]
    return bool((present[1:] > present[:-1]).all())


def _is_orderly(values: Array) -> bool:
    """Whether most moves go one way, as in a series or a stack of series, and not in noise."""
    up, down = np.sum(values[1:] > values[:-1]), np.sum(values[1:] < values[:-1])
    return bool(max(up, down) > 3 * min(up, down))


def _is_even(values: Array) -> bool:
    return bool((np.diff(count_steps(gaps_between(values))[0]) == 1).all())


def _in_doubt(name: str) -> ValueError:
    return ValueError(
        f"{name} looks like time, but falls or repeats. To sort the rows by it, pass it as time= "
        "(or several parts, as in time=['year', 'month']); for several units, pass entity=; to "
        "keep the rows as they stand, pass time=range(len(data))"
    )
