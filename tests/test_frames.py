"""Frames, dates, lags and gaps."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import dgcm
from dgcm import lag, lead


@pytest.fixture
def frame(rng):
    table = pd.DataFrame(rng.standard_normal((400, 3)), columns=["a", "b", "c"])
    table["count"] = rng.poisson(5, 400).astype(float)
    table.loc[[7, 90], "count"] = np.nan
    table.insert(0, "date", pd.date_range("2021-01-01", periods=400))
    return table


def run(data, **options):
    return dgcm.independence_test(lag("a"), "b", ["c", "count"], data=data, **options)


@pytest.mark.parametrize(
    "convert",
    [
        lambda f: f.set_index("date"),
        lambda f: f.set_index("date").to_period("D"),
        lambda f: f.set_index("date").tz_localize("Europe/London"),
        lambda f: f.set_index(f.date.dt.strftime("%Y-%m-%d")).drop(columns="date"),
        lambda f: f[::-1],
        lambda f: f.sample(frac=1, random_state=0),
        lambda f: f[::-1].reset_index(drop=True).sort_values("date").drop(columns="date"),
        lambda f: f.drop(columns="date"),
        lambda f: f.convert_dtypes(),
        lambda f: f.convert_dtypes(dtype_backend="pyarrow"),
        lambda f: f.astype({"a": object}),
        lambda f: f.assign(date=f.date.dt.date)[::-1],
        lambda f: f.assign(date=f.date.dt.to_period("D"))[::-1],
        lambda f: f.assign(date=f.date.dt.tz_localize("Europe/Paris").astype(str))[::-1],
        lambda f: f.assign(date=pd.date_range("1980-01-31", periods=400, freq="ME")),
        lambda f: f.assign(
            date=pd.date_range("2021-10-25", periods=400, freq="h", tz="Europe/Paris")
        ),
        lambda f: f.assign(unused=np.where(f.index % 2, np.nan, 1.0), junk="1,5"),
        lambda f: pl.from_pandas(f[::-1]),
        lambda f: pl.from_pandas(f).cast({"date": pl.Date, "count": pl.Int32}),
        lambda f: pl.from_pandas(f).with_columns(pl.col("date").dt.replace_time_zone("Asia/Tokyo")),
        lambda f: pa.Table.from_pandas(f[::-1], preserve_index=False),
        lambda f: pa.RecordBatch.from_pandas(f),
        lambda f: {name: column.to_numpy() for name, column in f.items()},
        lambda f: f.to_records(index=False),
    ],
)
def test_every_form_of_a_table_gives_the_same_answer(frame, convert):
    masked = np.ma.masked_equal(frame["count"].fillna(-1).to_numpy(int), -1)
    expected = dgcm.independence_test(lag(frame.a.values), frame.b.values, [frame.c.values, masked])
    result = run(convert(frame))
    assert (result.statistic, result.n_obs, result.n_dropped) == (expected.statistic, 397, 3)
    assert (result.x_names, result.z_names) == (("a[t-1]",), ("c", "count"))


def test_series_of_any_library_keep_their_names(frame):
    results = [dgcm.independence_test(t["a"], t["b"]) for t in (frame, pl.from_pandas(frame))]
    assert {(r.statistic, r.x_names) for r in results} == {(results[0].statistic, ("a",))}
    assert (
        dgcm.independence_test(pa.array(frame.a), pa.array(frame.b)).statistic
        == results[0].statistic
    )


@pytest.mark.parametrize("index", ["date", None])
def test_pandas_objects_are_aligned_by_index(frame, index):
    table = frame.set_index(index) if index else frame
    expected = dgcm.independence_test(table.a[10:-5], table.b[10:-5])
    result = dgcm.independence_test(table.a[10:], table.b[:-5].sample(frac=1, random_state=0))
    assert result.statistic == expected.statistic


def test_what_cannot_be_aligned_is_refused(frame):
    table = frame.set_index("date")
    for arguments, message in [
        ((table.a, table.b[5:], table.c.values), "cannot be placed"),
        ((table.a, table.b.tz_localize("UTC")), "time zone"),
        ((table.a, frame.b), "has dates"),
        ((frame.a, frame.b[:-1]), "399 rows but x has 400"),
    ]:
        with pytest.raises(ValueError, match=message):
            dgcm.independence_test(*arguments)


def test_a_duplicate_time_is_named(frame):
    with pytest.raises(ValueError, match="duplicate time stamp 2021-02-01"):
        run(pd.concat([frame, frame[31:32]]), time="date")


def test_ambiguous_dates_and_unknown_names_are_refused(frame):
    with pytest.raises(ValueError, match=r"'01/02/2021'.*day or the month first"):
        run(frame.assign(date=pd.date_range("2021", periods=400, freq="MS").strftime("%d/%m/%Y")))
    with pytest.raises(ValueError, match="no column 'cuont'; did you mean 'count'"):
        dgcm.independence_test("a", "cuont", data=frame)
    with pytest.raises(TypeError, match="data="):
        dgcm.independence_test("a", "b")


def test_lags_cross_weekends_and_holidays_but_not_long_gaps(rng):
    def dropped(days):
        table = pd.DataFrame(rng.standard_normal((len(days), 2)), index=days)
        return dgcm.independence_test(lag(0), 1, data=table).n_dropped

    days = pd.date_range("2001-01-01", "2010-12-31")
    assert dropped(days[days.month.isin([6, 7, 8])]) == 10
    assert dropped(days[(days.day_of_week < 5) & ~((days.month == 5) & (days.day < 8))]) == 1
    hours = pd.date_range("2020-01-06", periods=2000, freq="h")
    assert dropped(hours[(hours.day_of_week < 5) & (hours.hour >= 9) & (hours.hour < 17)]) == 1


def test_leads_and_lags_pick_the_right_rows(frame):
    by_hand = dgcm.independence_test(frame.a.shift(2), frame.b.shift(-1), frame.a.shift(3))
    result = dgcm.independence_test(lag("a", 2), lead("b"), lag(lag("a"), 2), data=frame)
    assert (result.statistic, result.y_names) == (by_hand.statistic, ("b[t+1]",))
    assert result.times[0] == np.datetime64("2021-01-04")


@pytest.mark.parametrize("absent", [False, True])
def test_a_season_with_missing_rows_keeps_the_level(rng, absent):
    months = pd.period_range("1970-01", periods=500, freq="M")
    season = 3 * np.sin(2 * np.pi * np.arange(500) / 12)[:, None]

    def rejects():
        table = pd.DataFrame(season + rng.standard_normal((500, 2)), index=months)
        table.loc[rng.random(500) < 0.05, 0] = np.nan
        return dgcm.independence_test(0, 1, data=table.dropna() if absent else table).reject

    assert np.mean([rejects() for _ in range(200)]) < 0.1


def test_text_categories_and_booleans_in_z(frame, rng):
    group = rng.choice(["north", "south", "east", "west"], 400)
    effect = pd.Series(group).map({"north": 5, "south": -3, "east": 0, "west": 9})
    table = frame.assign(a=frame.a + effect, b=frame.b + effect, group=group)
    forms = (
        table,
        table.astype({"group": "category"}),
        pl.from_pandas(table).cast({"group": pl.Categorical}),
    )
    results = [dgcm.independence_test("a", "b", "group", data=form) for form in forms]
    assert len({result.statistic for result in results}) == 1
    assert abs(results[0].pairs[0].correlation) < 0.15
    flags = pd.array(frame.c > 0, dtype="boolean")
    flags[3] = pd.NA
    assert dgcm.independence_test("a", "b", "c", data=frame.assign(c=flags)).n_dropped == 1
    with pytest.raises(ValueError, match="'group' holds categories"):
        dgcm.independence_test("group", "b", data=table)


@pytest.mark.parametrize("odd", ["1,5", "9,931.38", ".", "-0.09%", "176.05M", "0.6-", "error"])
@pytest.mark.parametrize("dtype", [str, object, "category"])
def test_numbers_as_text_are_never_categories(frame, odd, dtype):
    text = frame.c.round(1).astype(str).mask(frame.index == 5, odd).astype(dtype)
    with pytest.raises(ValueError, match="'c' holds numbers as text") as caught:
        run(frame.assign(c=text))
    assert repr(odd) in str(caught.value)


def test_a_code_for_missing_values_is_refused(frame):
    with pytest.raises(ValueError, match=r"'count' holds -999, .* missing"):
        run(frame.fillna(-999))


@pytest.mark.parametrize(
    "convert",
    [
        lambda f: f.assign(wait=pd.to_timedelta(f.c.abs(), unit="h")).drop(columns="date"),
        lambda f: f.assign(date=f.date.where(f.index % 2 == 0)),
        lambda f: f.assign(month=f.date.dt.strftime("%Y-%m")).sample(frac=1, random_state=0),
        lambda f: f.drop(columns="date").set_axis(range(1600, 2000)),
        lambda f: f.set_index(f.date.dt.strftime("%Y%m%d").astype(int)).drop(columns="date"),
    ],
)
def test_the_clock_is_found_and_nothing_else_is_taken_for_it(frame, convert):
    assert run(convert(frame)).statistic == run(frame).statistic


def test_lags_count_a_series_own_rows_when_calendars_differ(frame):
    daily = frame.set_index("date")
    working = daily[daily.index.day_of_week < 5]
    assert dgcm.granger_test(working.a, working.b).n_obs == len(working) - 1
    assert dgcm.independence_test(lag(working.a), working.b, daily.c).n_obs == len(working) - 1


def test_loose_pandas_values_and_names(frame):
    codes = pd.Categorical(np.arange(400) ** 2 % 11)
    pairs = [
        (
            dgcm.independence_test(frame.a, frame.b, codes),
            dgcm.independence_test(frame.a, frame.b, pd.Series(codes)),
        ),
        (
            dgcm.independence_test(frame.a, frame["count"].astype("Int64").tolist()),
            dgcm.independence_test(frame.a, frame["count"]),
        ),
        (dgcm.independence_test(lag("a"), "b", frame.columns[3:], data=frame), run(frame)),
        (run(frame.set_index("date"), time="date"), run(frame)),
    ]
    assert all(loose.statistic == plain.statistic for loose, plain in pairs)
    with pytest.raises(ValueError, match=r"numbers as text, such as '\d+ kg'"):
        run(frame.assign(c=[f"{i % 9} kg" for i in range(400)]))
