"""Time as users hold it: read rightly, or refused by name."""

import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from scipy.signal import lfilter

import dgcm
from dgcm import granger_test, lag

DAYS = pd.date_range("2024", periods=200)
FEW = {"n_resamples": 99}


def pair(n, seed=0, delay=1, memory=0.3):
    """x leads y by `delay` rows; y does not lead x."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal(n + delay)
    return x[delay:], lfilter([1], [1, -memory], 0.6 * x[:-delay] + rng.standard_normal(n))


def frame(index, seed=0, **options):
    return pd.DataFrame(dict(zip("xy", pair(len(index), seed, **options), strict=True)), index)


def months(n, freq="MS"):
    return pd.date_range("2000", periods=n, freq=freq)


def lagged(x="x", y="y", **options):
    """Uses exactly the rows that have a first lag."""
    return dgcm.independence_test(lag(x), [y], lag(y), **FEW, **options)


def newest_first(**columns):
    rows = len(next(iter(columns.values())))
    return frame(range(rows)).assign(**columns)[::-1].reset_index(drop=True)


# What orders the rows


@pytest.mark.parametrize("rows", [slice(250), slice(100, 350), slice(-250, None)])
def test_rows_sorted_by_hand_keep_their_order(rows):
    download = frame(pd.date_range("2020", periods=600)).rename_axis("date")[::-1].reset_index()
    part = download.sort_values("date")[rows]
    assert lagged(part.x, part.y).statistic == lagged(part.x.values, part.y.values).statistic


@pytest.mark.parametrize("form", ["%Y%m%d", "%Y%m", "%Y%m%d%H"])
@pytest.mark.parametrize("kind", [int, float, str])
def test_packed_dates_order_the_rows(form, kind):
    data = newest_first(date=months(300).strftime(form).astype(int).astype(kind))
    right = lagged(data=frame(months(300))).statistic
    assert lagged(data=data).statistic == lagged(data=data, time="date").statistic == right
    assert [(row.x, row.y) for row in dgcm.independence_table(data, **FEW)] == [("x", "y")]


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("year", np.arange(1720, 2020)),
        ("FiscalYear", np.arange(1720.0, 2020)),
        ("date", 45_000 + np.arange(300)),
        ("timestamp", 1_700_000_000 + 60 * np.arange(300)),
        ("Time (s)", np.arange(300) / 10),
        ("t", np.arange(300)),
        ("day", np.arange(300)),
    ],
)
def test_numbers_that_fall_order_the_rows_only_when_asked(name, times):
    data, right = newest_first(**{name: times}), lagged(data=frame(range(300))).statistic
    for doubtful in (data, data.set_index(name), data.sample(frac=1, random_state=0)):
        with pytest.raises(ValueError, match=r"looks like time.*time=.*entity=") as caught:
            lagged(data=doubtful)
        assert repr(name) in str(caught.value)
        assert lagged(data=doubtful, time=name).statistic == pytest.approx(right)
    assert lagged(data=data[::-1]).statistic == pytest.approx(right)


def test_a_first_column_is_known_by_its_values():
    for name, times in [("Jahr", np.arange(1720, 2020)), ("Datum", 45_000 + np.arange(300))]:
        with pytest.raises(ValueError, match=f"'{name}' looks like time"):
            lagged(data=newest_first(**{name: times})[[name, "x", "y"]])
    data = newest_first(fecha=DAYS.strftime("%Y%m%d").astype(int))[["fecha", "x", "y"]]
    assert lagged(data=data).statistic == lagged(data=frame(DAYS)).statistic


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("year", [str(year) for year in range(1820, 2020)]),
        ("FY", [f"FY{year}" for year in range(1820, 2020)]),
        ("month", months(200).strftime("%Y:%m")),
        ("time", months(200, "min").time),
    ],
)
def test_text_that_falls_and_is_no_date_is_refused(name, text):
    data = newest_first(**{name: text})[[name, "x", "y"]]
    for doubtful in (data, data.set_index(name)):
        with pytest.raises(ValueError, match=f"'{name}'.* looks like time"):
            lagged(data=doubtful)
    assert lagged(data=data[::-1]).statistic == lagged(*pair(200)).statistic


def test_a_falling_age_is_not_flipped():
    data = frame(pd.Index(0.5 * np.arange(300)[::-1], name="age_ka_BP"))
    with pytest.raises(ValueError, match="age_ka_BP"):
        lagged(data=data)
    assert lagged(data=data, time=range(300)).statistic == lagged(*pair(300)).statistic


def test_unnamed_years_that_fall_get_a_warning():
    with pytest.warns(UserWarning, match="if it holds years"):
        lagged(data=frame(range(2020, 1900, -1)))


@pytest.mark.parametrize("order", [["year", "unit"], ["unit", "year"], ["x"]])
def test_a_long_panel_is_not_one_series(order):
    years = pd.Index(range(1960, 2020), name="year")
    units = [frame(years, seed).assign(unit=unit) for seed, unit in enumerate("ABCDE")]
    data = pd.concat(units).reset_index().sort_values(order, ignore_index=True)
    dated = data.assign(year=pd.to_datetime(data.year.astype(str), format="%Y"))
    forms = [data, pl.from_pandas(data), data.set_index("year"), dated, dated.set_index("year")]
    for form in [*forms, data.set_index(["unit", "year"]).rename_axis(["a", "b"])]:
        with pytest.raises(ValueError, match="entity="):
            lagged(data=form)


def test_a_year_and_a_month_are_one_series():
    right = lagged(data=frame(months(240))).statistic
    index = pd.MultiIndex.from_product([range(2000, 2020), range(1, 13)], names=["year", "month"])
    data = frame(index)
    named = data.set_axis(index.set_levels(months(12).strftime("%b"), level=1))
    for form in (data, data[::-1], data.swaplevel(), named, named.rename_axis(["Year", None])):
        assert lagged(data=form).statistic == right
    columns = data.reset_index()
    assert lagged(data=columns).n_obs == 239
    assert lagged(data=columns.drop(50).reset_index(drop=True)).n_obs == 237
    assert lagged(data=columns.rename(columns={"month": "week"})).n_obs == 239
    assert lagged(data=columns[::-1], time=["year", "month"]).statistic == right
    with pytest.raises(ValueError, match="'year' looks like time"):
        lagged(data=columns[::-1])


@pytest.mark.parametrize(
    "other",
    [
        list(np.ones((200, 3))),
        [{"a": 1}] * 200,
        "1.2.30",
        pd.Timestamp("2024-01-01"),
        "2023-24",
        ["Store 1001", "Store 1002"] * 100,
        ["May 2020", "June 2020"] * 100,
        [f"Market {i}" for i in range(1900, 2100)],
        [f"10.0.0.{i}" for i in range(200)],
        pd.interval_range(0, 200),
        pd.arrays.SparseArray(np.arange(200) % 2),
        np.random.default_rng(0).exponential(size=200),
    ],
)
@pytest.mark.parametrize("name", ["other", "wait_time"])
def test_an_unused_column_stops_nothing(name, other):
    data = frame(range(200))
    assert lagged(data=data.assign(**{name: other})).statistic == lagged(data=data).statistic


def test_cycles_and_counters_are_not_times(rng):
    data, rows = frame(range(200)), np.arange(200)
    others = {"month": rows % 12 + 1, "hour": rows % 24, "days_to_expiry": 90 - rows % 90}
    others |= {"year": 2024, "birth_year": rng.integers(1940, 2000, 200)}
    for name, values in others.items():
        assert lagged(data=data.assign(**{name: values})).statistic == lagged(data=data).statistic


def test_other_dates_beside_the_times_stop_nothing(rng):
    data = frame(pd.date_range("2024", periods=200, freq="h")).rename_axis("start").reset_index()
    end = (data.start + pd.Timedelta("1h")).dt.strftime("%d.%m.%Y %H:%M")
    for other in (end, rng.permutation(DAYS), data.start.dt.date):
        assert lagged(data=data.assign(other=other)).statistic == lagged(data=data).statistic
    with pytest.raises(ValueError, match="disagree"):
        lagged(data=data.assign(other=DAYS[::-1]))


@pytest.mark.parametrize("stray", ["1970-01-01", "2099-12-31"])
def test_one_stray_stamp_is_as_good_as_none(rng, stray):
    stamps = pd.date_range("2024-03-01", periods=2000, freq="h").to_numpy().copy()
    x, y = np.sin(2 * np.pi * np.arange(2000) / 24) + rng.standard_normal((2, 2000))
    stamps[700] = "NaT"
    right = dgcm.independence_test(x, y, time=stamps)
    stamps[700] = stray
    with pytest.warns(UserWarning, match=f"{stray} at row 700"):
        result = dgcm.independence_test(x, y, time=stamps)
    assert (result.statistic, result.n_dropped, result.reject) == (right.statistic, 1, False)


# Date text


@pytest.mark.parametrize(
    ("freq", "form"),
    [
        *(("D", f) for f in ("%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%d-%b-%Y", "%Y.%m.%d")),
        *(("D", f) for f in ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%a, %d %b %Y", " %Y%m%d")),
        *(("h", f) for f in ("%m/%d/%Y %I:%M %p", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M UTC")),
        *(("M", f) for f in ("%Y-%m", "%b %Y", "%m/%Y", "%YM%m")),
        ("W", None),
        *(("Q", f) for f in ("%YQ%q", "%Y-Q%q", "Q%q %Y")),
    ],
)
def test_text_with_one_reading_is_read(freq, form):
    periods = pd.period_range("1990", periods=400, freq=freq)
    data = newest_first(when=periods.strftime(form) if form else periods.astype(str))
    right = lagged(data=frame(periods))
    for table in (data, data.set_index("when"), pl.from_pandas(data)):
        result = lagged(data=table)
        assert (result.statistic, result.n_obs) == (right.statistic, 399)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (months(200).strftime("%m/%d/%Y"), "'02/01/2000', which has the day or the month first"),
        (DAYS.strftime("%d/%m/%y"), "'01/01/24'.*full year"),
        (DAYS.strftime("%d-%b-%y"), "'01-Jan-24'.*full year"),
        ([*DAYS[:199].strftime("%d/%m/%Y"), "12/31/2024"], "'12/31/2024'"),
        ([*DAYS[:199].strftime("%Y-%m-%d"), "Total"], "'Total'"),
        (DAYS.strftime("%Y年%m月%d日"), "'2024年01月01日'"),
    ],
)
def test_other_text_is_refused(text, cause):
    data = frame(range(200)).assign(date=text)
    for table in (data, data.set_index("date")):
        with pytest.raises(ValueError, match=cause):
            lagged(data=table)


def test_a_wrong_separator_with_an_index_column_gets_its_hint():
    data = pd.read_csv(io.StringIO(frame(months(60)).to_csv(sep=";")), index_col=0)
    with pytest.raises(ValueError, match="sep="):
        lagged(data=data)


# Lags


@pytest.mark.parametrize("freq", ["D", "B", "h", "W", "MS", "BME", None])
def test_an_absent_step_is_a_gap_as_a_nan_is(rng, freq):
    data = frame(months(600, freq) if freq else pd.Index(range(1400, 2000), name="year"))
    kept = pd.Series(rng.random(600) > 0.3, data.index)
    calls = [
        dgcm.independence_test(lag("x", [1, 2]), "y", data=one, **FEW)
        for one in (data[kept], data.where(kept, axis=0), data[kept].reset_index(drop=False))
    ]
    right = data.index[kept & kept.shift(1, fill_value=False) & kept.shift(2, fill_value=False)]
    assert [list(result.times) for result in calls] == [list(right)] * 3


def test_holidays_of_business_days_are_no_gaps_as_nan_either():
    data = frame(months(600, "B"))
    x, y = data.x.drop(data.index[10::25]), data.y.drop(data.index[3::31])
    common = x.index.intersection(y.index)
    padded = pd.DataFrame({"x": x, "y": y}, data.index)
    assert list(lagged(data=padded).times) == list(common[1:])
    assert granger_test("x", "y", lags=3, data=padded).pvalue == granger_test(x, y, lags=3).pvalue
    # A month without values is no holiday, and neither is a NaN in a series of all days.
    assert lagged(data=data.mask(data.assign(x=False, y=np.arange(600) // 22 == 5))).n_obs == 576
    assert lagged(data=frame(DAYS).mask(lambda one: one.x == one.x.iloc[50], axis=0)).n_obs == 197


def test_absent_days_invent_no_lag():
    false = 0
    for seed in range(30):
        data = frame(pd.date_range("2020", periods=900), seed, delay=2, memory=0)
        data = data[np.random.default_rng(seed + 1).random(900) > 0.3]
        false += 1 in granger_test("x", "y", lags=3, data=data).significant_lags
    assert false <= 3


def test_growing_seasons_are_not_stitched():
    data = frame(months(840))
    assert lagged(data=data[data.index.month.isin(range(3, 11))]).n_obs == 490


@pytest.mark.parametrize(
    ("index", "unit"),
    [
        (months(300, "B").delete([20, 21, 77, 150]), "1 business day"),
        (pd.bdate_range("2020", periods=300, freq="C", weekmask="1111001"), "1 business day"),
        (pd.bdate_range("2020", periods=300, freq="C", weekmask="1010100"), "1 business day"),
        (months(800, "bh").tz_localize("America/New_York"), "1 hour while open"),
        (months(300, "B").insert(0, pd.Timestamp("1999-12-31 12:00")), "1 business day"),
        (months(300, "15min"), "15 minutes"),
        (months(300, "2W"), "2 weeks"),
        (months(300, "BME"), "1 month"),
        (months(300, "SMS"), "15.2 days"),
        (months(200, "YE"), "1 year"),
        (pd.date_range("2021", periods=400, tz="Europe/Paris"), "1 day"),
        (1950 + (np.arange(300) / 12).round(2), "0.0818 time units"),
        (np.random.default_rng(0).uniform(1, 4, 300).cumsum(), "1 row"),
    ],
)
def test_a_calendar_loses_only_its_first_row(index, unit):
    result = lagged(data=frame(index))
    assert result.n_dropped == 1
    assert dict(result.lag_units)["x"].split()[1:] == unit.split()[1:]


@pytest.mark.parametrize(("fine", "coarse"), [("MS", "QS"), ("D", "B"), ("D", "W"), ("D", "ME")])
def test_frequencies_work_in_one_frame_as_they_do_apart(fine, coarse):
    times = months(100, coarse)
    x, y = frame(pd.date_range("1999", times[-1], freq=fine)).x, frame(times, 1).y
    together, apart = lagged(data=pd.concat([x, y], axis=1, sort=True)), lagged(x, y)
    assert (together.statistic, together.n_obs) == (apart.statistic, 99)
    padded = frame(times).reindex(x.index)
    assert lagged(data=padded).statistic == lagged(data=frame(times)).statistic
    assert granger_test("x", "y", data=padded).pvalue == granger_test(*pair(100), time=times).pvalue


def test_the_summary_gives_each_lags_unit():
    data = frame(months(600))
    result = lagged(data=data.assign(y=data.y.iloc[::3]))
    assert (result.n_obs, result.lag_units) == (199, (("x", "1 month"), ("y", "1 quarter")))
    assert "1 quarter of y" in str(result)


def test_discovery_counts_lags_on_each_calendar():
    padded = frame(months(300, "QS"), memory=0.7).asfreq("MS")
    links = {(k.source, k.target, k.lag) for k in dgcm.discover(padded, max_lag=2).links}
    assert links == {("x", "y", 1), ("y", "y", 1)}


# The same periods under other stamps

YEARS = 1950 + np.arange(240) / 12
WORKING = months(240, "B")


@pytest.mark.parametrize(
    ("one", "other", "stamps"),
    [
        (months(240), months(240, "ME"), "2000-02-01 where 'y' has 2000-01-31"),
        (months(240, "ME"), months(240, "BME"), "2000-04-30 where 'y' has 2000-04-28"),
        (months(240, "W-FRI"), months(240, "W-SUN"), "2000-01-07 where 'y' has 2000-01-09"),
        (months(80, "QE"), months(240), "2000-03-31 where 'y' has 2000-04-01"),
        (months(80, "ME"), months(2000, "B"), "2000-04-30 where 'y' has 2000-05-01"),
        (WORKING, WORKING + pd.Timedelta("16h"), "2000-01-0. where 'y' has 2000-01-03 16"),
        (WORKING.tz_localize("America/New_York"), WORKING.tz_localize("Europe/London"), "zones"),
        (WORKING, months(2000, "bh"), "2000-01-0. where 'y' has 2000-01-03 "),
        (YEARS, YEARS.round(4), r"1950.08333+ where 'y' has 1950.0833\b"),
    ],
)
def test_rows_are_never_lost_to_different_stamps(one, other, stamps):
    x, y = frame(one).x, frame(other).y
    for call in (lambda: lagged(x, y), lambda: lagged(data=pd.concat([x, y], axis=1, sort=True))):
        with pytest.raises(ValueError, match=stamps):
            call()


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas])
def test_a_dated_series_is_joined_on_a_date_column(library):
    result = lagged("x", frame(DAYS).y, data=library(newest_first(date=DAYS)))
    assert result.statistic == lagged(data=frame(DAYS)).statistic


def test_series_that_only_miss_different_days_are_joined(rng):
    data = frame(months(900, "D"))
    has_x, has_y = rng.random((2, 900)) > 0.4
    result = dgcm.independence_test(data.x[has_x], data.y[has_y], **FEW)
    assert result.n_obs == (has_x & has_y).sum()


# Times in results

MONTHS = pd.period_range("1970", periods=600, freq="M")


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2021-10-15", periods=600, freq="h", tz="Europe/Berlin"),
        MONTHS,
        MONTHS.strftime("%Y%m").astype(int),
        MONTHS.strftime("%b %Y"),
        pd.MultiIndex.from_arrays([MONTHS.year, MONTHS.month], names=["year", "month"]),
    ],
)
def test_reported_times_index_the_users_frame(rng, index):
    x, noise = rng.standard_normal((2, 600))
    data = pd.DataFrame({"x": x, "y": noise + x * (np.arange(600) > 300)}, index)
    for sides, rows in [((data.x, data.y), data), ((data.x[5:], data.y), data[5:])]:
        stored = pickle.dumps(dgcm.independence_test(*sides, statistic="scan"))
        assert b"pandas" not in stored
        result = pickle.loads(stored)
        episode = result.episodes[0]
        assert 250 < len(data.loc[episode.start : episode.end]) < 350
        assert data.loc[result.times].x.tolist() == rows.x.tolist()
    assert result.plot().axes[0].has_data()
    label = "1986-09" if index.nlevels > 1 else index[200]
    by_label, by_row = (dgcm.Sieve(breaks=[at], search=False) for at in (label, 200))
    right = dgcm.independence_test(x, data.y.values, regressor=by_row)
    given = dgcm.independence_test("x", "y", data=data, regressor=by_label)
    assert given.statistic == pytest.approx(right.statistic)


def test_reported_times_filter_a_polars_frame():
    hours = pd.date_range("2021", periods=200, freq="h", tz="Asia/Tokyo", name="at")
    data = pl.from_pandas(frame(hours).reset_index())
    assert len(data.filter(pl.col("at") >= lagged(data=data).times[0])) == 199


def test_a_break_in_another_zone_is_the_same_instant():
    data = frame(pd.date_range("2021", periods=600, freq="h", tz="Asia/Tokyo"))
    moments = data.index[300], data.index[300].tz_convert("UTC"), "2021-01-13 12:00"
    results = [lagged(data=data, regressor=dgcm.Sieve(breaks=[moment])) for moment in moments]
    assert len({result.statistic for result in results}) == 1


def test_xarray_keeps_its_labels_and_times():
    data = frame(months(200).rename("time"))
    dataset, right = data[::-1].to_xarray().assign_coords(height=2), lagged(data=data)
    for result in (
        lagged(dataset.x, dataset.y),
        lagged(data=dataset),
        lagged(data=dataset.to_dataarray()),
    ):
        assert (result.statistic, result.x_names) == (right.statistic, ("x[t-1]",))
        assert list(result.times) == list(right.times)


def test_an_unused_variable_with_more_dimensions_stops_nothing():
    data = frame(months(200).rename("time"))
    dataset = data.to_xarray().assign(wind=(("time", "level"), np.ones((200, 2))))
    assert lagged(data=dataset).statistic == lagged(data=data).statistic
    with pytest.raises(ValueError, match=r"'wind' has other dimensions.*entity="):
        lagged("wind", data=dataset)


@pytest.mark.parametrize(("calendar", "year"), [("noleap", 365), ("360_day", 360)])
def test_the_calendars_of_climate_models_have_no_gaps(calendar, year):
    pytest.importorskip("cftime")

    def model(freq, rows, start="0001", calendar=calendar):
        time = xr.date_range(start, periods=rows, freq=freq, calendar=calendar, use_cftime=True)
        return frame(pd.Index(time, name="time")).to_xarray()

    for freq, unit in ("6h", "6 hours"), ("D", "1 day"), ("MS", "1 month"):
        run = model(freq, 500, "0004")
        result = lagged(run.x[::-1], run.y)
        assert (result.lag_units[0][1], result.reject) == (unit, True)
        assert run.sel(time=result.times).equals(run.isel(time=slice(1, None)))
    season = 2 * np.sin(2 * np.pi * np.arange(12 * year) / year)
    found = dgcm.independence_test("x", "y", data=model("D", 12 * year) + season, **FEW).findings
    assert found == ("time of year",)
    observed = frame(months(200)).y
    assert lagged(model("MS", 200, "2000").x, observed).n_obs == 199
    with pytest.raises(ValueError, match="calendar"):
        lagged(model("D", 200, "2024").x, frame(DAYS).y)


# First checks of a Granger test


def test_rare_events_are_not_called_deterministic():
    rng = np.random.default_rng(19)
    x = 1.0 * (rng.random(1001) < 0.01)
    y = np.maximum(rng.random(1000) < 0.01, x[:-1] * (rng.random(1000) < 0.8))
    assert granger_test(x[1:], y).note is None


def test_an_exact_delayed_copy_names_its_lag(rng):
    x = rng.standard_normal(301)
    assert 1 in granger_test(x[1:], x[:-1], lags=3).significant_lags


def test_a_deterministic_cause_with_several_lags(rng):
    month = np.arange(240) % 12 + 1
    assert granger_test(month, np.cos(month / 2) + rng.standard_normal(240), lags=3).pvalue == 1


def test_the_options_of_statsmodels_get_a_pointer():
    with pytest.raises(ValueError, match="'aic'"):
        granger_test(*pair(300), lags="aic")
    with pytest.raises(TypeError, match="lags"):
        granger_test(*pair(300), maxlag=3)
