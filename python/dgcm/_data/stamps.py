"""Time stamps as users hold them: dates, ISO strings or plain numbers."""

from __future__ import annotations

import datetime as dt
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from dgcm._aliases import Array, Bools
from dgcm._data.columns import with_none_for_missing

_ISO = re.compile(r"\d{4}-\d\d(-\d\d([T ].*)?)?")
_OFFSET = re.compile(r".*:\d\d(\.\d+)? ?(Z|[-+]\d\d(:?\d\d)?)")
_OTHER_DATE = re.compile(
    r"(\d{1,2}([-/.])\d{1,2}\2\d{2,4}|\d{4}([-/.])\d{1,2}\3\d{1,2}"
    r"|\d{1,2}[- ][A-Z][a-z]{2,8}[- ]\d{2,4}|[A-Z][a-z]{2,8}\.? (\d{1,2}, )?\d{4}"
    r"|\d{4}[- ]?[QM]\d\d?|(19|20)\d\d[01]\d[0-3]\d)([ T]\d.*)?"
)


@dataclass(frozen=True, eq=False)
class Stamps:
    """`instants` put rows in order. `labels` are what users see: local time, if there is a zone."""

    name: str
    instants: Array
    labels: Array
    zoned: bool = False

    @property
    def dated(self) -> bool:
        return self.instants.dtype.kind == "M"

    def missing(self) -> Bools:
        return np.asarray(~np.isfinite(self.instants))

    def take(self, rows: Array) -> Stamps:
        return Stamps(self.name, self.instants[rows], self.labels[rows], self.zoned)


def looks_like_date(value: object) -> bool:
    if isinstance(value, str):
        return bool(_ISO.fullmatch(value.strip()) or _OTHER_DATE.fullmatch(value.strip()))
    return isinstance(value, dt.date | np.datetime64)


def read_stamps(name: str, raw: Array) -> Stamps:
    if raw.dtype.kind in "iufMm":
        raw = _unpacked_dates(raw) if raw.dtype.kind in "iu" else raw
        return Stamps(name, raw, raw)
    items = [
        item.strip() or None if isinstance(item, str) else item
        for item in with_none_for_missing(raw)
    ]
    present = [item for item in items if item is not None]
    for item in present:
        if not (_ISO.fullmatch(item) if isinstance(item, str) else looks_like_date(item)):
            raise ValueError(
                f"{name} holds {item!r}, which is not a date in ISO form (2024-01-31) and could "
                "be misread; parse it with pandas.to_datetime(..., format=...), or check header="
            )
    try:
        if not any(map(_has_zone, present)):
            moments = np.array(items, dtype="datetime64[us]")
            return Stamps(name, moments, moments)
        return _zoned_stamps(name, items)
    except ValueError as error:
        raise ValueError(f"{name} cannot be read as dates: {error}") from error


def _unpacked_dates(numbers: Array) -> Array:
    """Integers like 202401 or 20240131 as dates, if all are; as numbers they would jump."""
    if len(numbers) <= 12:
        return numbers
    months, days = (
        divmod(numbers, 100) if numbers.min() > 10**7 else (numbers, np.ones_like(numbers))
    )
    if not (months.min() > 150_000 and months.max() < 230_000):
        return numbers
    years, months = divmod(months.astype(np.int64), 100)
    if not ((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)).all() or not np.ptp(
        months
    ):
        return numbers
    first_days = (12 * (years - 1970) + months - 1).astype("datetime64[M]").astype("datetime64[D]")
    return np.asarray(first_days + (days - 1).astype("timedelta64[D]"))


def _has_zone(item: Any) -> bool:
    if isinstance(item, str):
        return bool(_OFFSET.fullmatch(item))
    return getattr(item, "tzinfo", None) is not None


def _zoned_stamps(name: str, items: list[Any]) -> Stamps:
    if not all(item is None or _has_zone(item) for item in items):
        raise ValueError("some have a time zone and some do not")
    moments = [dt.datetime.fromisoformat(i) if isinstance(i, str) else i for i in items]
    local = np.array([m and m.replace(tzinfo=None) for m in moments], dtype="datetime64[us]")
    offsets = np.array([m and m.utcoffset() for m in moments], dtype="timedelta64[us]")
    return Stamps(name, local - offsets, local, zoned=True)


def show(label: Any) -> str:
    """A time stamp as text, without a clock time of midnight."""
    if isinstance(label, np.datetime64):
        return str(np.datetime_as_string(label, unit="auto")).replace("T", " ")
    return str(label)
