"""The live test."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dgcm
from dgcm._methods.monitor.evidence import RowEvidence
from scenarios import SCENARIOS
from scenarios.standard import persistent

MODES = pytest.mark.parametrize("independent_rows", [False, True])


@MODES
def test_chunks_rows_and_pickles_give_the_same_result(rng, independent_rows):
    x, y, z = persistent(rng, 900, 0.3, rho=0.4)
    whole = dgcm.Monitor(independent_rows=independent_rows).update(x, y, z)
    single, ragged = (dgcm.Monitor(independent_rows=independent_rows) for _ in "12")
    for row in zip(x, y, z, strict=True):
        single.update(*row)
    for rows in np.split(np.arange(900), [1, 1, 33, 400, 417]):
        ragged = pickle.loads(pickle.dumps(ragged.update(x[rows], y[rows], z[rows])))
    assert whole.pvalue == single.pvalue == ragged.pvalue < 0.05
    assert whole.n_obs == single.n_obs == ragged.n_obs == 900


def test_memory_is_constant(rng):
    monitor = dgcm.Monitor()
    sizes = [len(pickle.dumps(monitor.update(*persistent(rng, 700, 0.5)))) for _ in range(4)]
    assert max(sizes) - min(sizes) < 50


def test_row_evidence_is_the_sequential_gcm(rng):
    x, noise = rng.standard_normal((2, 600, 1))
    y = 0.15 * x + noise
    r, k = (x * y).ravel(), np.arange(100, 601)
    scores = np.array([count * (r[:count].mean() / r[:count].std()) ** 2 for count in k])
    expected = stats.chi2.sf(scores - np.log(k / 100), 3).min()
    assert RowEvidence().add(x[:250], y[:250]).add(x[250:], y[250:]).pvalue == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    "name", ["ar_0.8_errors", "trends", "seasonal", "level_shift", "rare_events"]
)
def test_false_alarms_are_rare(rng, name):
    assert sum(dgcm.Monitor().update(*SCENARIOS[name](rng, 2000)).reject for _ in range(12)) <= 2


def test_dependence_is_found_in_any_units_and_in_vectors(rng):
    x, y, z = persistent(rng, 2000, 0.5, rho=0.25)
    monitor = dgcm.Monitor().update(x, y, z)
    assert monitor.reject
    assert dgcm.Monitor().update(1e-200 * x, 1e200 * y, z).pvalue == pytest.approx(
        monitor.pvalue, rel=1e-3
    )
    assert dgcm.Monitor().update(np.column_stack([rng.standard_normal(2000), x]), y, z).reject


def test_series_that_z_determines_raise_no_alarm(rng):
    z = rng.standard_normal(2000)
    assert dgcm.Monitor().update(0.3 * z + 7, 0.3 * z + 1, z).pvalue == 1


def test_a_bad_chunk_leaves_the_state_as_it_was(rng):
    frame = pd.DataFrame(
        rng.standard_normal((400, 4)), pd.date_range("2020", periods=400), list("xyab")
    )
    old, new = frame[:200], frame[200:]
    monitor = dgcm.Monitor().update(old.x, old.y, old[["a", "b"]])
    before = pickle.dumps(monitor)
    for chunk, message in [
        ((new.x.mask(new.index == new.index[-1]), new.y, new[["a", "b"]]), "'x' is missing"),
        ((new.x, new.y / 0, new[["a", "b"]]), "infinite"),
        ((new.x, new.y, new.a), "z has 1 columns, but earlier updates had 2"),
        ((new.x, new.y, new[["b", "a"]]), "earlier updates had"),
        ((old.x, old.y, old[["a", "b"]]), "already seen"),
        ((new.x.values, new.y.values[1:], new[["a", "b"]].values), "199 rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            monitor.update(*chunk)
        assert pickle.dumps(monitor) == before


def test_rows_of_a_frame_cross_a_clock_change_and_keep_their_columns(rng):
    hours = pd.date_range("2020-10-25", periods=6, freq="h", tz="Europe/Berlin")
    frame, monitor = pd.DataFrame(rng.standard_normal((6, 4)), hours, list("xyab")), dgcm.Monitor()
    for row in range(6):
        monitor.update(
            frame.x[row : row + 1], frame.y[row : row + 1], frame[["a", "b"]][row : row + 1]
        )
    assert monitor.update(1.0, 2.0, frame[["a", "b"]].iloc[0]).n_obs == 7
    with pytest.raises(ValueError, match="earlier updates had"):
        monitor.update(1.0, 2.0, frame[["b", "a"]].iloc[0])
