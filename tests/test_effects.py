"""Slopes, curves, responses and changes."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from sklearn.linear_model import LinearRegression

import dgcm
from scenarios.effects import CHANGES, HORIZONS, PANELS, RESPONSES, SERIES
from scenarios.processes import ar, clock

FEW = {"n_resamples": 199}
CASES = SERIES | PANELS


def half(u):
    return 0.5


def covers(interval, truth):
    return interval[0] <= truth <= interval[1]


def numbers(result):
    """Every slope that a stability result reports, with the ends of its interval."""
    effect, curve = result.effect, result.effect.curve
    rows = [(one.slope, *one.confidence_interval) for one in (effect, *result.regimes)]
    return np.vstack([rows, np.column_stack([curve.slope, curve.low, curve.high])])


@pytest.fixture
def quarters(rng):
    x, z, noise = rng.standard_normal((3, 400))
    y = np.where(np.arange(400) < 160, 1, 3) * x + z + noise
    return pd.DataFrame({"x": x, "y": y, "z": z}, pd.period_range("1920", periods=400, freq="Q"))


def test_unweighted_on_lines_it_is_least_squares_with_whites_errors(rng):
    import statsmodels.api as sm

    x, z = rng.standard_normal((2, 5000))
    y = 2 * x + z + clock(5000) + x * rng.standard_normal(5000)
    plain = {"regressor": dgcm.Sieve(search=False), "standardize": False, "window": 1}
    result = dgcm.estimate_effect(x, y, z, **plain)
    fit = sm.OLS(y, sm.add_constant(np.c_[x, z, clock(5000)])).fit(cov_type="HC1")
    assert result.slope == pytest.approx(fit.params[1], rel=1e-9)
    assert result.standard_error == pytest.approx(fit.bse[1], rel=0.01)


@pytest.mark.parametrize(
    "name",
    [
        "random walks",
        "a shared crisis",
        "on-and-off treatment",
        "a lingering effect",
        "a delayed effect",
        "panel, 10 periods",
        "panel with lags, 16 periods",
    ],
)
def test_one_slope_is_covered_and_no_change_is_found(rng, name):
    results = [dgcm.stability_test(**CASES[name](rng, 250, half), **FEW) for _ in range(80)]
    assert np.mean([covers(r.effect.confidence_interval, 0.5) for r in results]) > 0.83
    assert np.median([np.ptp(r.effect.confidence_interval) for r in results]) < 0.5
    assert np.mean([r.reject for r in results]) < 0.14


def test_a_season_too_faint_for_either_series_does_not_bias_the_slope(rng):
    season = 0.9 * np.sin(np.pi * np.arange(250) / 6)
    pairs = ((ar(rng, 250, 1.0) + season, ar(rng, 250, 1.0) + season) for _ in range(120))
    assert abs(np.mean([dgcm.estimate_effect(*pair, **FEW).slope for pair in pairs])) < 0.035


def test_a_slope_that_differs_in_rough_times_is_averaged_evenly(rng):
    (x, noise), late = rng.standard_normal((2, 4000)), clock(4000) > 0.5
    result = dgcm.estimate_effect(x, late * x + np.where(late, 3, 0.5) * noise)
    assert result.slope == pytest.approx(0.5, abs=0.12)


def following(rng, rows, kept):
    """Y closes a share of its gap to a random walk in each row, so their levels' slope is 1."""
    x = ar(rng, rows + 100, 1.0)
    y = lfilter([1], [1, -kept], (1 - kept) * x + rng.standard_normal(rows + 100))
    return dgcm.estimate_effect(x[100:], y[100:], **FEW)


def test_a_slow_response_has_the_slope_of_its_levels(rng):
    assert following(rng, 3000, 0.8).slope == pytest.approx(1, abs=0.1)
    results = [following(rng, 1000, 0.95) for _ in range(40)]
    apart = [result for result in results if result.short_run]
    assert apart
    for result in apart:
        assert result.short_run.slope < result.slope
        assert "Short run" in str(result)


@pytest.mark.parametrize("change", ["drift", "wave"])
def test_the_band_covers_a_moving_slope_and_excludes_a_constant(rng, change):
    slope = CHANGES[change][0]
    curves = [dgcm.estimate_effect(**SERIES["AR(0.5)"](rng, 2000, slope)).curve for _ in range(30)]
    truth = slope((curves[0].times + 1) / 2000)
    assert np.mean([np.all((c.low <= truth) & (truth <= c.high)) for c in curves]) >= 0.8
    assert np.mean([c.low.max() > c.high.min() for c in curves]) > 0.5


@pytest.mark.parametrize("change", ["break at 0.5", "break at 0.85", "temporary", "drift"])
@pytest.mark.parametrize("name", ["random walks", "panel, slopes differ"])
def test_a_clear_change_is_named_dated_and_measured(rng, name, change):
    (slope, start), is_panel = CHANGES[change], name in PANELS
    result = dgcm.stability_test(**CASES[name](rng, 3000, lambda u: 2 * slope(u)))
    assert result.pvalue < 1e-5
    assert result.kind == change.split()[0]
    if start:
        assert result.change_time / (40 if is_panel else 3000) == pytest.approx(start, abs=0.03)
        assert covers(result.change_interval, result.change_time)
        assert result.slope_before == pytest.approx(0.6, abs=0.2)
        assert result.slope_after == pytest.approx(2 * slope(start + 0.01), abs=0.25)
        assert result.difference == pytest.approx(result.slope_after - result.slope_before)


def test_units_that_come_and_go_with_their_own_slopes_are_no_change(rng):
    unit, time = np.divmod(np.arange(600), 100)
    x, noise = rng.standard_normal((2, 600))
    late = unit >= 3
    result = dgcm.stability_test(x, 2 * late * x + noise, entity=unit, time=time + 60 * late)
    assert result.pvalue > 0.01


@pytest.mark.parametrize(
    ("name", "runs"), [("persistent, 200 rows", 80), ("20 units of 60 rows", 12)]
)
def test_responses_are_unbiased_and_covered(rng, name, runs):
    draws = [RESPONSES[name](rng) for _ in range(runs)]
    frames = [
        dgcm.estimate_effect(**data, horizons=HORIZONS, **FEW).to_pandas() for data, _ in draws
    ]
    truth = draws[0][1]
    np.testing.assert_allclose(np.mean([frame.slope for frame in frames], axis=0), truth, atol=0.1)
    assert np.mean([(frame.low <= truth) & (truth <= frame.high) for frame in frames]) > 0.82


def test_horizons_are_steps_of_the_calendar_and_a_series_responds_to_itself(rng):
    x, noise = rng.standard_normal((2, 1500))
    frame = pd.DataFrame(
        {"x": x, "y": 2 * np.roll(x, 3) + noise}, pd.date_range("2020", periods=1500)
    )
    holed = frame.drop(frame.index[rng.choice(1500, 150, replace=False)])
    result = dgcm.estimate_effect("x", "y", horizons=[3, 1], data=holed)
    table = result.to_pandas()
    assert list(table.columns[:4]) == ["horizon", "slope", "low", "high"]
    assert list(table.horizon) == [1, 3]
    np.testing.assert_allclose(table.slope, [0, 2], atol=0.3)
    assert (result.step, result.y_name, result.slope) == ("1 day", "y", table.slope[0])
    walk = x.cumsum()
    own = dgcm.estimate_effect(walk, walk, horizons=2).to_pandas()
    np.testing.assert_allclose(own.slope, 1, atol=0.15)


@settings(max_examples=20)
@given(
    st.sampled_from(["AR(0.5)", "random walks", "shared volatility", "panel, 10 periods"]),
    st.integers(0, 1000),
    st.lists(st.sampled_from([-1e9, -3.0, 1e-7, 0.7, 1e12]), min_size=3, max_size=3),
)
def test_answers_follow_the_units_and_signs(name, seed, scales):
    data = CASES[name](np.random.default_rng(seed), 200, CHANGES["break at 0.5"][0])
    other = data | {key: scale * (data[key] + 5) for key, scale in zip("xyz", scales, strict=True)}
    first, second = (dgcm.stability_test(**one, **FEW) for one in (data, other))
    ratio = scales[1] / scales[0]
    expected = numbers(first)[:, [0, 1, 2] if ratio > 0 else [0, 2, 1]]
    np.testing.assert_allclose(numbers(second) / ratio, expected, rtol=1e-4, atol=1e-4)
    assert second.statistic == pytest.approx(first.statistic, rel=1e-4)
    assert (second.change_time, second.kind) == (first.change_time, first.kind)


@settings(max_examples=15)
@given(st.sampled_from(list(SERIES)), st.integers(0, 1000), st.sampled_from([-40.0, 2.5]))
def test_a_multiple_of_x_in_y_moves_the_slope_and_nothing_else(name, seed, multiple):
    data = SERIES[name](np.random.default_rng(seed), 200, half)
    first = dgcm.stability_test(**data, **FEW)
    second = dgcm.stability_test(**data | {"y": data["y"] + multiple * data["x"]}, **FEW)
    np.testing.assert_allclose(numbers(second) - multiple, numbers(first), atol=1e-4)
    assert second.statistic == pytest.approx(first.statistic, rel=1e-3)


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([1, 12]))
def test_the_order_of_the_rows_and_the_threads_change_nothing(seed, units):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.standard_normal((360, 3)), columns=list("xyz"))
    frame["unit"], frame["t"] = np.divmod(np.arange(360), 360 // units)

    def answers(data, n_jobs):
        where = {"data": data, "time": "t", "entity": "unit", "n_jobs": n_jobs}
        responses = dgcm.estimate_effect("x", "y", "z", horizons=1, **where, **FEW).responses
        result = dgcm.stability_test("x", "y", "z", **where, **FEW)
        return numbers(result), result.pvalue, responses

    np.testing.assert_equal(answers(frame.sample(frac=1, random_state=seed), 2), answers(frame, 1))


@settings(max_examples=60)
@given(st.integers(0, 10_000), st.integers(20, 90), st.sampled_from([1, 2, 5]), st.booleans())
def test_awkward_data_gets_finite_numbers_or_a_clear_error(seed, rows, units, named):
    rng = np.random.default_rng(seed)
    forms = [
        rng.standard_normal(rows),
        rng.standard_cauchy(rows).cumsum(),
        1.0 * (rng.random(rows) < 0.1),
        1.0 * (np.arange(rows) > rng.integers(rows)),
        np.arange(rows) ** 2.0,
        rng.standard_normal(rows) * (np.arange(rows) < rows // 3),
    ]
    x, y = (forms[i] for i in rng.choice(len(forms), 2, replace=False))
    where = {"entity": np.arange(rows) * units // rows}
    try:
        result = dgcm.stability_test(x, y, at=rows // units // 2 if named else None, **where, **FEW)
        responses = dgcm.estimate_effect(x, y, horizons=1, **where, **FEW).to_pandas()
    except ValueError as error:
        assert re.search("'[xy]|rows|x moves|units", str(error))  # noqa: PT017
        return
    slopes = np.vstack([numbers(result), responses[["slope", "low", "high"]]])
    assert np.isfinite(slopes).all()
    assert np.all((slopes[:, 1] <= slopes[:, 0]) & (slopes[:, 0] <= slopes[:, 2]))
    assert 0 < result.pvalue <= 1
    assert result.reject == (result.statistic > result.critical_value)
    assert result.reject or covers(result.difference_interval, 0)


def test_dates_are_the_users_own_and_survive_a_pickle(quarters):
    found = pickle.loads(pickle.dumps(dgcm.stability_test("x", "y", "z", data=quarters)))
    assert isinstance(found.change_time, pd.Period)
    assert covers(found.change_interval, pd.Period("1960Q1"))
    assert str(found.change_time) in str(found)
    table = found.to_pandas()
    assert list(table.start) == [quarters.index[0], found.change_time]
    assert list(table.low) == [regime.confidence_interval[0] for regime in found.regimes]
    assert found.effect.curve.to_pandas().time.isin(quarters.index).all()
    assert "1920Q1" in table.to_latex()


@pytest.mark.parametrize("at", ["1960Q1", "1959-11-20", pd.Period("1960Q1"), pd.Timestamp("1960")])
def test_a_named_date_is_tested_alone(quarters, at):
    result = dgcm.stability_test("x", "y", "z", at=at, data=quarters)
    assert result.change_interval == (pd.Period("1960Q1"),) * 2
    assert result.critical_value == pytest.approx(1.96, abs=0.001)
    assert result.difference == pytest.approx(2, abs=0.4)
    assert result.pvalue < 1e-12


def test_a_named_date_holds_its_level_while_the_means_break_there(rng):
    late = clock(200) > 0.4
    draws = ((ar(rng, 200, 0.7) + 2 * late, ar(rng, 200, 0.7) + 2 * late) for _ in range(150))
    assert np.mean([dgcm.stability_test(x, x + e, at=80, **FEW).reject for x, e in draws]) < 0.11


def test_row_numbers_count_the_rows_that_were_dropped(rng):
    x, noise = rng.standard_normal((2, 600))
    y = 4 * (np.arange(600) >= 400) * np.roll(x, 2) + noise
    y[:100] = np.nan
    assert abs(dgcm.stability_test(dgcm.lag(x, 2), y).change_time - 400) <= 6


def test_an_exact_slope_has_no_error_and_never_changes(rng):
    x, z = rng.standard_normal((2, 200))
    result = dgcm.stability_test(x, 1.8 * x + 32 - z, z)
    np.testing.assert_allclose(numbers(result), 1.8, rtol=1e-6)
    assert result.pvalue == 1
    assert "1.8 exactly" in str(result)


def test_a_learner_may_stand_in_for_the_sieve(quarters):
    learnt = {"data": quarters[160:], "regressor": LinearRegression()}
    assert dgcm.estimate_effect("x", "y", "z", **learnt).slope == pytest.approx(3, abs=0.25)
    responses = dgcm.estimate_effect("x", "y", "z", horizons=1, **learnt).to_pandas()
    np.testing.assert_allclose(responses.slope, [3, 0], atol=0.7)


@pytest.mark.parametrize(
    ("call", "arguments", "error", "words"),
    [
        (dgcm.estimate_effect, {"x": ["x", "z"]}, ValueError, "x must be one series"),
        (dgcm.estimate_effect, {"y": ["y", "z"]}, ValueError, "y must be one series"),
        (dgcm.estimate_effect, {"x": "flat"}, dgcm.UntestableError, "'flat' is constant"),
        (dgcm.estimate_effect, {"x": "twice", "z": "z"}, dgcm.UntestableError, "'twice' is determ"),
        (dgcm.estimate_effect, {"horizons": -1}, ValueError, "horizons must be at least 0"),
        (dgcm.estimate_effect, {"horizons": []}, ValueError, "horizons is empty"),
        (dgcm.estimate_effect, {"horizons": 1.5}, TypeError, "horizons must be an integer"),
        (dgcm.estimate_effect, {"horizons": [0, 395]}, dgcm.UntestableError, "at horizon 395"),
        (dgcm.estimate_effect, {"horizons": 5000}, ValueError, "between 0 and 999"),
        (dgcm.estimate_effect, {"horizon": 3}, TypeError, "did you mean 'horizons'"),
        (dgcm.stability_test, {"at": "1900Q1"}, ValueError, "at must lie after the first row"),
        (dgcm.stability_test, {"at": "1920Q3"}, ValueError, "at must leave 10 rows"),
        (dgcm.stability_test, {"at": ["1950", "1960"]}, TypeError, "at must be one time"),
        (dgcm.stability_test, {"at": "soon"}, ValueError, "at"),
        (dgcm.stability_test, {"alpha": 5}, ValueError, "alpha"),
    ],
)
def test_a_bad_call_names_its_cause(quarters, call, arguments, error, words):
    data = quarters.assign(flat=1.0, twice=2 * quarters.z)
    with pytest.raises(error, match=words):
        call(**{"x": "x", "y": "y", "data": data} | arguments)


def test_a_slope_between_real_series_from_different_years_is_covered(real_data, rng):
    table = pd.read_csv(real_data / "fred_md.csv", index_col=0).loc["1/1/1960":"12/1/2019"]
    table, covered = table.dropna(axis=1).to_numpy(), []
    for i, j in rng.integers(table.shape[1], size=(100, 2)):
        x, noise = table[:300, i], table[360:660, j]
        slope = np.diff(noise).std() / np.diff(x).std()
        result = dgcm.estimate_effect(x, slope * x + noise, **FEW)
        covered.append(covers(result.confidence_interval, slope))
    assert np.mean(covered) >= 0.85
