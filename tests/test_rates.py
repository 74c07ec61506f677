"""Quick, seeded versions of the main level and power cells; benches/rates.py has them all."""

import math

import numpy as np
import pytest
from scipy import stats

import dgcm
from scenarios import SCENARIOS
from scenarios.granger import GRANGER_LINKS, GRANGER_NULLS
from scenarios.processes import ar

RUNS = 300
NULL_RUNS = 600


def rate(rng, scenario, n, runs=RUNS, **options):
    scenario = SCENARIOS.get(scenario, scenario)
    options = {"n_resamples": 199, "n_jobs": 1} | options
    return np.mean(
        [dgcm.independence_test(*scenario(rng, n), rng=i, **options).reject for i in range(runs)]
    )


def noise(target, runs=RUNS):
    """Three standard errors, which a correct test exceeds about once in 700 seeds."""
    return 3 * math.sqrt(target * (1 - target) / runs)


def assert_level(rng, scenarios, n, runs, **options):
    """A test whose level is 0.05 passes each bound on 999 seeds in 1,000.

    A cell's bound is 0.080 at 600 runs, and 0.088 at 400. The pooled one sees a small excess that
    all share: it is 0.059 at 6,000 runs, and 0.068 at 1,600.
    """

    def bound(count):
        return stats.binom.ppf(0.999, count, 0.05) / count

    rates = {scenario: rate(rng, scenario, n, runs, **options) for scenario in scenarios}
    assert max(rates.values()) <= bound(runs), rates
    assert np.mean(list(rates.values())) <= bound(runs * len(rates)), rates


@pytest.mark.parametrize(
    "names",
    [
        [
            *("design1", "design2_k4", "other_units", "ar_0.95_errors", "random_walks"),
            *("trends", "variance_burst", "level_shift", "seasonal", "interaction"),
        ],
        [
            *("eight_covariates", "lagged", "epidemic_counts", "rare_events"),
            *("december_peak", "categorical_z", "threshold_z", "near_deterministic_both"),
            "interpolated",
        ],
    ],
    ids=["standard", "hard"],
)
def test_level(rng, names):
    assert_level(rng, names, 250, NULL_RUNS)


def test_six_breaks_in_few_rows_exceed_the_level_only_a_little(rng):
    assert rate(rng, "six_breaks", 250, NULL_RUNS) <= 0.10


@pytest.mark.parametrize("name", ["twelve_breaks", "sawtooth", "square_wave"])
def test_sharp_structure_in_few_rows(rng, name):
    assert rate(rng, name, 250) <= 0.10 + noise(0.10)


def test_level_on_persistent_series(rng):
    names = "twice_integrated", "rolling_sums", "echo_1", "past_and_future", "campaign"
    assert_level(rng, names, 250, RUNS)


def granger_rate(rng, case, lags, runs):
    def rejects():
        cause, effect, named = case(rng, 250)
        return dgcm.granger_test(cause, effect, lags=lags or named, n_resamples=199).reject

    return np.mean([rejects() for _ in range(runs)])


@pytest.mark.parametrize("lags", [None, "auto"])
def test_granger_level_and_power(rng, lags):
    rates = {name: granger_rate(rng, case, lags, 120) for name, case in GRANGER_NULLS.items()}
    assert np.mean(list(rates.values())) <= 0.05 + noise(0.05, 600), rates
    assert granger_rate(rng, GRANGER_LINKS["leading_steps"], lags, 100) >= 0.9


@pytest.mark.parametrize("options", [{"statistic": "scan"}, {"features": "nonlinear"}], ids=str)
def test_level_of_the_extensions(rng, options):
    names = "design1", "variance_burst", "ar_0.8_errors", "seasonal"
    assert_level(rng, names, 500, 400, **options)


@pytest.mark.parametrize("norm", [2, math.inf])
def test_level_with_vectors(rng, norm):
    def vectors(rng, n):
        z = ar(rng, n, 0.5)
        x, y = (
            np.column_stack([np.tanh(z) + ar(rng, n, phi) for phi in (0, 0.3, 0.7)]) for _ in "xy"
        )
        return x, y, z

    assert_level(rng, [vectors], 250, NULL_RUNS, norm=norm)


@pytest.mark.parametrize(
    ("name", "n", "target", "options"),
    [
        ("design1_rho_0.3", 250, 0.80, {}),
        ("design1_rho_0.9", 250, 0.99, {}),
        ("design2_beta_0.3", 250, 0.85, {}),
        ("weak_variance_burst", 250, 0.92, {}),
        ("walks_rho_0.3", 250, 0.90, {}),
        ("twice_integrated_rho_0.3", 250, 0.90, {}),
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
