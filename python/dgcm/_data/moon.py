"""Days in the calendars that follow the moon.

Most differ only in the hour by which a month's new moon must have come, and in how they number
their months.
"""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from dgcm._aliases import Array, Floats, Ints

# A month's 30 levels start this long before it, so that eves adjoin their feasts.
_EVE = 13
# Levels are counted from this many days before the Hebrew new year, which is just before Purim.
HEBREW_REACH = 200

_MONTH = 29.530588861
# The first mean new moon of 2000, in days since 1970.
_EPOCH = 10_962.5969
# At the epoch and for each month, in degrees: the anomalies of the sun and of the moon, and the
# moon's distance from its node.
_ANGLES = np.array([[2.5534, 201.5643, 160.7108], [29.1053567, 385.81693528, 390.67050284]])
# The leading terms of the lunar theory: days, times the sine of these multiples of the angles.
_TERMS = {(0, 1, 0): -0.4072, (1, 0, 0): 0.1724, (0, 2, 0): 0.0161, (0, 0, 2): 0.0104}
_TERMS |= {(-1, 1, 0): 0.0074, (1, 1, 0): -0.0051, (2, 0, 0): 0.0021, (0, 1, -2): -0.0011}


class Reckoning(NamedTuple):
    """A month starts on the day (in UTC) of the moment `hours` after the moon reaches `phase`.

    In a year that keeps to the seasons, the first month starts with the sun in the 30 degrees from
    `longitude`, and a month in which it leaves no such sign is a leap month.
    """

    hours: float
    longitude: float | None = None
    phase: float = 0.0


# China, Korea and Vietnam share one rule, each in its own time zone.
CHINESE = tuple(Reckoning(hours, 300) for hours in (8, 9, 7))
# The crescent is first seen a day or two after the new moon, sooner in some lands than in others.
ISLAMIC = tuple(Reckoning(hours) for hours in (36, 44, 52))
# Feasts fall on the evening of a new or a full moon, in months that go by the stars.
HINDU = Reckoning(12, 354), Reckoning(12, 354, 0.5)


def level(month: int, day: int = 1) -> int:
    """Of a date in `lunar_days`. The day before a month's first is 0."""
    return 30 * (month - 1) + _EVE + day - 1


def lunar_days(dates: Array, reckoning: Reckoning) -> Ints:
    """The `level` of each date, and -1 around the start of a leap month."""
    days = dates.astype(np.int64)
    starts, months = _months(int(days.min()), int(days.max()), reckoning)
    at = np.searchsorted(starts - _EVE, days, side="right") - 1
    return np.where(months[at] < 0, -1, 30 * months[at] + _EVE + days - starts[at])


@functools.lru_cache(maxsize=32)
def _months(first: int, last: int, reckoning: Reckoning) -> tuple[Ints, Ints]:
    """The first days and the numbers of the months around these days."""
    moons = np.arange((first - _EPOCH) // _MONTH - 2, (last - _EPOCH) // _MONTH + 4)
    ahead = reckoning.hours / 24
    starts = np.floor(_time_of(moons + reckoning.phase) + ahead).astype(np.int64)
    if reckoning.longitude is None:
        # The Islamic year 1421 began three months after the epoch.
        return starts, (moons.astype(np.int64) - 3) % 12
    sun = _sun(np.floor(_time_of(moons) + ahead) - ahead)
    signs = ((sun - reckoning.longitude) // 30).astype(np.int64)
    return starts, np.where(np.diff(signs, append=0) != 0, signs % 12, -1)


def hebrew_days(dates: Array) -> Ints:
    """`HEBREW_REACH` + the days since Rosh Hashanah. The feasts keep their distance from it."""
    first, last = np.array([dates.min(), dates.max()]).astype("M8[Y]").astype(np.int64) + 5731
    months = (235 * np.arange(first - 2, last + 3) - 234) // 19
    days = 29 * months + (12_084 + 13_753 * months) // 25_920
    # The year never starts on a Sunday, Wednesday or Friday, nor has 356 or 382 days.
    days += 3 * (days + 1) % 7 < 3
    lengths = np.diff(days)
    starts = days[1:-1] + 2 * (lengths[1:] == 356) + (lengths[:-1] == 382) - 2_092_590
    since = dates.astype(np.int64) + HEBREW_REACH
    return np.asarray(since - starts[np.searchsorted(starts, since, side="right") - 1])


def _time_of(moons: Array) -> Floats:
    """Of whole numbers, the new moon, and of halves the full moon, to a few minutes."""
    angles = np.radians(_ANGLES[0] + moons[:, None] * _ANGLES[1])
    shift = np.sin(angles @ np.array(list(_TERMS)).T) @ np.array(list(_TERMS.values()))
    return np.asarray(_EPOCH + _MONTH * moons + shift)


def _sun(days: Floats) -> Floats:
    """Its longitude in degrees, counted on from year to year."""
    since_2000 = days - 10_957.5
    anomaly = np.radians(357.529 + 0.98560028 * since_2000)
    lead = 1.915 * np.sin(anomaly) + 0.02 * np.sin(2 * anomaly)
    return np.asarray(280.459 + 0.98564736 * since_2000 + lead)
