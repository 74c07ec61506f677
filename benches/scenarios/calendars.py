"""True nulls in which two dated series share a calendar, and nothing else."""

import numpy as np
import pandas as pd
from dateutil.easter import easter
from numpy.random import Generator
from pandas.tseries import holiday

from .processes import Data, Scenario, collector, plus_noise

# Each picks its own length, since what can be learnt depends on how many years there are.
CALENDAR_NULLS: dict[str, Scenario] = {}
null = collector(CALENDAR_NULLS)

YEARS = range(1995, 2045)
EASTERS = pd.DatetimeIndex([easter(year) for year in YEARS])
US_HOLIDAYS = holiday.USFederalHolidayCalendar().holidays("1995", "2045")


def days_of(text: str) -> pd.DatetimeIndex:
    return pd.to_datetime(text.split(), format="%y%m%d")


# From 2010 to 2025, as the `holidays` package lists them. The Eids are those of Turkey.
LUNAR_NEW_YEARS = days_of(
    "100214 110203 120123 130210 140131 150219 160208 170128 180216 190205 200125 210212 220201 "
    "230122 240210 250129"
)
MID_AUTUMNS = days_of(
    "100922 110912 120930 130919 140908 150927 160915 171004 180924 190913 201001 210921 220910 "
    "230929 240917 251006"
)
EIDS_AL_FITR = days_of(
    "100909 110830 120819 130808 140728 150717 160705 170625 180615 190604 200524 210513 220502 "
    "230421 240410 250330"
)
EIDS_AL_ADHA = days_of(
    "101116 111106 121025 131015 141004 150924 160912 170901 180821 190811 200731 210720 220709 "
    "230628 240616 250606"
)
DIWALIS = days_of(
    "101105 111026 121113 131103 141023 151111 161030 171019 181107 191027 201114 211104 221024 "
    "231112 241031 251020"
)
ROSH_HASHANAHS = days_of(
    "100909 110929 120917 130905 140925 150914 161003 170921 180910 190930 200919 210907 220926 "
    "230916 241003 250923"
)


def dates(rng: Generator, n: int, freq: str = "D", tz: str | None = None) -> pd.DatetimeIndex:
    start = pd.Timestamp("2000") + pd.Timedelta(days=int(rng.integers(5000)))
    return pd.date_range(start, periods=n, freq=freq, tz=tz)


def shared(rng: Generator, index: pd.DatetimeIndex, mean: np.ndarray) -> Data:
    x, y, _ = plus_noise(rng, np.asarray(mean, float), np.asarray(mean, float), None)
    return pd.Series(x, index), pd.Series(y, index), None


def from_easter(index: pd.DatetimeIndex, *days: int) -> np.ndarray:
    return from_feasts(index, EASTERS, *days)


def from_feasts(index: pd.DatetimeIndex, feasts: pd.DatetimeIndex, *days: int) -> np.ndarray:
    return np.any([(index - pd.Timedelta(days=day)).isin(feasts) for day in days], axis=0)


def recent_days(rng: Generator, n: int = 1826) -> pd.DatetimeIndex:
    return pd.date_range("2010", "2025-12-31")[rng.integers(5844 - n) :][:n]


def on_dates(index: pd.DatetimeIndex, *month_and_day: int) -> np.ndarray:
    return np.isin(100 * index.month + index.day, month_and_day)


def german_holidays(index: pd.DatetimeIndex) -> np.ndarray:
    return on_dates(index, 101, 501, 1003, 1225, 1226) | from_easter(index, -2, 1, 39, 50)


@null
def us_holidays(rng: Generator, _: int) -> Data:
    """Fixed dates that move off weekends, and nth weekdays."""
    t = dates(rng, 1461)
    return shared(rng, t, -2.0 * (t.day_of_week >= 5) - 4.0 * t.isin(US_HOLIDAYS))


@null
def easter_holidays(rng: Generator, _: int) -> Data:
    """A holiday changes nothing on a day that is free anyway."""
    t = dates(rng, 1461)
    return shared(rng, t, -5.0 * ((t.day_of_week >= 5) | german_holidays(t)))


@null
def faint_holidays(rng: Generator, _: int) -> Data:
    t = dates(rng, 1826)
    return shared(rng, t, -2.0 * german_holidays(t))


@null
def lunar_new_year(rng: Generator, _: int) -> Data:
    t = recent_days(rng)
    week_off = from_feasts(t, LUNAR_NEW_YEARS, *range(-1, 6))
    return shared(rng, t, -4.0 * week_off - 3.0 * from_feasts(t, MID_AUTUMNS, -1, 0, 1))


@null
def lunar_new_year_by_month(rng: Generator, _: int) -> Data:
    t = recent_days(rng, 5843)
    closed = pd.Series(from_feasts(t, LUNAR_NEW_YEARS, *range(-3, 10)), t).resample("MS").sum()
    return shared(rng, closed.index, -0.6 * closed)


@null
def ramadan_and_eids(rng: Generator, _: int) -> Data:
    t = recent_days(rng)
    feasts = from_feasts(t, EIDS_AL_FITR, 0, 1, 2) | from_feasts(t, EIDS_AL_ADHA, 0, 1, 2, 3)
    return shared(rng, t, 1.0 * from_feasts(t, EIDS_AL_FITR, *range(-29, 0)) - 4.0 * feasts)


@null
def sighted_eids(rng: Generator, _: int) -> Data:
    """Clouds put half of them off by a day."""
    t, eids = recent_days(rng), EIDS_AL_FITR.append(EIDS_AL_ADHA)
    seen = eids + pd.to_timedelta(rng.integers(2, size=len(eids)), "D")
    return shared(rng, t, -4.0 * from_feasts(t, seen, 0, 1, 2))


@null
def diwali(rng: Generator, _: int) -> Data:
    t = recent_days(rng)
    shopping = from_feasts(t, DIWALIS, *range(-7, 0))
    return shared(rng, t, 2.0 * shopping - 5.0 * from_feasts(t, DIWALIS, 0, 1))


@null
def hebrew_feasts(rng: Generator, _: int) -> Data:
    t = recent_days(rng)
    return shared(rng, t, -4.0 * from_feasts(t, ROSH_HASHANAHS, -163, -157, -113, 0, 1, 9, 14, 21))


@null
def christmas_and_august(rng: Generator, _: int) -> Data:
    t = dates(rng, 1461)
    christmas = on_dates(t, *range(1223, 1232), 101, 102)
    return shared(rng, t, -2.5 * christmas - 1.5 * ((t.month == 8) & (t.day < 20)))


@null
def pay_day_before_weekends(rng: Generator, _: int) -> Data:
    t = dates(rng, 800, "B")
    ahead = (t.day_of_week == 4) & t.day.isin([23, 24])
    return shared(rng, t, 3.0 * ((t.day == 25) | ahead))


@null
def expiries_and_quarter_ends(rng: Generator, _: int) -> Data:
    t = dates(rng, 1000, "B")
    third_friday = (t.day_of_week == 4) & (t.day > 14) & (t.day < 22)
    return shared(rng, t, 2.0 * third_friday + 4.0 * t.is_quarter_end + 1.0 * t.is_month_start)


@null
def after_market_holidays(rng: Generator, _: int) -> Data:
    t = dates(rng, 1300, "B")
    is_open = ~t.isin(US_HOLIDAYS)
    return shared(rng, t[is_open], 3.0 * np.roll(~is_open, 1)[is_open])


@null
def monthly_budgets(rng: Generator, _: int) -> Data:
    """Each month has its own level, and spending runs down through it."""
    t = dates(rng, 1095)
    return shared(rng, t, rng.normal(0, 0.8, 12)[t.month - 1] - 0.06 * t.day)


@null
def weekly_sales(rng: Generator, _: int) -> Data:
    t = dates(rng, 312, "W")
    christmas = (t.month == 12) & (t.day > 17) & (t.day < 25)
    return shared(rng, t, 5.0 * christmas + 3.0 * t.isin(EASTERS) + 1.5 * (t.day <= 7))


@null
def trading_days(rng: Generator, _: int) -> Data:
    """Monthly sales that follow the month's length, its Saturdays and Easter."""
    t = dates(rng, 240, "MS")
    edges = np.array([t, t + pd.offsets.MonthBegin()], dtype="datetime64[D]")
    saturdays = np.busday_count(*edges, weekmask="Sat")
    has_easter = t.to_period("M").isin(EASTERS.to_period("M"))
    return shared(rng, t, 1.5 * t.days_in_month + 1.5 * saturdays + 2.0 * has_easter)


@null
def three_years_of_months(rng: Generator, _: int) -> Data:
    t = dates(rng, 36, "MS")
    return shared(rng, t, rng.standard_normal(12)[t.month - 1])


@null
def commuters(rng: Generator, _: int) -> Data:
    """Half a year of local hours, with a clock change and a short Friday."""
    t = dates(rng, 4000, "h", "America/New_York")
    evening = np.where(t.day_of_week == 4, 15, 17)
    rush = np.exp(-((t.hour - 8.0) ** 2) / 2) + np.exp(-((t.hour - evening) ** 2) / 3)
    return shared(rng, t, np.where(t.day_of_week < 5, 6 * rush, np.sin(np.pi * t.hour / 24)))


@null
def weekly_release(rng: Generator, _: int) -> Data:
    """One half-hour of each week, across a clock change."""
    t = dates(rng, 5000, "30min", "Europe/London")
    release = (t.day_of_week == 3) & (t.hour == 13) & (t.minute == 30)
    return shared(rng, t, 6.0 * release + 2.0 * ((t.hour > 21) | (t.hour < 6)))


@null
def commuters_in_utc(rng: Generator, _: int) -> Data:
    """Likewise, but stamped in UTC, so that the clock change is not given."""
    x, y, z = commuters(rng, 0)
    return x.tz_convert("UTC"), y.tz_convert("UTC"), z


@null
def daylight_and_holidays(rng: Generator, _: int) -> Data:
    """Two years of three-hourly load: days lengthen in summer, and holidays are like Sundays."""
    t = dates(rng, 6000, "3h")
    daylight = np.cos(np.pi * (t.hour - 12) / 12) - 0.6 * np.cos(2 * np.pi * t.day_of_year / 365.25)
    at_work = (t.day_of_week < 5) & ~german_holidays(t.normalize()) & (t.hour > 7) & (t.hour < 19)
    return shared(rng, t, 4.0 * at_work - 3 * np.maximum(daylight, 0))


@null
def far_apart_campaigns(rng: Generator, _: int) -> Data:
    """Five runs of a machine, months apart, each with its own phase and level."""
    run, minute = np.divmod(np.arange(2000), 400)
    offsets = np.cumsum(rng.integers(50_000, 300_000, 5))
    t = pd.Timestamp("2020") + pd.to_timedelta(offsets[run] + minute, "min")
    cycle = np.sin(2 * np.pi * (minute / 37.3 + rng.random(5)[run]))
    return shared(rng, t, 1.5 * cycle + rng.standard_normal(5)[run])
