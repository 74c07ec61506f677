"""One odd value, a coarse column, large codes or a repeated name must not flip an answer."""

import pickle

import numpy as np
import pandas as pd
import pytest

import dgcm
from dgcm import _core

SENTINELS = [2.0**31 - 1, -(2.0**31), 1e7, 1e14, 2.0**63, 3.4e38, -1.7e308]


def normals(*shape, seed=1):
    return np.random.default_rng(seed).standard_normal(shape)


def confounded(link=0.0, rows=1000, seed=1):
    z, a, b = normals(3, rows, seed=seed)
    return pd.DataFrame({"x": z + a, "y": z + link * a + b, "z": z})


def run(frame):
    return dgcm.independence_test("x", "y", "z", data=frame)


@pytest.mark.parametrize("value", SENTINELS)
@pytest.mark.parametrize("column", "xyz")
@pytest.mark.parametrize("row", [0, 700, 999])
def test_a_sentinel_is_refused_by_column_and_row(value, column, row):
    frame = confounded()
    frame.loc[row, column] = value
    with pytest.raises(dgcm.UntestableError, match=rf"'{column}' holds .* row {row}\b"):
        run(frame)


@pytest.mark.parametrize(
    "values",
    [
        lambda rng: rng.poisson(3, 1000),
        lambda rng: rng.random(1000) < 0.5,
        lambda rng: rng.exponential(size=1000) * (rng.random(1000) < 0.2),
        lambda rng: np.exp(np.arange(1000) / 200 + 0.01 * rng.standard_normal(1000)),
        lambda rng: rng.standard_normal(1000).cumsum(),
    ],
    ids=["counts", "flags", "rain", "growth", "walk"],
)
@pytest.mark.parametrize("rows", [[700], [700, 701, 702], range(700, 1000, 3)])
@pytest.mark.parametrize("value", [2.0**31 - 1, 1e14])
def test_sentinels_are_found_in_any_kind_of_column(rng, values, rows, value):
    frame = confounded().assign(z=1.0 * values(rng))
    frame.loc[rows, "z"] = value
    with pytest.raises(dgcm.UntestableError, match=r"'z' holds .* row 700\b"):
        run(frame)


def test_a_small_code_that_repeats_is_refused():
    frame = confounded()
    frame.loc[[300, 420, 421, 800], ["x", "y"]] = 888.0
    with pytest.raises(dgcm.UntestableError, match="'x' holds 888 at row 300"):
        run(frame)


def test_the_row_is_the_users_in_lags_and_in_any_order():
    frame = confounded().set_axis(pd.date_range("2020", periods=1000))[::-1].copy()
    frame.iloc[:50, 0], frame.iloc[700, 0] = np.nan, 1e14
    for call in (
        lambda: dgcm.independence_test("y", "z", dgcm.lag("x", 2), data=frame),
        lambda: dgcm.granger_test("x", "y", data=frame),
        lambda: dgcm.granger_test("y", "x", data=frame),
        lambda: dgcm.residual_test(frame.x, frame.y),
        lambda: dgcm.ConditionalSelector().fit(frame[["x", "z"]], frame.y),
    ):
        with pytest.raises(dgcm.UntestableError, match=r"'x' holds 1e\+14 at row 700"):
            call()


def test_a_sentinel_stops_only_its_own_rows_of_a_table():
    frame = confounded(0.5).assign(w=normals(1000, seed=2))
    frame.loc[700, "w"] = 1e14
    clean, *spoilt = dgcm.independence_table(frame, [("x", "y", "z"), ("w", "y"), ("x", "y", "w")])
    assert clean.reject
    assert ["row 700" in row.error for row in spoilt] == [True, True]


@pytest.mark.parametrize("size", [100, 1000, 20_000])
@pytest.mark.parametrize("column", "xyz")
def test_a_spike_that_could_be_real_neither_hides_nor_makes_a_link(size, column):
    null, linked = confounded(), confounded(0.4)
    null.loc[700, column] = linked.loc[700, column] = size
    assert run(null).pvalue > 0.01
    assert run(linked).pvalue < 1e-4


@pytest.mark.parametrize("size", [100, 20_000])
@pytest.mark.parametrize("column", [0, 1])
def test_a_spike_leaves_the_direction_of_a_granger_test(size, column):
    pair = normals(2, 1000)
    for row in range(1, 1000):
        pair[1, row] += 0.6 * pair[1, row - 1] + 0.4 * pair[0, row - 1]
    pair[column, 700] = size
    assert dgcm.granger_test(*pair).pvalue < 1e-4
    assert dgcm.granger_test(*pair[::-1]).pvalue > 0.01


@pytest.mark.parametrize("peak", [1e6, 1e9, 1e11])
@pytest.mark.parametrize("column", "xz")
def test_a_hyperinflation_is_tested(peak, column):
    null, linked = confounded(), confounded(0.4)
    null.loc[699:700, column] = linked.loc[699:700, column] = 100, peak
    assert run(null).pvalue > 0.01
    assert run(linked).pvalue < 1e-4


def test_a_spike_that_z_explains_is_left_to_the_regression():
    z, a, b = normals(3, 1000)
    z[700] = 1000
    assert dgcm.independence_test(z + a, z + b, z).pvalue > 0.01
    assert dgcm.independence_test(z + a, z + 0.4 * a + b, z).pvalue < 1e-4


def test_a_sieve_predicts_a_spike_that_recurs():
    y = normals(120)
    y[11::24] += 1000
    time = np.arange(120.0)[:, None]
    assert dgcm.Sieve(periods=[24]).fit(time, y).predict(time)[11] > 900


def test_heavy_tails_rare_events_and_codes_are_not_refused(rng):
    draws = [
        lambda n: rng.standard_t(1.5, n),
        lambda n: rng.lognormal(0, 3, n),
        lambda n: rng.pareto(1.5, n) * (rng.random(n) < 0.05),
        lambda n: rng.choice([1.0, 2, 3, 99_998], n),
        lambda n: (1000 + rng.standard_normal(n)) * (np.arange(n) % 7 > 0),
        lambda n: rng.choice([0, 0.1 + 0.2 - 0.3, -2e-17, 1e-16, 1], n),
        lambda n: 2.0 ** np.arange(n),
    ]
    for draw in draws:
        assert {_core.wild_row(draw(n)) for n in (40, 100, 1000) for _ in range(50)} == {None}


def test_real_extremes_are_not_refused(real_data):
    tables = [pd.read_csv(real_data / "fred_md.csv", skiprows=[1])]
    tables += [
        pd.read_csv(real_data / f"{n}.csv") for n in ("danube_discharge", "world_indices_long")
    ]
    tables += [unit for _, unit in pd.read_csv(real_data / "macrohistory_panel.csv").groupby("iso")]
    for table in tables:
        for name, level in table.select_dtypes("number").items():
            for form in [level, level.diff()] + [level.pct_change()] * bool(level.min() > 0):
                assert _core.wild_row(form[np.isfinite(form)].to_numpy(float)) is None, name


def test_an_irrelevant_float32_covariate():
    z, a, b, jitter = normals(4, 2000, seed=0)
    latitude = (52.520008 + 1e-4 * jitter).astype("f4")
    assert dgcm.independence_test(5 * np.arange(2000) + a, a + b, [z, latitude]).pvalue < 1e-6


def test_the_rounding_of_a_float32_covariate_is_not_noise():
    z, y = normals(2, 2000)
    result = dgcm.independence_test(3 * z + np.arange(2000) / 500, y, z.astype("f4"))
    assert "determined exactly" in result.note


@pytest.mark.parametrize("first", [202401.0, 1e9, 1e12])
def test_large_category_codes_survive_prediction(rng, first):
    code = rng.integers(12, size=2000)
    y = 3 * rng.standard_normal(12)[code] + 0.1 * rng.standard_normal(2000)
    features = np.c_[first + code, np.arange(2000.0)]
    stored = pickle.dumps(dgcm.Sieve().fit(features, y))
    assert np.std(pickle.loads(stored).predict(features) - y) < 0.15


def test_covariates_with_one_name_are_told_apart():
    first, second, x, e = normals(4, 1000, seed=0)
    z = [pd.Series(first, name="z"), pd.Series(second, name="z")]
    result = dgcm.independence_test(x, 0.5 * np.sign(first) * x + e, z, features="nonlinear")
    assert result.pvalue < 1e-6
    assert (result.z_names, result.pairs[0].kind) == (("z", "z (2)"), "varies with z")


def test_one_series_keeps_its_name_at_every_lag():
    frame = confounded()
    result = dgcm.independence_test(frame.x, frame.y, [dgcm.lag(frame.y), dgcm.lag(frame.x)])
    assert result.z_names == ("y[t-1]", "x[t-1]")


def test_a_rejection_that_rests_on_a_few_rows_names_them(rng):
    frame = pd.DataFrame(normals(365, 2), pd.date_range("2023", periods=365), ["x", "y"])
    days = frame.index[np.sort(rng.choice(365, 11, replace=False))]
    frame.loc[days] -= 8
    result = dgcm.independence_test("x", "y", data=frame, regressor=dgcm.Sieve(search=False))
    assert result.reject
    assert list(result.decisive_times) == list(days)
    assert f"11 rows, at {days[0]:%Y-%m-%d}" in str(result)


def test_a_link_in_all_rows_names_none(rng):
    a, b = rng.standard_t(3, (2, 1000))
    for result in (run(confounded(0.3)), dgcm.independence_test(a, 0.3 * a + b)):
        assert (result.reject, result.decisive_times) == (True, ())
