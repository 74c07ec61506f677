"""The live test."""

import gzip
import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import dgcm
import stored_objects
from dgcm._methods.monitor.drifts import drift_terms
from dgcm._methods.monitor.evidence import RowEvidence
from dgcm._methods.monitor.rows import Rows
from dgcm._methods.monitor.window import sieve
from scenarios import SCENARIOS, streams
from scenarios.persistent import campaign, oscillator, walks
from scenarios.standard import persistent

MODES = pytest.mark.parametrize("independent_rows", [False, True])


def alarms(rng, stream, n, runs, **options):
    return sum(dgcm.Monitor(**options).update(*stream(rng, n)).reject for _ in range(runs))


# Chunks and memory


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


def test_a_value_that_looks_like_a_code_in_a_few_rows_is_accepted():
    a, y = np.random.default_rng(0).standard_normal((2, 3000))
    x, pvalues = np.round(-90 + 4 * a), set()
    for size in (100, 5):
        monitor = dgcm.Monitor()
        for start in range(0, 3000, size):
            monitor.update(x[start : start + size], (y + a)[start : start + size])
        pvalues.add(monitor.pvalue)
    assert len(pvalues) == 1
    assert monitor.reject


ROWS = 260
MONTHS = pd.date_range("2001", periods=ROWS, freq="MS")
INDEXES = [
    pd.RangeIndex(ROWS),
    pd.Index(100 * MONTHS.year + MONTHS.month, name="month"),
    pd.Index(np.arange(ROWS) % 7, name="day"),
    MONTHS.to_period(),
    MONTHS.strftime("%Y-%m-%d"),
    pd.date_range("2021-03-25", periods=ROWS, freq="h", tz="Europe/Berlin"),
    pd.date_range("2021", periods=ROWS, freq="400ns"),
]


@settings(max_examples=40)
@given(
    index=st.sampled_from(INDEXES),
    oddity=st.sampled_from([-999.0, 9999.0, 2.0**31, 1e300, np.nan, np.inf, "swap", "repeat"]),
    place=st.tuples(st.integers(1, ROWS - 1), st.integers(0, 2)),
    cuts=st.lists(st.integers(0, ROWS), max_size=6),
    independent_rows=st.booleans(),
)
def test_chunks_change_neither_the_answer_nor_what_is_refused(
    index, oddity, place, cuts, independent_rows
):
    values, order, row = np.random.default_rng(place).normal(size=(ROWS, 3)), np.r_[:ROWS], place[0]
    values[:, 1] += values[:, 0]
    if isinstance(oddity, str):
        order[row - 1 : row + 1] = (row, row - 1) if oddity == "swap" else row
        refused = index[0] != 0 and index.dtype.kind != "i"
    else:
        values[place], refused = oddity, not np.isfinite(oddity)
    frame = pd.DataFrame(values, index[order], list("xyz"))

    def state(cuts):
        monitor = dgcm.Monitor(memory=100, independent_rows=independent_rows)
        for rows in np.split(np.arange(ROWS), sorted(cuts)):
            chunk = frame.iloc[rows]
            try:
                monitor.update(chunk.x, chunk.y, chunk.z)
            except ValueError:
                assert row in rows
                return None
        return monitor._to_plain()["state"]["evidence"]

    whole = state([])
    assert (whole is None) == refused
    np.testing.assert_equal(state(cuts), whole)
    np.testing.assert_equal(state([*cuts, row, row + 1]), whole)


@pytest.mark.parametrize("stream", [streams.codes, streams.holidays])
def test_memory_is_constant(rng, stream):
    (x, y, z), monitor, sizes = stream(rng, 4000), dgcm.Monitor(memory=300), []
    for rows in np.split(np.arange(4000), 5):
        monitor.update(x.take(rows), y.take(rows), None if z is None else z[rows])
        sizes.append(len(pickle.dumps(monitor)))
    assert max(sizes) - min(sizes) < 50


# False alarms


@MODES
def test_a_long_stream_with_weak_curves(independent_rows):
    stream = streams.weak_curves(np.random.default_rng(5), 30_000)
    assert not dgcm.Monitor(0.01, independent_rows=independent_rows).update(*stream).reject


def test_the_regression_keeps_improving(rng):
    """Ripples that no window of 100 rows shows are learnt, and again once Z has moved away."""
    z = rng.uniform(-3, 3, 8000) + 100 * (np.arange(8000) >= 4000)
    x, y, _ = streams.around(rng, 0.5 * np.sin(7 * z), z, 0.0)
    assert np.corrcoef(x, y)[0, 1] > 0.08
    assert not dgcm.Monitor(0.01, memory=100).update(x, y, z).reject


@MODES
def test_codes_are_categories_whatever_their_size(rng, independent_rows):
    assert alarms(rng, streams.codes, 3000, 4, independent_rows=independent_rows) <= 1
    x, y, z = streams.codes(rng, 1500, 0.25)
    large, small = (
        dgcm.Monitor(independent_rows=independent_rows).update(x, y, codes).pvalue
        for codes in (z, z - 202400)
    )
    assert large == pytest.approx(small, rel=1e-3)
    assert large < 0.01


@MODES
def test_more_codes_than_one_window_can_learn(rng, independent_rows):
    for rho in (0.0, 0.3):
        monitor = dgcm.Monitor(0.01, independent_rows=independent_rows)
        assert monitor.update(*streams.codes(rng, 2000, rho, count=300)).reject == bool(rho)


@pytest.mark.parametrize("count", [1500, 10_000, 25_000, 80_000])
def test_codes_that_seldom_repeat_are_no_link(rng, count):
    """Their effects correlate X and Y at 0.9 long before a window shows that they are codes."""
    assert alarms(rng, lambda rng, n: streams.codes(rng, n, count=count), 1500, 5, alpha=0.01) <= 1


@pytest.mark.parametrize("count", [150, 700])
def test_large_effects_of_many_codes_leave_nothing_in_predictions(rng, count):
    """Turning the noise of Y around leaves of the two scores only what X and Y share besides."""
    code, (e, f) = rng.integers(count, size=7000), rng.standard_normal((2, 7000))
    mean, scores = 3 * rng.standard_normal(count)[code], []
    for noise in f, -f:
        monitor = dgcm.Monitor(independent_rows=True).update(mean + e, mean + noise, code)
        evidence = monitor._state.evidence
        scores.append(evidence.total / np.sqrt(evidence.squares))
    assert abs(np.mean(scores)) < 0.3


@pytest.mark.parametrize("values", [1500, 10_000, 10**7])
def test_whole_numbers_that_are_amounts_do_not_hide_a_link(rng, values):
    z = rng.integers(values, size=2500)
    assert dgcm.Monitor().update(*streams.around(rng, z / values, z, 0.5)).reject


def test_faint_drifts_get_terms_and_steady_slopes_do_not(rng):
    x, y, z = streams.weak_drifts(rng, 2000)
    steady = z.sum(axis=1)[:, None] + rng.standard_normal((2000, 2))
    found, none = (
        drift_terms(sieve(Rows.undated(np.c_[sides, z]), 2, None)).shape[1]
        for sides in (np.c_[x, y], steady)
    )
    assert found > none == 0


@pytest.mark.parametrize(
    ("stream", "n"),
    [(streams.holidays, 5000), (streams.office_hours, 4000), (streams.breaks, 8000)],
)
def test_a_shared_calendar_or_shared_breaks_are_no_link(rng, stream, n):
    assert not alarms(rng, stream, n, 1, alpha=0.01)
    assert dgcm.Monitor().update(*stream(rng, 1500, 0.3)).reject


def test_holidays_are_learnt_from_dates_that_have_left_the_window(rng):
    x, y, _ = streams.holidays(rng, 5000, size=4.0)
    plain = x.to_numpy(), y.to_numpy()
    assert dgcm.Monitor(0.01, memory=150).update(*plain).reject
    assert not dgcm.Monitor(0.01, memory=150).update(*plain, time=x.index).reject


@pytest.mark.parametrize("name", ["ar_0.8_errors", "trends", "seasonal", "rare_events", "lagged"])
def test_false_alarms_are_rare(rng, name):
    assert alarms(rng, SCENARIOS[name], 1500, 6) <= 1


@pytest.mark.parametrize("stream", [streams.echo, partial(streams.echo, rows=5), oscillator])
def test_a_link_at_a_lag_does_not_show_in_the_steps(rng, stream):
    assert alarms(rng, stream, 2500, 4) <= 1


# Evidence


def test_row_evidence_is_the_sequential_gcm(rng):
    x, noise = rng.standard_normal((2, 600, 1))
    y = 0.15 * x + noise
    r, k = (x * y).ravel(), np.arange(100, 601)
    scores = np.array([count * (r[:count].mean() / r[:count].std()) ** 2 for count in k])
    expected = stats.chi2.sf(scores - np.log(k / 100), 3).min()
    every = np.ones(600, dtype=bool)
    evidence = RowEvidence().add(x, y, every, 0, 250).add(x, y, every, 250, 600)
    assert evidence.pvalue == pytest.approx(expected)


@MODES
@pytest.mark.parametrize(
    ("columns", "spike"), [([0], 2.0**31), ([0, 1], 30.0), ([0, 1], -1e300), ([2], 1e14)]
)
def test_one_spike_neither_erases_evidence_nor_makes_any(rng, independent_rows, columns, spike):
    z, e, f = rng.standard_normal((3, 1200))
    for link in (0.0, 0.3):
        data = np.array([20 * z + e, 20 * z + link * e + f, z])
        clean = dgcm.Monitor(independent_rows=independent_rows).update(*data).pvalue
        data[columns, 150] = spike
        spiked = dgcm.Monitor(independent_rows=independent_rows).update(*data).pvalue
        assert spiked < clean**0.6 < 1e-4 if link else spiked > clean / 10


def test_links_are_found_between_random_walks_and_from_a_treatment(rng):
    assert dgcm.Monitor().update(*walks(rng, 2000, 0.3)).reject
    assert dgcm.Monitor().update(*campaign(rng, 3000, 2.0)).reject


@pytest.mark.parametrize("stream", [walks, partial(persistent, phi=0.95), partial(walks, order=2)])
def test_shocks_that_correlate_at_a_fifth_are_a_plain_link(rng, stream):
    assert alarms(rng, partial(stream, rho=0.2), 2000, 8) >= 6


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


# Input and storage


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
        ((new.x[::-1], new.y[::-1], new[["a", "b"]][::-1]), "row 1 .* must follow"),
        ((new.x, new.y.shift(freq="D"), new[["a", "b"]]), "different indexes"),
        ((new.x.tz_localize("UTC"), new.y.values, new[["a", "b"]].values), "time zone"),
        ((new.x.astype("category"), new.y, new[["a", "b"]]), "categories"),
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


def test_dates_may_come_as_time_and_series_in_a_list(rng):
    x, y, _ = streams.holidays(rng, 400, 0.3)
    a, b = rng.standard_normal((2, 400))
    single = dgcm.Monitor()
    for row, date in enumerate(x.index):
        single.update(x[date], y[date], [a[row], b[row]], time=date)
    assert single.pvalue == dgcm.Monitor().update(x, y, [a, b]).pvalue < 1
    with pytest.raises(ValueError, match="time must hold dates"):
        dgcm.Monitor().update(a, b, time=np.arange(400))


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("name", ["monitor", "row monitor"])
def test_a_stored_monitor_keeps_its_rows_and_its_evidence(rng, version, name):
    path = Path(__file__).parent / "stored" / f"format-{version}.pickle.gz"
    monitor = pickle.loads(gzip.decompress(path.read_bytes()))[0][name]
    x, y, z = stored_objects.frame().to_numpy().T
    state = monitor._state
    held = np.r_[state.recent.values, state.pending.values[:12]]
    np.testing.assert_equal(held, np.c_[x, x + y, z][88:])

    sums = vars(state.evidence)
    total, squares = sums["sums"][:2, :2] if "sums" in sums else (sums["total"], sums["squares"])
    # It had counted 192 rows with a correlation of 0.6, as rows or as six blocks.
    assert np.all(total**2 / squares > (30 if monitor.independent_rows else 5))

    a, b, c = rng.standard_normal((3, 200))
    new = dgcm.Monitor(memory=200, independent_rows=monitor.independent_rows)
    assert monitor.update(a, a + b, c).pvalue < new.update(a, a + b, c).pvalue
    assert pickle.loads(pickle.dumps(monitor)).update(a, b, c).n_obs == 700
