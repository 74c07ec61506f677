"""Series that wander, and treatments that switch: what is found, and how steadily."""

import numpy as np
import pandas as pd
import pytest
from tigramite.data_processing import DataFrame
from tigramite.pcmci import PCMCI

import dgcm
from dgcm.adapters.tigramite import DGCM
from scenarios import SCENARIOS
from scenarios.persistent import walks
from scenarios.processes import ar, wave


@pytest.mark.parametrize("order", [0, 1, 2])
def test_units_do_not_matter(rng, order):
    for _ in range(20):
        x, y, _ = walks(rng, 240, 0.1, order)
        plain, scaled = (dgcm.independence_test(k * x + k, k * y) for k in (1, 100))
        assert scaled.statistic == pytest.approx(plain.statistic, rel=0.02)


def test_strong_evidence_in_few_rows_gives_a_small_pvalue(rng):
    pvalues = [dgcm.independence_test(*walks(rng, 50, 0.95, 0)).pvalue for _ in range(20)]
    assert np.median(pvalues) < 1e-4


def test_the_interval_of_independent_walks_covers_zero(rng):
    pairs = [dgcm.independence_test(*walks(rng, 250), n_resamples=99).pairs[0] for _ in range(200)]
    assert np.mean([low <= 0 <= high for low, high in (p.confidence_interval for p in pairs)]) > 0.9


@pytest.mark.parametrize("name", ["campaign_lift_5", "five_events_jump_10"])
def test_a_treatment_that_switches_is_a_series_like_any_other(rng, name):
    results = [dgcm.independence_test(*SCENARIOS[name](rng, 500)) for _ in range(20)]
    assert sum(result.reject for result in results) >= 17


def test_white_noise_has_no_findings(rng):
    index = pd.date_range("2020", periods=1000)
    frames = (pd.DataFrame(rng.standard_normal((1000, 2)), index, ["x", "y"]) for _ in range(50))
    assert sum(bool(dgcm.independence_test("x", "y", data=f).findings) for f in frames) <= 5


def test_without_a_search_only_named_terms_are_fitted(rng):
    x, y = 3 * wave(400, 12) + rng.standard_normal((2, 400))
    fixed, named = (
        dgcm.independence_test(x, y, regressor=dgcm.Sieve(search=False, periods=periods))
        for periods in ([], [12])
    )
    assert fixed.findings == ()
    assert fixed.pairs[0].correlation > 0.7
    assert abs(named.pairs[0].correlation) < 0.2


def test_a_column_without_noise_leaves_the_others_to_be_tested(rng):
    x, y, _ = walks(rng, 300, 0.5, 0)
    with pytest.warns(dgcm.NoNoiseWarning):
        result = dgcm.independence_test(np.column_stack([np.arange(300.0), x]), y)
    assert result.pvalue < 1e-4


def test_a_late_copy_is_granger_caused(rng):
    x = rng.standard_normal(302)
    assert dgcm.granger_test(x[2:], x[:-2], lags="auto").significant_lags == (2,)


def test_pcmci_finds_a_coupling_between_persistent_series(rng):
    def finds():
        data = np.column_stack([ar(rng, 600, 0.95), rng.standard_normal(600)])
        for t in range(1, 600):
            data[t, 1] += 0.95 * data[t - 1, 1] + 0.3 * data[t - 1, 0]
        found = PCMCI(DataFrame(data[100:]), DGCM()).run_pcmciplus(tau_max=2, pc_alpha=0.01)
        return found["graph"][0, 1, 1] == "-->"

    assert sum(finds() for _ in range(10)) >= 9
