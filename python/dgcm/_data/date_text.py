"""Dates as text. dateutil reads them; these rules only keep it from guessing."""

from __future__ import annotations

import contextlib
import datetime as dt
import functools
import re
from typing import Any

import numpy as np
from dateutil import parser

_DATE = re.compile(
    r"(\w+,? )?\d{1,4}([-/.]) ?\d\d?\2 ?\d{1,4}(?!\.?\d).*|(19|20)\d\d[01]\d[0-3]\d([T ].*)?"
    r"|\d{4}[-/](0?[1-9]|1[0-2])|\d\d?[-/]\d{4}|\d{4}[-: ]?[QMW]\d\d?|Q\d[-/ ]\d{4}"
    r"|(?=.*\d\d).*(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(r?uary|ch|il|e|y|ust|t|t?[eo]mber|ober)?(?![a-z]).*",
    re.IGNORECASE,
)
_YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})")
_PERIOD = re.compile(r"(?=.*(\d{4}))(?:\d{4}[-: ]?)?([QMW])(\d\d?)(?:[-/ ]\d{4})?", re.IGNORECASE)
_CLOCK = re.compile(r"(?<![\d+-])\d\d?:\d\d[\d:.]*( ?[AP]M)?", re.IGNORECASE)
_NEW_YEAR = dt.datetime(2000, 1, 1)
_FIX = "parse it with pandas.to_datetime(..., format=...)"


def looks_like_date(value: object) -> bool:
    if isinstance(value, str):
        return bool(_DATE.fullmatch(value.strip()))
    # Periods and the dates of climate models have a year too.
    return isinstance(value, np.datetime64) or hasattr(value, "year")


def read_dates(name: str, items: list[Any]) -> list[Any]:
    """With the text in the one reading that fits all of it: month first, or day first."""
    texts = [item for item in dict.fromkeys(items) if item is not None]
    for item in texts:
        if not looks_like_date(item):
            raise ValueError(
                f"{name} holds {item!r}, which is not a date; {_FIX}, or check header="
            )
    texts = [item for item in texts if isinstance(item, str)]
    orders = [r"\4-\1-\3", r"\4-\3-\1"][: 1 + any(map(_YEAR_LAST.search, texts))]
    reading, *others = sorted((_reading(texts, order) for order in orders), key=len, reverse=True)
    if len(reading) < len(texts):
        fault = texts[len(reading)]
        raise ValueError(
            f"{name} holds {fault!r}, which cannot be read as a date with a full year; {_FIX}"
        )
    for other in others:
        if len(other) == len(texts) and other != reading:
            text = next(text for text in texts if other[text] != reading[text])
            raise ValueError(f"{name} holds {text!r}, which has the day or the month first; {_FIX}")
    return [reading.get(item, item) for item in items]


def _reading(texts: list[str], order: str) -> dict[str, dt.datetime]:
    """Up to the first that cannot be read. Days and times of day repeat, so each is read once."""
    reading, parsed = {}, functools.cache(lambda text: _parsed(_YEAR_LAST.sub(order, text)))
    with contextlib.suppress(ValueError, OverflowError):
        for text in texts:
            day = parsed(_CLOCK.sub("0:00", text, count=1))
            time = parsed(f"2000-01-01 {clock[0]}") if (clock := _CLOCK.search(text)) else day
            reading[text] = dt.datetime.combine(day, time.time(), day.tzinfo)
    return reading


def _parsed(text: str) -> dt.datetime:
    if period := _PERIOD.fullmatch(text):
        year, kind, number = int(period[1]), period[2].upper(), int(period[3])
        if kind == "W":
            return dt.datetime.fromisocalendar(year, number, 1)
        return dt.datetime(year, 3 * number - 2 if kind == "Q" else number, 1)
    if not re.search(r"(?<![\d+])\d{4}", text):
        raise ValueError("the century is in doubt")
    # pandas writes a week as its first and last day.
    moment: dt.datetime = parser.parse(re.sub(r"(?<=-..)/\d{4}-.*", "", text), default=_NEW_YEAR)
    offset = moment.utcoffset()
    return moment.replace(tzinfo=None if offset is None else dt.timezone(offset))
