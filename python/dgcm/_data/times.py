"""What gives a table its times, when the call names none.

Dates put the rows in order. Numbers that look like time must rise already, in every unit.
"""

from __future__ import annotations

import contextlib
import re
import warnings
from collections.abc import Sequence

import numpy as np

from dgcm._aliases import Array, Ints
from dgcm._data.clock import count_steps, gaps_between
from dgcm._data.fields import Field, stamps_of
from dgcm._data.stamps import PARTS, Stamps, are_years

# Under these names, values are times in any order. A "time" or "birth_year" may be a measurement.
_NAMES_OF_TIME = "year", "date", "datetime", "timestamp"
# From coarse to fine, each with the largest value that it takes as part of a date.
_WORDS = {"year": 0, "fyear": 0, "yr": 0, "quarter": 4, "month": 12, "week": 53, "date": 0}
_WORDS |= {"day": 31, "hour": 24, "minute": 60, "datetime": 0, "timestamp": 0, "period": 0}
_WORDS |= dict.fromkeys(["time", "unix", "timestep", "step", "wave", "visit", "round", "t"], 0)
# As in "days_to_expiry" or "day_of_year", which start again.
_COUNTER = re.compile(r"[ _](since|to|until|of|per)[ _]", re.IGNORECASE)
_ROW_NUMBERS = "", "index", "Unnamed: 0"
# A spreadsheet's numbers for days.
_SERIALS = 20_000, 60_000
# A column with fewer values is a label, unless its name says otherwise.
_LEAST_TIMES = 5
_FILLED = 0.9


class _Claim:
    """What may be the times, and how it runs within the units: it is `orderly` if most moves go
    one way, as in a series or a stack of series and not in noise, and `once` if none repeats."""

    def __init__(self, stamps: Stamps, fields: Sequence[Field], units: Ints | None = None) -> None:
        rows = np.flatnonzero(~stamps.missing())
        codes = np.zeros_like(rows) if units is None else units[rows]
        levels, ranks = np.unique(stamps.instants[rows], return_inverse=True)
        order = np.argsort(codes, kind="stable")
        moves = np.diff(ranks[order])[np.diff(codes[order]) == 0]
        up, down = np.sum(moves > 0), np.sum(moves < 0)
        self.stamps, self.fields, self.levels = stamps, fields, levels[: None if up + down else 0]
        self.rises, self.orderly = up == len(moves), max(up, down) > 3 * min(up, down)
        self.once = np.diff(np.sort(codes * len(levels) + ranks)).all()
        self.sorts, self.named = stamps.dated and len(fields) == 1, all(map(_is_named, fields))
        self.trusted = self.sorts and (self.orderly or self.named) and (units is None or self.once)

    def rank(self) -> tuple[object, ...]:
        """First the finest dates that the rows follow, then numbers that rise, then any dates."""
        followed = self.orderly if self.trusted else self.rises
        return self.trusted, followed, self.sorts * len(self.levels), self.named, self.stamps.dated


def find_times(
    index: Sequence[Field], columns: Sequence[Field], units: Ints | None, role: str
) -> tuple[Stamps | None, Sequence[Field]]:
    """The times, and the fields that hold them."""
    if dates := index_dates(index, role):
        return dates, index
    claims, faults = _claims(columns if units is None else [*columns, *index], units)
    texts = [one for one in (*index, *columns) if _is_falling_text(one, one in columns[:1])]
    faults += [_in_doubt(f"the text in {one.name or 'the index'!r}", units) for one in texts]
    best = max(claims, key=_Claim.rank, default=None)
    if faults and not (best and best.trusted and best.once):
        raise faults[0]
    if best and best.sorts:
        order = np.argsort(best.stamps.instants, kind="stable")
        for other in (one for one in claims if not best.trusted or one.rank() == best.rank()):
            if (other.stamps.instants[order[1:]] < other.stamps.instants[order[:-1]]).any():
                names = f"{best.stamps.name} and {other.stamps.name}"
                raise ValueError(f"{names} disagree; choose one with time=")
    elif units is None and (not best or any(word_for_time(one.name) for one in index)):
        return index_times(index, role), index
    elif best and not best.rises:
        raise _in_doubt(claims[0].stamps.name, units)
    elif best and units is None:
        # Even steps say no more than the index does, unless that has gaps.
        steps = best.stamps.instants, *(one.values for one in index if _is_numeric(one))
        if all(map(_is_even, steps)):
            return index_times(index, role), index
    return (best.stamps, best.fields) if best else (None, [])


def index_dates(index: Sequence[Field], role: str) -> Stamps | None:
    """The index, if it holds dates as such. Numbers are never taken for them."""
    dated = len(index) > 1 or any(one.holds_dates or _is_text_for_dates(one) for one in index)
    stamps = stamps_of(index, f"the index of {role}") if dated else None
    return stamps if stamps and stamps.dated else None


def index_times(index: Sequence[Field], role: str) -> Stamps | None:
    """Its dates, or its numbers if they rise. Others are labels, unless they look like time."""
    if len(index) != 1 or not (_is_numeric(index[0]) or _is_named(index[0])):
        return index_dates(index, role)
    name = index[0].name
    stamps = index[0].stamps(f"the index {f'{name!r} ' * bool(name)}of {role}")
    numbers = stamps.instants
    if numbers.dtype.kind in "iuf" and np.array_equal(numbers, np.arange(len(numbers))):
        return None
    if stamps.dated or (claim := _Claim(stamps, index)).rises:
        return stamps
    # Sorting a frame by hand scrambles or reverses its old row numbers, which then mean nothing.
    row_numbers = numbers.dtype.kind in "iu" and name in _ROW_NUMBERS
    if word_for_time(name) or (claim.orderly and not row_numbers):
        raise _in_doubt(stamps.name)
    if row_numbers and are_years(numbers):
        message = f"{stamps.name} does not rise, and is taken for row numbers; if it holds years, "
        warnings.warn(message + "pass it as time=", stacklevel=2)
    return None


def word_for_time(name: str) -> str | None:
    """The word for time in a name such as "fiscal_year" or "Time (s)"."""
    words = re.findall(r"[a-z]{2,}", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return next((word for word in _WORDS if word in (*words, name.lower().removesuffix("s"))), None)


def is_time(field: Field) -> bool:
    """Whether an index says so itself: by its dates, its name, or its years."""
    return field.holds_dates or bool(word_for_time(field.name)) or are_years(field.values)


def holds_times(field: Field, first: bool) -> bool:
    """Whether a column holds dates in any form, and so is no series."""
    packed = _word(field, first) and field.stamps("").dated
    return field.holds_dates or _is_text_for_dates(field) or bool(packed)


def _claims(fields: Sequence[Field], units: Ints | None) -> tuple[list[_Claim], list[ValueError]]:
    """From coarse to fine; and why other fields of date text cannot be read."""
    words = {one: _word(one, one is fields[0]) for one in fields}
    numbers = [one for word in _WORDS for one in fields if words[one] == word]
    claims, faults = [], []
    for field in numbers + [one for one in fields if one.holds_dates or _is_text_for_dates(one)]:
        try:
            claim = _Claim(field.stamps(f"the column {field.name!r}"), [field], units)
            claims += [claim] * _looks_like_time(claim, words[field], units is not None)
        except ValueError as fault:
            filled = [str(value) for value in field.values if value and value == value]
            varied = len(set(filled)) >= (2 if _is_named(field) else _LEAST_TIMES)
            faults += [fault] * (varied and len(filled) >= _FILLED * len(field.part))
    if len(parts := [one for one in fields if one.name.lower() in PARTS]) > 1:
        with contextlib.suppress(ValueError):
            claims.append(_Claim(stamps_of(parts, f"the date in {parts[0].name!r}"), parts, units))
    if claims and len(numbers) > 1 and not any(one.sorts or one.rises for one in claims):
        # A year may repeat while a week rises. Their pairs are numbered in order.
        table = np.column_stack([one.values.astype(np.float64) for one in numbers])
        ranks = np.unique(table, axis=0, return_inverse=True)[1].ravel()
        claims.append(_Claim(Stamps("time", ranks, ranks), numbers, units))
    return claims, faults


def _looks_like_time(claim: _Claim, word: str | None, in_panel: bool) -> bool:
    """Not so events, which leave a column often empty; labels; measurements; and cycles."""
    levels, missing = claim.levels, claim.stamps.missing()
    if len(levels) < 2 or missing.mean() > 1 - _FILLED:
        return False
    varied = claim.named or len(levels) >= _LEAST_TIMES
    if word and not claim.sorts:
        shuffled = claim.once and (2 * len(levels) < len(missing) or _is_even(levels))
        if not (claim.named or claim.orderly or shuffled):
            return False
        cyclic = levels.dtype.kind != "m" and 0 < levels[-1] <= _WORDS[word]
        varied = varied and not (cyclic or _COUNTER.search(claim.fields[0].name))
    return bool(varied or (in_panel and claim.once))


def _word(field: Field, first: bool) -> str | None:
    """For numbers that may be times. Files put those first, so there any language will do."""
    word = word_for_time(field.name)
    if not (word or first or field.in_index) or not _is_numeric(field):
        return None
    if word or (field.in_index and are_years(field.values)):
        return word or "year"
    if field.name in _ROW_NUMBERS or (values := field.values).dtype.kind == "m":
        return None
    dates = are_years(values) or ((_SERIALS[0] < values) & (values < _SERIALS[1])).all()
    falling = dates and 2 * np.sum(values[:-1] == values[1:] + 1) > len(values)
    packed = (stamps := field.stamps("")).dated and _Claim(stamps, [field]).orderly
    return "date" if falling or packed else None


def _is_falling_text(field: Field, first: bool) -> bool:
    """Such as "FY2019" or "23:59", newest first: no date, but not to be taken as it stands."""
    word = word_for_time(field.name)
    if not (word or first or field.in_index) or field.holds_dates or _is_numeric(field):
        return False
    texts = [str(value) for value in field.values[:12]]
    timed = all(re.search(r"\d" if word else r"(19|20)\d\d", text) for text in texts)
    return timed and len(texts) >= _LEAST_TIMES and texts == sorted(set(texts), reverse=True)


def _is_numeric(field: Field) -> bool:
    return not field.holds_dates and field.values.dtype.kind in "iufm"


def _is_named(field: Field) -> bool:
    return field.name.strip().lower() in _NAMES_OF_TIME


def _is_text_for_dates(field: Field) -> bool:
    return _is_named(field) and not _is_numeric(field)


def _is_even(values: Array) -> bool:
    return bool((np.diff(count_steps(gaps_between(values))[0]) == 1).all())


def _in_doubt(name: str, units: Ints | None = None) -> ValueError:
    fault = "falls or repeats" if units is None else "does not rise within each unit"
    others = "; for several units, pass entity=; to keep the order, pass time=range(len(data))"
    return ValueError(
        f"{name} looks like time, but {fault}. To sort the rows by it, pass it as time= (or "
        f"several parts, as in time=['year', 'month']){others * (units is None)}"
    )
