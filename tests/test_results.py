"""What a result says: the decision, what was removed, when, which pair and of what kind."""

import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest

import dgcm
from scenarios import SCENARIOS
from scenarios.network import drifting_network


def test_the_summary_states_the_null_and_never_claims_independence(rng):
    text = str(dgcm.independence_test(*SCENARIOS["design1"](rng, 300), alpha=1e-4))
    assert "x is independent of y given z at every time" in text
    assert "not rejected at the 0.01% level, which does not prove independence" in text


def test_results_are_frozen_picklable_and_own_their_arrays(rng):
    x, y = rng.standard_normal((2, 100))
    result = dgcm.residual_test(x, y, standardize=False)
    assert str(pickle.loads(pickle.dumps(result))) == str(result)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.pvalue = 0
    with pytest.raises(ValueError, match="read-only"):
        result.null_distribution[0] = 0
    assert x.flags.writeable
    assert not np.shares_memory(x, result.x_residuals)


def test_findings_name_what_was_removed(rng):
    t, z = np.arange(1000), rng.standard_normal((1000, 3))
    mean = 2 * np.sin(2 * np.pi * t / 12) + 8 * (t >= 412) + z[:, 2] ** 2 + 2 * z[:, 0] * z[:, 1]
    result = dgcm.independence_test(*(mean + rng.standard_normal((2, 1000))), z)
    expected = {"period 12", "break at row 412", "nonlinear in z2", "interaction of z0 and z1"}
    assert expected <= set(result.findings)


def test_a_scan_dates_episodes_with_their_sign(rng):
    x, y = rng.standard_normal((2, 1600))
    y[200:400] += x[200:400]
    y[1000:1200] -= x[1000:1200]
    days = pd.date_range("2000-01-01", periods=1600)
    episodes = dgcm.independence_test(x, y, time=days, statistic="scan").episodes
    found = {e.sign: (days.get_loc(e.start), days.get_loc(e.end)) for e in episodes[:2]}
    np.testing.assert_allclose([found[1], found[-1]], [(200, 400), (1000, 1200)], atol=101)


def test_the_pairs_behind_a_rejection_are_named(rng):
    frame = pd.DataFrame(rng.standard_normal((800, 4)), columns=list("abcd"))
    frame["d"] -= 0.5 * frame["b"].shift(2)
    result = dgcm.independence_test(
        dgcm.lag(["a", "b"], [1, 2, 3]), ["c", "d"], data=frame, alpha=0.01
    )
    (pair,) = result.significant_pairs
    assert (pair.x, pair.x_lag, pair.y, pair.y_lag, len(result.pairs)) == ("b", 2, "d", 0, 12)
    assert pair.pvalue == result.pvalue
    assert pair.correlation == pytest.approx(-0.5 / np.hypot(1, 0.5), abs=0.1)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("through_square", "through the size of x"),
        ("through_scale", "sizes move together"),
        ("sign_of_z", "varies with z"),
    ],
)
def test_nonlinear_features_say_which_kind_they_found(rng, name, kind):
    result = dgcm.independence_test(*SCENARIOS[name](rng, 2000), features="nonlinear")
    assert result.significant_pairs[0].kind == kind


def test_nonlinear_features_work_in_granger_tests_and_tables(rng):
    x, y = rng.standard_normal((2, 1000))
    assert dgcm.granger_test(x, y + 0.4 * np.roll(x, 1) ** 2, features="nonlinear").reject
    table = dgcm.independence_table({"x": x, "y": y + 0.4 * x**2}, features="nonlinear")
    assert (table[0].reject, table[0].kind) == (True, "through the size of x")


def test_granger_conditions_on_the_past_of_effects_and_controls(rng):
    control, first, second, other = rng.standard_normal((4, 800))
    cause, effect = np.roll(control, 1) + first, np.roll(control, 2) + second
    alone = dgcm.granger_test([cause, other], effect, lags=2)
    assert alone.significant_lags == (1,)
    assert "does not Granger-cause effect" in alone.hypothesis
    controlled = dgcm.granger_test(cause, effect, control, lags=[2, 1])
    assert {"effect[t-1]", "effect[t-2]", "controls[t-1]", "controls[t-2]"} <= {*controlled.z_names}
    assert controlled.pvalue > 0.01
    with pytest.raises(ValueError, match="cannot also be an effect"):
        dgcm.granger_test(cause, cause)
    with pytest.raises(ValueError, match="lags must be at least 1"):
        dgcm.granger_test(cause, effect, lags=0)


def test_granger_finds_drifting_links_in_the_right_direction(rng):
    forward, backward = [], []
    for _ in range(15):
        data, links = drifting_network(rng, 600, 6)
        for source, target, _ in links:
            forward.append(dgcm.granger_test(source, target, data=data, lags=3).reject)
            backward.append(dgcm.granger_test(target, source, data=data, lags=3).reject)
    assert np.mean(forward) > 0.85
    assert np.mean(backward) < 0.12


def test_simulated_series_follow_their_curves():
    path = dgcm.simulate.tvar(
        200_000, lambda u: np.where(u < 0.5, 0.8, -0.4), lambda u: 1 + (u >= 0.5), rng=0
    )
    for half, beta, sigma in ((path[:99_000], 0.8, 1), (path[101_000:], -0.4, 2)):
        assert np.corrcoef(half[1:], half[:-1])[0, 1] == pytest.approx(beta, abs=0.01)
        assert np.std(half[1:] - beta * half[:-1]) == pytest.approx(sigma, rel=0.01)
    starts = [dgcm.simulate.tvar(1, 0.9, rng=seed)[0] for seed in range(2000)]
    assert np.var(starts) == pytest.approx(1 / (1 - 0.81), rel=0.1)
    with pytest.raises(ValueError, match="beta must stay between"):
        dgcm.simulate.tvar(10, 1.5)


def test_a_result_converts_to_frames_with_intervals(rng):
    x, y = rng.standard_normal((2, 600))
    result = dgcm.independence_test(
        dgcm.lag(x, [0, 1]), x + y, entity=np.arange(600) // 100, statistic="scan"
    )
    for what, records in ("pairs", result.pairs), ("units", result.units):
        frame = result.to_pandas(what)
        assert list(zip(frame.low, frame.high, strict=True)) == [
            r.confidence_interval for r in records
        ]
        assert "low" in frame.to_latex()
    assert list(result.to_pandas().reject) == [True, False]
    assert result.to_pandas("episodes").start[0] == result.episodes[0].start
    with pytest.raises(ValueError, match="what must be one of 'pairs'"):
        result.to_pandas("lags")
