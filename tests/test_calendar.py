"""Dated rows: what the calendar explains is no link, and is named in its own words."""

import numpy as np
import pandas as pd
import pytest
from dateutil.easter import EASTER_ORTHODOX, easter
from scipy.signal import lfilter

import dgcm
from dgcm._data import calendar_words, moon
from scenarios import GROUPS, calendars
from scenarios.calendars import US_HOLIDAYS, from_easter

DAYS = pd.date_range("2016", "2021-12-31")


def sharing(rng, index, mean, columns="xy"):
    noise = rng.standard_normal((len(index), len(columns)))
    return pd.DataFrame(noise + np.asarray(mean, float)[:, None], index, list(columns))


def test_no_calendar_makes_a_link(rng):
    """Without the calendar, nearly every one of these is rejected."""
    rejected = {
        name: sum(dgcm.independence_test(*draw(rng, 0), n_resamples=199).reject for _ in range(12))
        for name, draw in GROUPS["calendars"].items()
    }
    assert max(rejected.values()) <= 4, rejected
    assert sum(rejected.values()) <= 0.11 * 12 * len(rejected), rejected


@pytest.mark.parametrize(
    ("mean", "words"),
    [
        (DAYS.day_of_week == 6, "day of week"),
        ((DAYS.month == 12) & (DAYS.day == 25), "25 December"),
        (DAYS.day == 15, "15th of the month"),
        (DAYS.is_month_end, "last day of the month"),
        (from_easter(DAYS, 1), "Easter Monday"),
        (DAYS.isin(calendars.LUNAR_NEW_YEARS), "Lunar New Year"),
        (DAYS.isin(calendars.DIWALIS), "Diwali"),
        (calendars.from_feasts(DAYS, calendars.ROSH_HASHANAHS, 9), "Yom Kippur"),
        (
            DAYS.isin([pd.Timestamp(easter(year, EASTER_ORTHODOX)) for year in range(2016, 2022)]),
            "Orthodox Easter Sunday",
        ),
        (
            (DAYS.month == 11) & (DAYS.day_of_week == 3) & (DAYS.day > 21) & (DAYS.day < 29),
            "4th Thursday of November",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_findings_use_calendar_words(rng, mean, words):
    result = dgcm.independence_test("x", "y", data=sharing(rng, DAYS, 6 * mean))
    assert result.findings == (words,)


@pytest.mark.parametrize(
    ("dates", "reckoning", "month", "day"),
    [
        (calendars.LUNAR_NEW_YEARS, moon.CHINESE[0], 1, 1),
        (calendars.MID_AUTUMNS, moon.CHINESE[1], 8, 15),
        (["1997-02-08", "2027-02-07"], moon.CHINESE[1], 1, 1),
        (["2007-02-17", "2030-02-02"], moon.CHINESE[2], 1, 1),
        (calendars.EIDS_AL_FITR, moon.ISLAMIC[0], 10, 1),
    ],
)
def test_the_moon_gives_the_published_dates(dates, reckoning, month, day):
    assert set(moon.lunar_days(np.array(dates, "M8[D]"), reckoning)) == {moon.level(month, day)}


def test_the_hebrew_year_starts_on_the_published_dates():
    levels = moon.hebrew_days(np.array(calendars.ROSH_HASHANAHS, "M8[D]"))
    assert {calendar_words.HEBREW_FEASTS[level] for level in levels} == {"Rosh Hashanah"}


def test_the_hour_is_local_across_clock_changes(rng):
    hours = pd.date_range("2023-02", periods=3000, freq="h", tz="Europe/Paris")
    result = dgcm.independence_test("x", "y", data=sharing(rng, hours, 6 * (hours.hour == 8)))
    assert result.findings == ("time of day",)
    assert abs(result.pairs[0].correlation) < 0.06


def test_a_link_is_found_beside_holidays(rng):
    data = sharing(rng, DAYS, -5 * DAYS.isin(US_HOLIDAYS))
    data["y"] += 0.25 * (data.x + 5 * DAYS.isin(US_HOLIDAYS))
    assert dgcm.independence_test("x", "y", data=data).pvalue < 1e-4


def test_one_year_of_holidays_is_named_or_given(rng):
    year = DAYS[:366]
    holidays = year[np.sort(rng.choice(366, 16, replace=False))]
    data = sharing(rng, year, -7 * year.isin(holidays))
    unknown = dgcm.independence_test("x", "y", data=data)
    assert unknown.reject
    assert len(unknown.decisive_times) >= 8
    assert holidays.isin(unknown.decisive_times).sum() == len(unknown.decisive_times)
    for dates in holidays, list(holidays.date), list(holidays.strftime("%Y-%m-%d")):
        known = dgcm.independence_test("x", "y", data=data, regressor=dgcm.Sieve(holidays=dates))
        assert abs(known.pairs[0].correlation) < 0.15


@pytest.mark.parametrize(
    ("holidays", "dated", "message"),
    [([3, 4], True, "holidays must be dates"), (["2016-01-18"], False, "rows with dates")],
)
def test_holidays_must_be_dates_among_dates(rng, holidays, dated, message):
    data = sharing(rng, DAYS[:100] if dated else range(100), np.zeros(100))
    with pytest.raises(ValueError, match=message):
        dgcm.independence_test("x", "y", data=data, regressor=dgcm.Sieve(holidays=holidays))


def test_a_table_with_shared_holidays_keeps_its_false_discovery_rate(rng):
    """Every link would be false, so the rate is the share of tables with any."""
    days = DAYS[:1461]
    mean = -4 * days.isin(US_HOLIDAYS) - 2 * (days.day_of_week > 4)
    pairs = [(a, b) for a in "abcde" for b in "abcde" if a < b]
    tables = (dgcm.independence_table(sharing(rng, days, mean, "abcde"), pairs) for _ in range(60))
    # A rate of 0.05 stays within this on 999 seeds in 1,000.
    assert sum(any(row.reject for row in table) for table in tables) <= 9


def test_shared_holidays_are_no_granger_cause(rng):
    """The second day of Christmas follows the first, as Easter Monday follows Sunday."""
    mean = -5 * (((DAYS.month == 12) & DAYS.day.isin([25, 26])) | from_easter(DAYS, 0, 1))
    frames = (sharing(rng, DAYS, mean) for _ in range(20))
    assert sum(dgcm.granger_test("x", "y", data=frame).reject for frame in frames) <= 4


def test_a_shared_calendar_makes_no_series_lead_another(rng):
    def leads(name):
        x, y, _ = GROUPS["calendars"][name](rng, 0)
        x, y = (one + lfilter([1], [1, -0.7], rng.standard_normal(len(one))) for one in (x, y))
        return dgcm.granger_test(x, y, n_resamples=199).reject

    assert sum(leads(name) for name in ("us_holidays", "trading_days") for _ in range(25)) <= 7


def test_a_covariate_with_the_same_holidays_does_not_hide_them(rng):
    days = DAYS[:1461]
    frames = (sharing(rng, days, -3.0 * days.isin(US_HOLIDAYS), "xyz") for _ in range(50))
    assert sum(dgcm.independence_test("x", "y", "z", data=one).reject for one in frames) <= 8
