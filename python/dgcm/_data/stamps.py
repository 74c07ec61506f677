"""Time stamps as users hold them: dates, text, calendar parts or plain numbers."""

from __future__ import annotations

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from dateutil.parser import parserinfo

from dgcm._aliases import Array, Bools
from dgcm._data.columns import with_none_for_missing
from dgcm._data.date_text import read_dates

# Fewer integers than this may all be dates by chance.
_LEAST_PACKED = 13
_SHORTEST_MONTH = np.timedelta64(28, "D")
YEARS = 1500, 2301
YEAR_DAYS = 365.25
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
    year_days: float = YEAR_DAYS

    @property
    def dated(self) -> bool:
        return self.instants.dtype.kind == "M"

    @property
    def given(self) -> Any:
        """What picks these rows out of the user's frame."""
        return self.labels if self.own is None else self.own

    def missing(self) -> Bools:
        return np.asarray(~np.isfinite(self.instants))

    def take(self, rows: Array | slice) -> Stamps:
        own = None if self.own is None else self.own[rows]
        return replace(self, instants=self.instants[rows], labels=self.labels[rows], own=own)


def are_years(numbers: Array) -> bool:
    return numbers.dtype.kind in "iuf" and bool(((YEARS[0] < numbers) & (numbers < YEARS[1])).all())


def read_stamps(name: str, raw: Array, least_packed: int = _LEAST_PACKED) -> Stamps:
    """Numbers like 202401 or 20240131 are dates, if there are `least_packed` and all are."""
    if raw.dtype.kind in "iufMm":
        dates = _unpacked(raw) if raw.dtype.kind in "iuf" and len(raw) >= least_packed else None
        return Stamps(name, raw, raw) if dates is None else Stamps(name, dates, dates, own=raw)
    items = [i.strip() or None if isinstance(i, str) else i for i in with_none_for_missing(raw)]
    if all(item is None or str(item).isdigit() for item in items):
        return read_stamps(name, np.array(items, dtype=np.float64), 1)
    if all(hasattr(item, "calendar") for item in items):
        return _model_dates(name, raw)
    moments = [getattr(item, "start_time", item) for item in read_dates(name, items)]
    offsets = [m.utcoffset() if isinstance(m, dt.datetime) else None for m in moments]
    if (naive := offsets.count(None)) == len(moments):
        local = np.array(moments, dtype="datetime64[us]")
        return Stamps(name, local, local)
    if naive > items.count(None):
        raise ValueError(f"{name} has dates with a time zone and dates without one")
    local = np.array([m and m.replace(tzinfo=None) for m in moments], dtype="datetime64[us]")
    instants = local - np.array(offsets, dtype="timedelta64[us]")
    return Stamps(name, instants, local, zoned=True, own=np.array(moments))


def _model_dates(name: str, raw: Array) -> Stamps:
    """cftime's dates, as of a year with 365 or 360 days. Their months are ours, but their days
    have to be counted on their own calendar. The label of 30 February is that month's last day."""
    parts = np.array([(t.year, t.month, t.day, t.hour, t.minute, t.second) for t in raw]).T
    months = (12 * (parts[0] - 1970) + parts[1] - 1).astype("datetime64[M]")
    days = np.minimum(months.astype("M8[D]") + (parts[2] - 1), (months + 1).astype("M8[D]") - 1)
    labels = days.astype("datetime64[s]") + np.dot([3600, 60, 1], parts[3:])
    if (np.diff(np.unique(labels)) >= _SHORTEST_MONTH).all():
        return Stamps(name, labels, labels, own=raw)
    if len(calendars := sorted({t.calendar for t in raw})) > 1:
        raise ValueError(f"{name} mixes the calendars {calendars}; use xarray's convert_calendar")
    epoch = raw[0].replace(year=1970, month=1, day=1, hour=0, minute=0, second=0, microsecond=0)
    instants = np.datetime64("1970", "us") + (raw - epoch).astype("timedelta64[us]")
    year_days = (epoch.replace(year=1974) - epoch).days / 4
    return Stamps(name, instants, labels, own=raw, year_days=year_days)


def _unpacked(numbers: Array) -> Array | None:
    present = np.isfinite(numbers)
    whole = numbers[present]
    if not len(whole) or not 1e5 < whole.min() <= whole.max() < 1e14 or (whole % 1).any():
        return None
    names = ("year", *PARTS[2:])[: len(str(int(whole[0]))) // 2 - 1]
    parts = {part: whole // 100**i % 100 for i, part in enumerate(names[::-1])}
    parts["year"] = whole // 100 ** (len(names) - 1)
    dates = np.full(len(numbers), "NaT", dtype="datetime64[s]")
    dates[present] = dates_of(parts)
    return dates if are_years(parts["year"]) and not np.isnat(dates[present]).any() else None


def dates_of(parts: Mapping[str, Array]) -> Array:
    """From a year and other `PARTS`, with NaT where there is no such date."""
    year, quarter, month, day, hour, minute, second = (
        np.nan_to_num(part_numbers(parts[part]), nan=-1).astype(np.int64)
        if part in parts
        else np.int64(i < 4)
        for i, part in enumerate(PARTS)
    )
    month = month if "month" in parts else 3 * quarter - 2
    months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    real = (year > 0) & (month >= 1) & (month <= 12) & (days.astype(months.dtype) == months)
    real &= (hour >= 0) & (hour <= 24) & (np.maximum(minute, second) < 60)
    seconds = days.astype("datetime64[s]") + (3600 * hour + 60 * minute + second)
    return np.where(real, seconds, np.datetime64("NaT", "s"))


def part_numbers(values: Array) -> Array:
    """Names such as "Jan" or "Q1" as numbers, and NaN for other text."""
    if values.dtype.kind in "iuf":
        return values
    month, texts = parserinfo().month, (str(value).removeprefix("Q") for value in values)
    return np.array([text if text.isdigit() else month(text) for text in texts], dtype=np.float64)


def show(label: Any) -> str:
    """A time stamp as text, without a clock time of midnight."""
    if isinstance(label, np.datetime64):
        return str(np.datetime_as_string(label, unit="auto")).replace("T", " ")
    return str(label)
