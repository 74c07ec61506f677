"""Files as their publishers serve them, and the stock application."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dgcm

EXAMPLES = Path(__file__).parents[1] / "examples"
NOAA = {"comment": "#", "sep": r"\s+", "header": None}


def own_past(table, column, **options):
    return dgcm.independence_test(dgcm.lag(column), column, data=table, **options)


@pytest.mark.parametrize(
    ("name", "options", "column", "cause"),
    [
        ("fred_dgs10_dot_missing.csv", {}, "DGS10", r"numbers as text, such as '\.'"),
        ("investing_ftse100_mdy.csv", {}, "Price", "'9,931.38'"),
        ("yfinance_multiheader_hsi.csv", {}, "Close", "'Ticker'"),
        ("smard_prices_semicolon.csv", {"on_bad_lines": "skip"}, "Belgien", "sep="),
        ("smard_prices_semicolon.csv", {"sep": ";"}, 2, "'0,10'"),
        ("smard_prices_semicolon.csv", {"sep": ";", "usecols": [2, 3]}, 0, "'0,10'"),
        ("noaa_co2_mm_mlo.txt", NOAA, 3, "-99.99"),
    ],
)
def test_a_naive_load_gets_a_message(real_data, name, options, column, cause):
    table = pd.read_csv(real_data / "downloads" / name, **options)
    with pytest.raises(ValueError, match=cause):
        own_past(table, table.columns[column] if isinstance(column, int) else column)


@pytest.mark.parametrize(
    ("name", "options", "column"),
    [
        ("fred_dgs10_dot_missing.csv", {"na_values": "."}, 1),
        ("investing_ftse100_mdy.csv", {"parse_dates": ["Date"], "thousands": ","}, 1),
        ("investing_ftse100_mdy.csv", {"thousands": ",", "index_col": 0}, 0),
        ("smard_prices_semicolon.csv", {"sep": ";", "decimal": ","}, 2),
        ("stooq_acwi.csv", {}, 4),
        ("yfinance_multiheader_hsi.csv", {"header": [0, 1], "index_col": 0}, 0),
        (
            "smard_prices_semicolon.csv",
            {"sep": ";", "decimal": ",", "parse_dates": [0, 1], "dayfirst": True},
            2,
        ),
        ("noaa_co2_mm_mlo.txt", NOAA | {"na_values": -99.99}, 3),
    ],
)
def test_a_proper_load_gives_the_answer_of_clean_arrays(real_data, name, options, column):
    table = pd.read_csv(real_data / "downloads" / name, **options)
    result = own_past(table, table.columns[column])
    values = table.iloc[:, column].to_numpy()[:: -1 if "investing" in name else 1]
    # The yields' missing days are the market's holidays, which are no gaps.
    values = values[~np.isnan(values)] if "dgs10" in name else values
    complete = ~np.isnan(values[1:] + values[:-1])
    clean = dgcm.independence_test(values[:-1][complete], values[1:][complete], time=result.times)
    assert result.statistic == pytest.approx(clean.statistic, rel=0.02)
    assert result.n_obs == complete.sum()


def test_an_accounting_identity_is_named(real_data):
    bikes = pd.read_csv(real_data / "bike_sharing_day.csv")
    with pytest.warns(dgcm.NoNoiseWarning, match="'cnt' is determined exactly"):
        dgcm.independence_test("cnt", "temp", ["casual", "registered"], data=bikes)


def test_the_stock_application(real_data):
    example = runpy.run_path(str(EXAMPLES / "world_indices.py"))
    table = dgcm.independence_table(
        example["daily_returns"](example["load_closes"](real_data / "world_indices.csv"))
    )
    rejected = {(row.x, row.y, row.z): row.reject for row in table}
    assert len(rejected) == 18
    assert all(reject for (_, _, given), reject in rejected.items() if not given)
    assert rejected["sp500", "ftse100", "hang_seng"]
    assert rejected["sp500", "ftse100", "nikkei225"]
    assert not rejected["sp500", "hang_seng", "ftse100"]


def test_the_danube_gives_a_sparse_graph_that_holds_the_river(real_data):
    folder = real_data / "graphs" / "danube"
    river = {frozenset(pair) for pair in pd.read_csv(folder / "2007.truth.csv").to_numpy()[:, :2]}
    links = dgcm.discover(pd.read_csv(folder / "2007.csv"), max_lag=2).links
    pairs = {frozenset((k.source, k.target)) for k in links if k.source != k.target}
    assert len(pairs) <= 50
    assert len(pairs & river) >= 12
