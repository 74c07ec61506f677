"""Quick, seeded versions of the main level and power cells; benches/rates.py has them all."""

import math

import numpy as np
import pytest

import dgcm
from scenarios import SCENARIOS
from scenarios.processes import ar

RUNS = 300


def rate(rng, scenario, n, runs=RUNS, **options):
    scenario = SCENARIOS.get(scenario, scenario)
    options = {"n_resamples": 199, "n_jobs": 1} | options
    return np.mean(
        [dgcm.independence_test(*scenario(rng, n), rng=i, **options).reject for i in range(runs)]
    )


def noise(target, runs=RUNS):
    """Three standard errors, which a correct test exceeds about once in 700 seeds."""
    return 3 * math.sqrt(target * (1 - target) / runs)


@pytest.mark.parametrize(
    "name",
    [
        *("design1", "design2_k4", "other_units", "ar_0.95_errors", "random_walks", "trends"),
        *("variance_burst", "level_shift", "seasonal", "interaction", "eight_covariates"),
        *("lagged", "six_breaks", "epidemic_counts", "rare_events", "december_peak"),
        *("categorical_z", "threshold_z", "near_deterministic_both", "interpolated"),
    ],
)
def test_level(rng, name):
    assert rate(rng, name, 250) <= 0.06 + noise(0.06)


@pytest.mark.parametrize("name", ["design1", "variance_burst", "ar_0.8_errors", "seasonal"])
@pytest.mark.parametrize("options", [{"statistic": "scan"}, {"features": "nonlinear"}], ids=str)
def test_level_of_the_extensions(rng, name, options):
    assert rate(rng, name, 500, **options) <= 0.06 + noise(0.06)


@pytest.mark.parametrize("norm", [2, math.inf])
def test_level_with_vectors(rng, norm):
    def vectors(rng, n):
        z = ar(rng, n, 0.5)
        x, y = (
            np.column_stack([np.tanh(z) + ar(rng, n, phi) for phi in (0, 0.3, 0.7)]) for _ in "xy"
        )
        return x, y, z

    assert rate(rng, vectors, 250, norm=norm) <= 0.06 + noise(0.06)


@pytest.mark.parametrize(
    ("name", "n", "target", "options"),
    [
        ("design1_rho_0.3", 250, 0.80, {}),
        ("design1_rho_0.9", 250, 0.99, {}),
        ("design2_beta_0.3", 250, 0.85, {}),
        ("weak_variance_burst", 250, 0.92, {}),
        ("sign_flips", 1000, 0.70, {"statistic": "scan"}),
        ("early_episode", 1000, 0.80, {"statistic": "scan"}),
        ("through_square", 1000, 0.90, {"features": "nonlinear"}),
        ("through_scale", 1000, 0.80, {"features": "nonlinear"}),
        ("sign_of_z", 1000, 0.80, {"features": "nonlinear"}),
    ],
)
def test_power(rng, name, n, target, options):
    assert rate(rng, name, n, **options) >= target - noise(target)


def test_intervals_cover_the_partial_correlation(rng):
    def covers():
        z, e, f = (ar(rng, 500, 0.5) for _ in range(3))
        result = dgcm.independence_test(z + e, np.sin(z) + 0.6 * e + 0.8 * f, z, n_resamples=9)
        low, high = result.pairs[0].confidence_interval
        return low <= 0.6 <= high

    assert 0.95 - noise(0.95) <= np.mean([covers() for _ in range(RUNS)]) < 0.995
