"""What must hold for any input."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import dgcm
from scenarios import SCENARIOS

KINDS = st.sampled_from(["cusum", "sum", "scan"])
scenarios = st.builds(
    lambda name, seed: SCENARIOS[name](np.random.default_rng(seed), 300),
    st.sampled_from(
        ["design1", "seasonal", "level_shift", "poisson", "interaction", "categorical_z"]
    ),
    st.integers(0, 1000),
)
units = st.tuples(st.sampled_from([-1, 1]), st.floats(-25, 20), st.floats(-1000, 1000))


def assert_same(a, b):
    assert a.window == b.window
    assert a.statistic == pytest.approx(b.statistic, rel=1e-5)
    assert a.pvalue == pytest.approx(b.pvalue, abs=5e-4)


@given(scenarios, units, units, units, KINDS)
def test_units_and_signs_do_not_matter(data, x_units, y_units, z_units, kind):
    pairs = zip(data, (x_units, y_units, z_units), strict=True)
    changed = [sign * 10**power * (values + shift) for values, (sign, power, shift) in pairs]
    assert_same(*(dgcm.independence_test(*one, statistic=kind) for one in (data, changed)))


@given(scenarios, KINDS, st.sampled_from(["linear", "nonlinear"]))
def test_the_order_of_sides_and_covariates_does_not_matter(data, kind, features):
    x, y, z = data
    options = {"statistic": kind, "features": features}
    reordered = dgcm.independence_test(y, x, z.reshape(300, -1)[:, ::-1], **options)
    assert_same(dgcm.independence_test(x, y, z, **options), reordered)


@given(st.floats(-25, 20))
def test_raw_residuals_scale_exactly(power):
    x, y = np.random.default_rng(0).standard_normal((2, 100, 2))
    plain, scaled = (
        dgcm.residual_test(c * x, c * y, standardize=False, norm=3) for c in (1, 10**power)
    )
    assert scaled.statistic == pytest.approx(plain.statistic * 10 ** (2 * power), rel=1e-9, abs=0)
    assert scaled.pvalue == pytest.approx(plain.pvalue, abs=5e-4)


@st.composite
def awkward_tables(draw):
    shape = draw(st.integers(0, 90)), draw(st.integers(2, 5))
    values = st.floats(allow_infinity=False) | st.sampled_from([0.0, 1.0, -1.0])
    table = draw(arrays(float, shape, elements=values))
    noise = np.random.default_rng(draw(st.integers(0, 99))).standard_normal(shape)
    return table + draw(st.sampled_from([0, 1e-300, 1e-9, 1, 1e200])) * noise


@st.composite
def noisy_tables(draw):
    shape = draw(st.integers(30, 90)), draw(st.integers(2, 5))
    noise = np.random.default_rng(draw(st.integers(0, 99))).standard_t(3, shape)
    return draw(st.sampled_from([1e-100, 1e-9, 1, 1e100])) * noise


@pytest.mark.parametrize("tables", [awkward_tables, noisy_tables])
@settings(max_examples=100)
@given(
    data=st.data(),
    options=st.fixed_dictionaries(
        {
            "statistic": KINDS,
            "norm": st.sampled_from([2, 2.5, 1e4, 1e300, math.inf]),
            "window": st.sampled_from(["auto", "published", 1, 5]),
            "standardize": st.booleans(),
            "n_resamples": st.integers(1, 40),
        }
    ),
    mode=st.sampled_from(["residuals", "linear", "nonlinear"]),
)
def test_numbers_are_finite_and_only_awkward_input_is_refused(tables, data, options, mode):
    table = data.draw(tables())
    try:
        if mode == "residuals":
            result = dgcm.residual_test(table[:, 0], table[:, 1:], **options)
        else:
            result = dgcm.independence_test(
                table[:, 0], table[:, 1], table[:, 2:], features=mode, **options
            )
    except dgcm.UntestableError:
        if tables is awkward_tables:
            return
        raise
    assert result.note is None or tables is awkward_tables
    assert 0 < result.pvalue <= 1
    effects = [(pair.correlation, *pair.confidence_interval) for pair in result.pairs]
    for values in (
        result.statistic,
        result.critical_value,
        result.path,
        result.null_distribution,
        effects,
    ):
        assert np.isfinite(values).all()
