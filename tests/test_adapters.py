"""The test inside the real tigramite and causal-learn."""

import copy

import numpy as np
import pytest
from causallearn.search.ConstraintBased.CDNOD import cdnod
from causallearn.search.ConstraintBased.FCI import fci
from causallearn.search.ConstraintBased.PC import pc
from matplotlib import pyplot
from scipy.signal import lfilter
from tigramite import plotting
from tigramite.data_processing import DataFrame
from tigramite.lpcmci import LPCMCI
from tigramite.pcmci import PCMCI

import dgcm
from dgcm.adapters.causallearn import register
from dgcm.adapters.tigramite import DGCM
from scenarios.processes import ar, wave


@pytest.fixture
def lagged(rng):
    """Three series that share a season; the first drives the second at lag 1."""
    data = np.column_stack([ar(rng, 500, 0.4) for _ in range(3)])
    data[1:, 1] += 0.7 * data[:-1, 0]
    return data + 2 * wave(500, 12)[:, None]


@pytest.mark.parametrize(
    "search",
    [
        lambda frame: PCMCI(frame, DGCM()).run_pcmci(tau_max=1, pc_alpha=None, alpha_level=0.002),
        lambda frame: PCMCI(frame, DGCM()).run_pcmciplus(tau_max=1, pc_alpha=0.002),
        lambda frame: PCMCI(frame, DGCM()).run_pcmciplus(tau_max=1, pc_alpha=None),
        lambda frame: LPCMCI(frame, DGCM()).run_lpcmci(tau_max=1, pc_alpha=0.002),
    ],
)
def test_tigramite_searches_and_plots(lagged, search):
    found = search(DataFrame(lagged))
    assert found["graph"][0, 1, 1] in ("-->", "o->")
    assert not (found["graph"][:2, 2] != "").any()
    assert found["val_matrix"][0, 1, 1] > 0.3
    plotting.plot_graph(found["graph"], val_matrix=found["val_matrix"])
    pyplot.close("all")


def test_masked_and_missing_rows_keep_their_true_times(lagged, rng):
    mask = np.zeros(lagged.shape, dtype=bool)
    mask[rng.random(500) < 0.2, 2] = True
    lagged[rng.random(500) < 0.05, 0] = 999.0
    test = DGCM(mask_type="y")
    test.set_dataframe(DataFrame(lagged, mask=mask, missing_flag=999.0))
    _, pvalue = copy.deepcopy(test).run_test([(0, -1)], [(2, 0)], tau_max=1)
    x, y = np.ma.masked_equal(lagged[1:-1, 0], 999), np.ma.array(lagged[2:, 2], mask=mask[2:, 2])
    assert pvalue == dgcm.independence_test(x, y).pvalue


def test_val_is_scale_free_and_survives_a_sign_change(rng):
    x, noise = rng.standard_normal((2, 1000, 1))
    y = noise + np.where(np.arange(1000) < 500, 1, -1)[:, None] * x
    val, _ = DGCM().run_test_raw(x, y)
    assert abs(val) > 0.25
    assert DGCM().run_test_raw(1e9 * x, y)[0] == pytest.approx(val)


def test_what_cannot_be_right_in_tigramite_is_refused(lagged):
    with pytest.raises(ValueError, match="scrambles time"):
        PCMCI(DataFrame(lagged), DGCM()).run_bootstrap_of(
            "run_pcmciplus", {"tau_max": 1}, boot_samples=2
        )
    for options in ({"recycle_residuals": True}, {"significance": "shuffle_test"}):
        with pytest.raises(ValueError, match=next(iter(options))):
            DGCM(**options)


@pytest.fixture
def collider(rng):
    data = np.column_stack([ar(rng, 600, 0.4) for _ in range(3)])
    data[:, 2] += data[:, 0] + data[:, 1]
    return data + np.linspace(0, 3, 600)[:, None] ** 2


def test_pc_and_fci_find_a_collider_under_a_shared_trend(collider):
    found = pc(collider, 0.01, register(), show_progress=False)
    np.testing.assert_array_equal(copy.deepcopy(found).G.graph, [[0, 0, -1], [0, 0, -1], [1, 1, 0]])
    graph, _ = fci(collider, register("dgcm-sum", statistic="sum"), 0.01, show_progress=False)
    np.testing.assert_array_equal(graph.graph, [[0, 0, 2], [0, 0, 2], [1, 1, 0]])


@pytest.mark.parametrize(
    "context",
    [np.arange(600.0), np.arange(600) // 200, np.arange(600) % 12, -(np.arange(600) ** 2)],
)
def test_what_cannot_be_right_in_causal_learn_is_refused(collider, context):
    with pytest.raises(ValueError, match="regresses time away"):
        cdnod(collider, context[:, None], indep_test=register(), show_progress=False)
    with pytest.raises(ValueError, match="regresses time away"):
        cdnod(collider, context[:, None], indep_test=register(), mvcdnod=True)
    with pytest.raises(ValueError, match="Fisher's z"):
        pc(collider, indep_test=register(), mvpc=True)
    with pytest.raises(ValueError, match="cache_path"):
        pc(collider, indep_test=register(), cache_path="cache.json")


def test_pc_takes_a_policy_dummy_in_the_last_column(rng):
    data = np.c_[rng.standard_normal((600, 3)), np.arange(600) >= 300]
    data[:, 1] += data[:, 0]
    assert pc(data, indep_test=register(), show_progress=False).G.graph[0, 1]


def test_tigramite_keeps_a_link_beside_a_noiseless_component(rng):
    x, noise, z = rng.standard_normal((3, 500, 1))
    assert DGCM().run_test_raw(np.c_[x, 2 * z], x + noise, z)[1] < 1e-6


def test_tigramite_sees_a_path_between_persistent_series_and_keeps_its_level(rng):
    def rejects(slope):
        x, shocks = rng.standard_normal((2, 400))
        y = lfilter([1], [1, -0.95], shocks + slope * np.roll(x, 1))
        test = DGCM(n_resamples=199)
        test.set_dataframe(DataFrame(np.c_[lfilter([1], [1, -0.95], x), y]))
        return test.run_test([(0, -1)], [(1, 0)], tau_max=1)[1] <= 0.05

    assert sum(rejects(0.25) for _ in range(20)) >= 17
    assert sum(rejects(0) for _ in range(60)) <= 8
