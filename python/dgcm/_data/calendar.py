"""What the calendar says of each row, as codes that the sieve can search."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal
from zoneinfo import ZoneInfo

import numpy as np
from dateutil.easter import EASTER_ORTHODOX, EASTER_WESTERN, easter

from dgcm._aliases import Array, Floats, Ints
from dgcm._data import calendar_words as words
from dgcm._data import moon
from dgcm._data.clock import Clock
from dgcm._data.stamps import YEAR_DAYS

Kind = Literal["weekday", "cycle", "days", "count", "summer time"]

# The level of a day that has none.
NO_LEVEL = -1
_DAY = np.timedelta64(1, "D")
_SHORTEST_MONTH = 27.5
_ROWS_FOR_STEP = 200
_FRIDAY = 4
_FEAST_REACH = 21
# The days that a special stretch may last. The longest is Ramadan.
_RUNS = 1, 2, 3, 5, 8, 13, 21, 30
# One for each widely used rule.
_SUMMER_TIME_ZONES = "Europe/Berlin", "America/New_York", "Australia/Sydney"
# For each rule, the weekday that stands in for a day this far away.
_MOVES = {
    "the nearest weekday": [(_FRIDAY, 1), (0, -1)],
    "the Monday after": [(0, -1), (0, -2)],
    "the Friday before": [(_FRIDAY, 1), (_FRIDAY, 2)],
}


@dataclass(frozen=True)
class Code:
    """`levels` has a column for each day, and a row for each level that one day may have.

    Among "days", a term marks one level, or a run of as many neighbouring levels as one of
    `widths`. `name_of` puts a level in words. The user vouches for a `known` code.
    """

    name: str
    kind: Kind
    levels: Ints
    widths: tuple[int, ...] = (1,)
    name_of: Callable[[int], str] = str
    known: bool = False


@dataclass(frozen=True)
class Calendar:
    """`days` holds each row's column in the codes; for monthly rows, a "day" is a month.

    `periods` are a year, a week and a day, in steps. `time_of_day` is in steps too, and empty
    unless a day has several rows.
    """

    periods: tuple[float, float, float]
    days: Ints
    time_of_day: Floats
    codes: tuple[Code, ...]

    def take(self, rows: Array | slice) -> Calendar:
        """The same codes for some of the rows, so that a model of some can predict the others."""
        time_of_day = self.time_of_day[rows] if len(self.time_of_day) else self.time_of_day
        return replace(self, days=self.days[rows], time_of_day=time_of_day)


def calendar_of(clock: Clock, holidays: Array | None = None) -> Calendar | None:
    """None unless the rows have dates. Those are read on the local clock."""
    if clock.labels.dtype.kind != "M" or len(clock.ticks) < 2 or (step := _step(clock)) <= 0:
        return None
    year_days = clock.stamps.year_days if clock.stamps else YEAR_DAYS
    year, week, day = (round(length / step, 6) for length in (year_days, 7, 1))
    dates = clock.labels.astype("datetime64[D]")
    time_of_day = (clock.labels - dates) / _DAY * day if day >= 2 else np.empty(0)
    new_day = np.concatenate([[True], dates[1:] != dates[:-1]])
    dates = dates[new_day]
    if step > _SHORTEST_MONTH:
        months = round(12 / year)
        first = (dates.astype("datetime64[M]").astype(np.int64) // months * months).astype("M8[M]")
        spans = [(first.astype("M8[D]"), (first + months).astype("M8[D]"))]
        codes = list(_counts(*spans[0])) if months < 12 else []
    else:
        width = max(round(step), 1)
        # A week may be named after its first day or its last.
        spans = [(dates - back, dates - back + width) for back in sorted({0, width - 1})]
        codes = list(_day_codes(dates, width))
        if len(time_of_day) and not _changes_clocks(clock, day):
            codes += _summer_times(dates)
    if holidays is not None:
        codes += [code for span in spans for code in _holiday_codes(holidays, *span)]
    return Calendar((year, week, day), np.cumsum(new_day) - 1, time_of_day, tuple(codes))


def _step(clock: Clock) -> float:
    """In days, with months evened out."""
    gaps = np.diff(clock.labels[:_ROWS_FOR_STEP].astype("datetime64[us]")) / _DAY
    step = float(np.median(gaps / np.diff(clock.ticks[:_ROWS_FOR_STEP])))
    return round(12 * step / YEAR_DAYS) * YEAR_DAYS / 12 if step > _SHORTEST_MONTH else step


def _day_codes(dates: Array, width: int) -> Iterator[Code]:
    """For rows that are `width` days apart, or closer."""
    weekday, months = _weekday(dates), dates.astype("datetime64[M]")
    month, day = months.astype(np.int64) % 12, _day_of_month(dates)
    starts, ends = months.astype("datetime64[D]"), (months + 1).astype("datetime64[D]")
    from_end = (dates - ends).astype(np.int64)

    def days(name: str, levels: Array, longest: int, name_of: Callable[[int], str]) -> Code:
        widths = tuple(n * width for n in _RUNS if n == 1 or n * width <= longest)
        return Code(name, "days", np.atleast_2d(levels), widths if longest else (1,), name_of)

    yield Code("month", "cycle", month[None])
    yield Code("day of month", "cycle", day[None])
    yield days("date", _day_of_year(dates), 21, words.date)
    yield days("day of month", day, 5, words.day_of_month)
    yield days("end of month", _around(from_end, words.TURN_REACH), 5, words.end_of_month)
    from_easter = (dates - _easter(dates)).astype(np.int64)
    yield days("Easter", _around(from_easter, words.EASTER_REACH), 14, words.from_easter)
    from_orthodox = (dates - _easter(dates, orthodox=True)).astype(np.int64)
    if (from_orthodox != from_easter).any():
        levels = _around(from_orthodox, words.EASTER_REACH)
        yield days("Orthodox Easter", levels, 14, words.from_orthodox_easter)
    for name, levels, feasts in _lunar_calendars(dates):
        near = np.abs(levels - np.array([*feasts])[:, None]).min(axis=0) <= _FEAST_REACH
        yield days(name, _where(near, levels), 30, words.beside(feasts))
    if width > 1:
        return

    yield from _edges_of_eids(dates)
    yield Code("day of week", "weekday", weekday[None], (1, 2, 3), words.weekday)
    nth = np.array([weekday * 6 + day // 7, np.where(from_end >= -7, weekday * 6 + 5, NO_LEVEL)])
    yield days("weekday of month", nth, 0, words.nth_weekday)
    yield days("weekday of a month", _where(nth >= 0, month * 42 + nth), 0, words.nth_weekday_of)
    worked, left = np.busday_count(starts, dates), np.busday_count(dates, ends)
    late, working = left <= worked, weekday <= _FRIDAY
    turn = _where(working, _around(np.where(late, -left, worked), words.TURN_REACH))
    yield days("turn of month", turn, 5, words.turn_of("month"))
    at_quarter = month % 3 == 2 * late
    yield days("turn of quarter", _where(at_quarter, turn), 5, words.turn_of("quarter"))
    yield days("working date", _where(working, _day_of_year(dates)), 0, words.date)
    for name, level_of, name_of, rules in (
        ("date", _day_of_year, words.date, ["the nearest weekday", "the Monday after"]),
        ("day of month", _day_of_month, words.day_of_month, list(_MOVES)[1:]),
    ):
        for rule in rules:
            moved = [_where(weekday == on, level_of(dates + away)) for on, away in _MOVES[rule]]
            levels = np.array([_where(working, level_of(dates)), *moved])
            yield days(f"{name} or {rule}", levels, 0, words.moved(name_of, rule))
    # A holiday on which nothing is recorded shows in the days around it.
    absent = np.minimum(np.busday_count(dates[:-1] + 1, dates[1:]), 1) - 1
    beside = [np.append(NO_LEVEL, absent), np.append(_where(absent == 0, absent + 1), NO_LEVEL)]
    yield days("closure", np.array(beside), 0, words.beside_closure)


def _lunar_calendars(dates: Array) -> Iterator[tuple[str, Ints, Mapping[int, str]]]:
    """Each with its levels and its feasts."""
    for number, (reckoning, feasts) in enumerate(words.LUNAR_FEASTS.items()):
        yield f"lunar date {number}", moon.lunar_days(dates, reckoning), feasts
    yield "Hebrew date", moon.hebrew_days(dates), words.HEBREW_FEASTS


def _edges_of_eids(dates: Array) -> Iterator[Code]:
    """Where the moon must be seen, an Eid may come a day early or late. Each then needs a term of
    its own on the days at its edges."""
    levels = moon.lunar_days(dates, moon.ISLAMIC[0])
    for offset in range(-1, 5):
        edge = (levels == moon.level(10, 1 + offset)) | (levels == moon.level(12, 10 + offset))
        yield Code("days around Eid", "cycle", (edge * np.cumsum(edge))[None])


def _changes_clocks(clock: Clock, steps_in_day: float) -> bool:
    """Whether the stamps follow summer time already."""
    ahead = (clock.labels - clock.labels[0]) / _DAY - (clock.ticks - clock.ticks[0]) / steps_in_day
    return bool(np.ptp(ahead) > 0.5 / 24)


def _summer_times(dates: Array) -> Iterator[Code]:
    """People keep summer time even where the stamps do not."""
    days = np.clip(dates, np.datetime64("1900-01-01"), np.datetime64("2200-01-01"))
    noons = (days + np.timedelta64(12, "h")).tolist()
    for zone in map(ZoneInfo, _SUMMER_TIME_ZONES):
        if np.ptp(ahead := np.array([bool(zone.dst(noon)) for noon in noons], dtype=np.int64)):
            yield Code("summer time", "summer time", ahead[None])


def _counts(starts: Array, ends: Array) -> Iterator[Code]:
    """For rows that are months or quarters."""
    length = (ends - starts).astype(np.int64)
    each = (length + 6 - (np.arange(7)[:, None] - _weekday(starts)) % 7) // 7
    sundays = _easter(starts)

    def near_easter(first: int, stop: int) -> Ints:
        overlap = np.minimum(ends, sundays + stop) - np.maximum(starts, sundays + first)
        return np.asarray(np.maximum(overlap.astype(np.int64), 0))

    counts = [
        ("number of days", length),
        ("leap day", (length == 29) | ((length == 91) & (_day_of_year(starts) > 300))),
        ("number of working days", each[:5].sum(axis=0)),
        *((f"number of {words.weekday(day)}s", each[day]) for day in range(7)),
        ("Easter", near_easter(-7, 0)),
        ("Easter", near_easter(0, 2)),
        ("Whitsun", near_easter(49, 51)),
        *_lunar_counts(starts, ends),
    ]
    return (Code(name, "count", count.astype(np.int64)[None]) for name, count in counts)


def _lunar_counts(starts: Array, ends: Array) -> Iterator[tuple[str, Ints]]:
    """The days that each row has of a feast, or of the time before it."""
    span, level = np.arange(starts[0], ends[-1]), moon.level
    chinese, islamic, hindu = (
        moon.lunar_days(span, one[0]) for one in (moon.CHINESE, moon.ISLAMIC, moon.HINDU)
    )
    for name, levels, first, stop in (
        ("Lunar New Year", chinese, 0, level(1)),
        *(("Lunar New Year", chinese, level(1), level(1) + days) for days in (1, 7, 15)),
        ("Mid-Autumn Festival", chinese, level(8, 15), level(8, 16)),
        ("Ramadan", islamic, level(9), level(10)),
        ("Eid al-Fitr", islamic, level(10), level(10, 4)),
        ("Eid al-Adha", islamic, level(12, 10), level(12, 14)),
        *(("Diwali", hindu, level(8) - days, level(8)) for days in (1, 13)),
        ("High Holidays", moon.hebrew_days(span) - moon.HEBREW_REACH, 0, 22),
    ):
        days = span[(first <= levels) & (levels < stop)]
        yield name, np.searchsorted(days, ends) - np.searchsorted(days, starts)


def _holiday_codes(holidays: Array, starts: Array, ends: Array) -> Iterator[Code]:
    """Their common effect, and what each of them may add to it."""
    before, through = np.searchsorted(holidays, starts), np.searchsorted(holidays, ends)
    yield Code("holidays", "count", (through - before)[None], known=True)
    levels = _where(through > before, before - before[0])[None]
    yield Code("holidays", "days", levels, name_of=lambda _: "holidays", known=True)


def _weekday(dates: Array) -> Ints:
    """Monday is 0."""
    return np.asarray((dates - np.datetime64("2024-01-01")).astype(np.int64) % 7)


def _day_of_month(dates: Array) -> Ints:
    return np.asarray((dates - dates.astype("datetime64[M]")).astype(np.int64))


def _day_of_year(dates: Array) -> Ints:
    """From 1 March, so that a leap day moves no other date and Christmas adjoins the New Year."""
    march = (dates.astype("datetime64[M]") - 2).astype("datetime64[Y]").astype("datetime64[M]") + 2
    return np.asarray((dates - march).astype(np.int64))


def _easter(dates: Array, orthodox: bool = False) -> Array:
    """Easter Sunday of each date's year, within the years for which it is defined."""
    years = np.clip(dates.astype("datetime64[Y]").astype(np.int64) + 1970, 1583, 4099)
    first = int(years.min())
    method: Literal[2, 3] = EASTER_ORTHODOX if orthodox else EASTER_WESTERN
    sundays = [easter(year, method) for year in range(first, int(years.max()) + 1)]
    return np.asarray(np.array(sundays, dtype="datetime64[D]")[years - first])


def _around(offsets: Array, reach: int) -> Ints:
    return _where(np.abs(offsets) <= reach, offsets + reach)


def _where(applies: Array, levels: Array) -> Ints:
    return np.where(applies, levels, NO_LEVEL)
