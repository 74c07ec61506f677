"""Bad input gets an error that names its cause."""

import inspect
import os
import subprocess
import sys

import numpy as np
import pytest
from causallearn.utils.cit import CIT

import dgcm
from dgcm._testing.settings import DEFAULT, Options
from dgcm.adapters.causallearn import register
from dgcm.adapters.tigramite import DGCM

X, Y, Z = np.random.default_rng(1).standard_normal((3, 200))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": Y[1:]}, "y has 199 rows but x has 200"),
        ({"z": Z[1:]}, "z has 199 rows but x has 200"),
        ({"time": np.arange(5)}, "time has 5 rows"),
        ({"y": np.r_[np.inf, Y[1:]]}, "'y' holds an infinite value .* row 0"),
        ({"x": X[:8], "y": Y[:8]}, "8 are usable, and at least 20"),
        ({"x": X[:0], "y": Y[:0]}, "0 are usable"),
        ({"z": np.outer(Z, np.arange(60.0))}, "at least 248 rows are needed with 60 columns"),
        ({"x": np.ones((200, 0))}, "x has no columns"),
        ({"x": np.ones((200, 2, 2))}, "x has 3 dimensions"),
        ({"x": X + 1j}, "complex"),
        ({"x": np.full(200, np.nan)}, "'x' has no rows with a value"),
        ({"norm": 1.5}, "norm must be at least 2"),
        ({"norm": np.nan}, "norm must be at least 2"),
        ({"window": 0}, "window must be at least 1"),
        ({"window": 101}, "window must be between 1 and 100"),
        ({"window": "wide"}, "window must be one of 'auto', 'published', or a number"),
        ({"alpha": 0}, "alpha must be above 0 and below 1"),
        ({"alpha": 5}, "alpha must be above 0 and below 1"),
        ({"n_resamples": 0}, "n_resamples must be at least 1"),
        ({"n_resamples": 10**12}, "n_resamples must be between 1 and 10,000,000"),
        ({"statistic": "max"}, "statistic must be one of"),
        ({"features": "all"}, "features must be one of"),
        ({"n_jobs": 0}, "n_jobs must not be 0"),
        ({"rng": -1}, "rng must be"),
        ({"regressor": (None,) * 3}, "regressor must be one estimator or a pair"),
        ({"y": X}, "same series at the same time"),
        ({"z": X}, "same series at the same time"),
        ({"z": dgcm.lead(Z)}, "z must be known at the time"),
    ],
)
def test_bad_values(arguments, message):
    with pytest.raises(ValueError, match=message):
        dgcm.independence_test(**{"x": X, "y": Y} | arguments)


@pytest.mark.parametrize(
    "arguments",
    [
        {"window": 2.5},
        {"window": True},
        {"norm": "inf"},
        {"alpha": None},
        {"n_resamples": 99.0},
        {"standardize": "no"},
        {"statistic": 1},
        {"regressor": "forest"},
        {"x": None},
        {"x": 3.0},
    ],
)
def test_wrong_types(arguments):
    with pytest.raises(TypeError, match=next(iter(arguments))):
        dgcm.independence_test(**{"x": X, "y": Y} | arguments)


@pytest.mark.parametrize(
    ("function", "wrong", "right"),
    [
        (dgcm.independence_test, "n_resample", "n_resamples"),
        (dgcm.independence_test, "random_state", "rng"),
        (dgcm.residual_test, "standardise", "standardize"),
        (dgcm.covariance_factors, "windows", "window"),
        (dgcm.granger_test, "maxlag", "lags"),
        (dgcm.granger_test, "alpah", "alpha"),
        (dgcm.independence_table, "corection", "correction"),
        (dgcm.discover, "statistc", "statistic"),
        (dgcm.discover, "maxlag", "max_lag"),
        (dgcm.discover, "tau_max", "max_lag"),
        (dgcm.lag, "step", "steps"),
        (dgcm.simulate.tvar, "seed", "rng"),
        (dgcm.Sieve, "period", "periods"),
        (dgcm.PublishedSieve, "size", "sizes"),
        (dgcm.ConditionalSelector, "njobs", "n_jobs"),
        (dgcm.Monitor, "memroy", "memory"),
        (register, "feature", "features"),
        (DGCM, "masktype", "mask_type"),
    ],
)
def test_a_misspelt_option_names_the_function_and_the_nearest_option(function, wrong, right):
    with pytest.raises(TypeError, match=rf"^{function.__name__}\(\).*'{wrong}'.*mean '{right}'"):
        function(**{wrong: 1})


def test_an_option_like_no_other_gets_the_list():
    with pytest.raises(TypeError, match=r"^granger_test.*takes cause, effect, .*, rng$"):
        dgcm.granger_test(X, Y, verbose=True)


def test_options_that_causal_learn_passes_on_are_checked():
    with pytest.raises(TypeError, match="did you mean 'window'"):
        CIT(np.c_[X, Y], register(), windw=3)


@pytest.mark.parametrize(
    "function",
    [
        *(dgcm.independence_test, dgcm.granger_test, dgcm.independence_table, dgcm.discover),
        *(dgcm.ConditionalSelector, register, DGCM),
    ],
)
def test_signatures_show_every_option_with_the_same_default(function):
    parameters = inspect.signature(function).parameters
    assert {name: parameters[name].default for name in Options.__annotations__} == DEFAULT._asdict()


def test_a_warning_points_at_the_users_line():
    for test in (dgcm.independence_test, dgcm.residual_test, dgcm.granger_test):
        with pytest.warns(dgcm.NoNoiseWarning) as caught:
            test(np.ones(200), Y)
        assert caught[0].filename == __file__


def test_what_the_core_finds_wrong_with_the_data_is_untestable():
    with pytest.raises(dgcm.UntestableError, match="floating-point range"):
        dgcm.residual_test(1e200 * X, 1e200 * Y, standardize=False)


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (np.full(200, 0.1), "constant"),
        ((0.1 + Z) - Z, "constant"),
        (3 * Z + 1e6, "determined"),
        ((Z / 3 + 288).astype(np.float32), "determined"),
        (Z**2, "determined"),
        (np.exp(Z), "determined"),
        (np.sin(3 * Z), "determined"),
        (np.arange(200.0) ** 2, "determined"),
        (np.arange(200.0) % 7, "determined"),
    ],
)
@pytest.mark.parametrize("standardize", [True, False])
def test_a_series_without_noise_never_rejects_and_says_why(x, cause, standardize):
    with pytest.warns(dgcm.NoNoiseWarning, match=f"'x' is {cause}"):
        result = dgcm.independence_test(x, Y, Z, standardize=standardize)
    assert (result.pvalue, result.reject) == (1, False)
    assert f"not rejected: 'x' is {cause}" in str(result)
    with pytest.warns(dgcm.NoNoiseWarning, match=f"'x0' is {cause}"):
        beside = dgcm.independence_test([x, X], X + Y, Z, standardize=standardize)
    assert [(pair.x, pair.columns) for pair in beside.significant_pairs] == [("x1", (1, 0))]
    assert f"Left out   'x0' is {cause}" in str(beside)


def test_a_constant_cause_is_named_at_any_number_of_lags():
    with pytest.warns(dgcm.NoNoiseWarning, match="constant"):
        assert dgcm.granger_test(np.ones(200), Y, lags=2).pvalue == 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs an address-space limit")
def test_oversized_jobs_are_refused_under_a_memory_cap():
    script = """
import resource, numpy as np, pytest, dgcm
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
def wide(rows, columns):
    return np.broadcast_to(np.arange(rows, dtype=float)[:, None], (rows, columns))
flat = np.broadcast_to(1.0, 60_000_000)
for call in (
    lambda: dgcm.independence_test(flat, flat[::-1]),
    lambda: dgcm.independence_test(wide(5000, 1001), wide(5000, 1)),
    lambda: dgcm.independence_test(wide(1000, 300), wide(1000, 300)),
    lambda: dgcm.independence_test(wide(1000, 1), wide(1000, 1), wide(1000, 201)),
    lambda: dgcm.residual_test(wide(3_000_000, 100), wide(3_000_000, 100)),
    lambda: dgcm.residual_test(wide(3_000_000, 1), -wide(3_000_000, 1), window="published"),
    lambda: dgcm.independence_table(wide(500, 400)),
    lambda: dgcm.discover(wide(500, 100), max_lag=50),
):
    with pytest.raises(ValueError, match="limit"):
        call()
with pytest.raises(MemoryError, match="could not allocate"):
    dgcm.residual_test(*np.random.default_rng(0).random((2, 20_000, 200)), window=5)
"""
    environment = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run(
        [sys.executable, "-c", script], check=True, timeout=120, env=os.environ | environment
    )
