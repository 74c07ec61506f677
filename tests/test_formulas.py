"""The core against the literal transcription and the authors' reference output."""

import csv
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression

import dgcm
import oracle

REFERENCE = Path(__file__).parent / "reference"
SHAPES = pytest.mark.parametrize("widths", [(1, 1), (2, 3)])
NORMS = pytest.mark.parametrize("norm", [2, 3.5, math.inf])
KINDS = pytest.mark.parametrize("kind", ["cusum", "sum"])


def residuals(rng, n, widths):
    scale = np.linspace(0.5, 3, n)[:, None]
    return [
        scale * rng.standard_t(6, (n, width)) * rng.uniform(0.7, 1.4, width) for width in widths
    ]


@SHAPES
@NORMS
@KINDS
def test_statistic_path_and_draws_match_the_oracle(rng, widths, norm, kind):
    x, y = residuals(rng, 81, widths)
    options = {"window": 6, "norm": norm, "statistic": kind, "standardize": False}
    result = dgcm.residual_test(x, y, n_resamples=20_000, **options)
    r = oracle.products(x, y)
    assert result.statistic == pytest.approx(oracle.statistic(r, 6, norm, kind), rel=1e-10)
    np.testing.assert_allclose(result.path, oracle.path(r, 6, norm), rtol=1e-10)
    literal = oracle.draws(r, 6, norm, kind, 20_000, rng)
    assert stats.ks_2samp(result.null_distribution, literal).pvalue > 1e-3
    exceedances = np.sum(result.null_distribution >= result.statistic)
    assert result.pvalue == (1 + exceedances) / 20_001


@SHAPES
def test_covariance_factors_give_the_local_covariances(rng, widths):
    x, y = residuals(rng, 40, widths)
    r = oracle.products(x, y)
    factors = dgcm.covariance_factors(x, y, 5)
    assert len(factors) == 36
    for t, w in enumerate(factors, start=5):
        np.testing.assert_allclose(np.outer(w, w), oracle.covariance(r, t, 5), rtol=1e-9)


@SHAPES
@pytest.mark.parametrize("n", [20, 81, 150, 256])
def test_published_window_matches_the_oracle(rng, widths, n):
    x, y = residuals(rng, n, widths)
    result = dgcm.residual_test(x, y, window="published", standardize=False, n_resamples=9)
    assert result.window == oracle.published_window(oracle.products(x, y))


@pytest.mark.parametrize(
    "row", list(csv.DictReader((REFERENCE / "expected.csv").read_text().splitlines()))
)
def test_published_rule_matches_the_authors_functions(row):
    x, y = np.loadtxt(REFERENCE / row["file"], delimiter=",", skiprows=1).T
    result = dgcm.residual_test(x, y, window="published", standardize=False)
    assert result.window == int(row["window"])
    assert result.statistic == pytest.approx(float(row["statistic"]), abs=1e-9)
    assert result.critical_value == pytest.approx(float(row["critical_value"]), rel=0.06)
    assert result.pvalue == pytest.approx(float(row["pvalue"]), abs=0.03)


@pytest.mark.parametrize("alpha", [0.5, 0.05, 0.01, 1 / 100, 1e-5])
@pytest.mark.parametrize("draws", [1, 19, 99, 1000])
def test_decision_pvalue_and_critical_value_agree(rng, alpha, draws):
    for link in np.linspace(0, 0.6, 12):
        x, y = rng.standard_normal((2, 200))
        result = dgcm.residual_test(x, y + link * x, alpha=alpha, n_resamples=draws)
        assert (
            result.reject == (result.pvalue <= alpha) == (result.statistic > result.critical_value)
        )


@SHAPES
@NORMS
@pytest.mark.parametrize("kind", ["cusum", "sum", "scan"])
def test_critical_values_beyond_the_draws_are_valid_and_not_wasteful(rng, widths, norm, kind):
    x, y = residuals(rng, 100, widths)
    options = {"window": 2, "norm": norm, "statistic": kind, "alpha": 2e-4}
    bound = dgcm.residual_test(x, y, n_resamples=9, **options).critical_value
    many = dgcm.residual_test(x, y, n_resamples=200_000, **options)
    assert np.mean(many.null_distribution > bound) < 3e-4
    assert bound < 2.5 * many.critical_value


def test_pvalues_have_no_floor_and_are_never_zero(rng):
    x, noise = rng.standard_normal((2, 100_000))
    assert 0 < dgcm.residual_test(x, x + noise, window=1).pvalue < 1e-300
    assert dgcm.independence_test(x[:1000], (0.3 * x + noise)[:1000], alpha=1e-5).reject


def test_the_plain_gcm_is_a_set_of_options(rng):
    z, e, f = rng.standard_normal((3, 2000))
    options = {"statistic": "sum", "window": 1, "standardize": False, "n_resamples": 200_000}
    result = dgcm.independence_test(
        z + e, z + f + 0.03 * e, z, regressor=LinearRegression(), **options
    )
    r = (result.x_residuals * result.y_residuals).ravel()
    gcm = 2 * stats.norm.sf(abs(r.mean()) / r.std() * math.sqrt(len(r)))
    assert result.pvalue == pytest.approx(gcm, abs=0.005)
