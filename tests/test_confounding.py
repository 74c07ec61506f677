"""A shared function of Z that is hard to draw is no link, through any door."""

import numpy as np
import pytest

import dgcm
from scenarios import GROUPS, SCENARIOS


def test_no_shared_function_makes_a_link(rng):
    rejected = {
        name: sum(
            dgcm.independence_test(*draw(rng, 700), n_resamples=199).reject for _ in range(12)
        )
        for name, draw in GROUPS["confounded"].items()
    }
    assert max(rejected.values()) <= 4, rejected
    assert sum(rejected.values()) <= 0.11 * 12 * len(rejected), rejected


@pytest.mark.parametrize("name", ["hills", "multiplicative", "twelve_drifting_slopes"])
def test_a_link_is_found_beside_it(rng, name):
    x, y, z = SCENARIOS[name](rng, 1000)
    link = 0.7 * rng.standard_normal(1000) * (0.3 if name == "multiplicative" else 1)
    assert dgcm.independence_test(x + link, y + link, z).pvalue < 1e-3


def test_lagged_and_nonlinear_hypotheses(rng):
    def rejections():
        x, y, z = SCENARIOS["rectified_network"](rng, 600)
        earlier = np.append(x[1:], 0.0)
        return (
            dgcm.independence_test(dgcm.lag(earlier), [y], z, n_resamples=199).reject,
            dgcm.independence_test(x, y, z, features="nonlinear", n_resamples=199).reject,
        )

    assert max(np.sum([rejections() for _ in range(15)], axis=0)) <= 4


def test_the_selector_drops_a_column_that_only_shares_the_function(rng):
    def keeps():
        x, y, z = SCENARIOS["largest_of_four"](rng, 600)
        support = dgcm.ConditionalSelector().fit(np.column_stack([x, z]), y).get_support()
        return support[0]

    assert sum(keeps() for _ in range(10)) <= 3


def test_simple_data_get_no_surplus(rng):
    """The residuals keep the variance that least squares on lines leaves."""

    def is_plain():
        z = rng.standard_normal((500, 4))
        x, y = z.sum(axis=1) + rng.standard_normal((2, 500))
        lines = np.column_stack([np.ones(500), np.arange(500), z])
        expected = x - lines @ np.linalg.lstsq(lines, x, rcond=None)[0]
        found = dgcm.independence_test(x, y, z, standardize=False).x_residuals[:, 0]
        return np.mean(found**2) > 0.95 * np.mean(expected**2)

    assert sum(is_plain() for _ in range(30)) >= 27


def test_many_codes_are_taken_out_in_any_units_and_leave_a_link(rng):
    x, y, z = SCENARIOS["postcodes"](rng, 2000)
    link = 0.5 * rng.standard_normal(2000)
    result, rescaled = (dgcm.independence_test(x + link, y + link, z) for z in (z, z / 7.3 - 2))
    assert result.pairs[0].correlation == pytest.approx(0.2, abs=0.08)
    assert result.pvalue < 1e-4
    assert rescaled.statistic == pytest.approx(result.statistic, rel=1e-4)
