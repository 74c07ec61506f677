"""Time stamps as users hold them: dates, text, calendar parts or plain numbers."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from dateutil import parser

from dgcm._aliases import Array, Bools
from dgcm._data.columns import with_none_for_missing

_ISO = re.compile(r"\d{4}-?(W\d\d|\d\d-?\d\d([T ]\d\d:?[\d:.]+(Z|[-+][\d:]+)?)?)")
_DATE = re.compile(
    r"(\w+,? )?\d{1,4}([-/.]) ?\d\d?\2 ?\d{1,4}(?!\.?\d).*|(19|20)\d\d[01]\d[0-3]\d(T.*)?"
    r"|\d{4}[-/](0?[1-9]|1[0-2])|\d\d?/\d{4}|\d{4}[-: ]?[QMW]\d\d?|Q\d[-/ ]\d{4}"
    r"|(?=.*\d\d).*(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(r?uary|ch|il|e|y|ust|t|t?[eo]mber|ober)?(?![a-z]).*",
    re.IGNORECASE,
)
_YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})")
_PERIOD = re.compile(r"(?=.*(\d{4}))(?:\d{4}[-: ]?)?([QM])(\d\d?)(?:[-/ ]\d{4})?", re.IGNORECASE)
_NEW_YEAR = dt.datetime(2000, 1, 1)
# Fewer integers than this may all be dates by chance.
_LEAST_PACKED = 13
YEARS = 1500, 2200
PARTS = ("year", "quarter", "month", "day", "hour", "minute", "second")


@dataclass(frozen=True, eq=False)
class Stamps:
    """`instants` put rows in order, and `labels` are the same on the local clock.

    `own` holds the user's labels where those are something else, such as periods.
    """

    name: str
    instants: Array
    labels: Array
    zoned: bool = False
    own: Any = None

    @property
    def dated(self) -> bool:
        return self.instants.dtype.kind == "M"

    def missing(self) -> Bools:
        return np.asarray(~np.isfinite(self.instants))

    def take(self, rows: Array | slice) -> Stamps:
        own = None if self.own is None else self.own[rows]
        return replace(self, instants=self.instants[rows], labels=self.labels[rows], own=own)


def are_years(numbers: Any) -> bool:
    return len(numbers) > 0 and bool(YEARS[0] < np.min(numbers) <= np.max(numbers) < YEARS[1])


def looks_like_date(value: object) -> bool:
    if isinstance(value, str):
        return bool(_DATE.fullmatch(value.strip()))
    return isinstance(value, dt.date | np.datetime64) or hasattr(value, "start_time")


def read_stamps(name: str, raw: Array, least_packed: int = _LEAST_PACKED) -> Stamps:
    """Numbers like 202401 or 20240131 are dates, if there are `least_packed` and all are."""
    if raw.dtype.kind in "iufMm":
        dates = _unpacked(raw) if raw.dtype.kind in "iuf" and len(raw) >= least_packed else None
        return Stamps(name, raw, raw) if dates is None else Stamps(name, dates, dates, own=raw)
    items = [i.strip() or None if isinstance(i, str) else i for i in with_none_for_missing(raw)]
    if all(item is None or str(item).isdigit() for item in items):
        return read_stamps(name, np.array(items, dtype=np.float64), 1)
    moments = _moments(name, items)
    offsets = [m.utcoffset() if isinstance(m, dt.datetime) else None for m in moments]
    if (naive := offsets.count(None)) == len(moments):
        local = np.array(moments, dtype="datetime64[us]")
        return Stamps(name, local, local)
    if naive > items.count(None):
        raise ValueError(f"{name} has dates with a time zone and dates without one")
    local = np.array([m and m.replace(tzinfo=None) for m in moments], dtype="datetime64[us]")
    instants = local - np.array(offsets, dtype="timedelta64[us]")
    return Stamps(name, instants, local, zoned=True, own=np.array(moments))


def _moments(name: str, items: list[Any]) -> list[Any]:
    """The one reading that fits every item, with the month first or the day first."""
    fix = "parse it with pandas.to_datetime(..., format=...)"
    for item in items:
        if item is not None and not looks_like_date(item):
            raise ValueError(f"{name} holds {item!r}, which is not a date; {fix}, or check header=")
    two_ways = any(isinstance(item, str) and _YEAR_LAST.search(item) for item in items)
    readings, faults = [], []
    for order in [r"\3-\1-\2", r"\3-\2-\1"][: 1 + two_ways]:
        reading = []
        try:
            for item in items:
                reading.append(_moment(item, order))
            readings.append(reading)
        except (ValueError, OverflowError):
            faults.append(len(reading))
    if not readings:
        fault = items[max(faults)]
        raise ValueError(f"{name} holds {fault!r}, which is not a date with a full year; {fix}")
    for item, one, other in zip(items, readings[0], readings[-1], strict=True):
        if one != other:
            raise ValueError(f"{name} holds {item!r}, which has the day or the month first; {fix}")
    return readings[0]


def _moment(item: Any, order: str) -> Any:
    if not isinstance(item, str):
        return getattr(item, "start_time", item)
    # The general parser takes a hundred times as long.
    if _ISO.fullmatch(item):
        return dt.datetime.fromisoformat(item)
    if period := _PERIOD.fullmatch(item):
        months = 3 if period[2] in "Qq" else 1
        return dt.datetime(int(period[1]), months * (int(period[3]) - 1) + 1, 1)
    if not re.search(r"(?<![\d+])\d{4}", item):
        raise ValueError("the century is in doubt")
    return parser.parse(_YEAR_LAST.sub(order, item), default=_NEW_YEAR)


def _unpacked(numbers: Array) -> Array | None:
    present = np.isfinite(numbers)
    whole = numbers[present]
    if not len(whole) or not 1e5 < whole.min() <= whole.max() < 1e14 or (whole % 1).any():
        return None
    names = ("year", *PARTS[2:])[: len(str(int(whole[0]))) // 2 - 1]
    parts = {part: whole // 100**i % 100 for i, part in enumerate(names[::-1])}
    parts["year"] = whole // 100 ** (len(names) - 1)
    if not 1500 < parts["year"].min() <= parts["year"].max() < 2300:
        return None
    dates = np.full(len(numbers), "NaT", dtype="datetime64[s]")
    dates[present] = dates_of(parts)
    return None if np.isnat(dates[present]).any() else dates


def dates_of(parts: Mapping[str, Array]) -> Array:
    """From a year and other `PARTS`, with NaT where there is no such date."""
    year, quarter, month, day, hour, minute, second = (
        np.nan_to_num(parts.get(part, int(i < 4)), nan=-1).astype(np.int64)
        for i, part in enumerate(PARTS)
    )
    month = month if "month" in parts else 3 * quarter - 2
    months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    real = (year > 0) & (month >= 1) & (month <= 12) & (days.astype(months.dtype) == months)
    real &= (hour >= 0) & (hour <= 24) & (np.maximum(minute, second) < 60)
    seconds = days.astype("datetime64[s]") + (3600 * hour + 60 * minute + second)
    return np.where(real, seconds, np.datetime64("NaT", "s"))


def month_numbers(values: Array) -> Array:
    """Names such as "Jan" as numbers, and NaN for other text."""
    if values.dtype.kind in "iuf":
        return values
    month = parser.parserinfo().month
    return np.array([v if str(v).isdigit() else month(str(v)) for v in values], dtype=np.float64)


def show(label: Any) -> str:
    """A time stamp as text, without a clock time of midnight."""
    if isinstance(label, np.datetime64):
        return str(np.datetime_as_string(label, unit="auto")).replace("T", " ")
    return str(label)
