"""Many tests at once."""

import io
import pickle
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
import tqdm.auto
from statsmodels.stats.multitest import multipletests

import dgcm
from dgcm import _core
from dgcm._testing import parallel


@pytest.fixture
def frame(rng):
    table = pd.DataFrame(rng.standard_normal((300, 4)), columns=list("abcd"))
    table["b"] += 0.5 * table.a
    table.loc[rng.random(300) < 0.05, "d"] = np.nan
    return table


def test_each_row_is_the_single_call(frame):
    table = dgcm.independence_table(frame, statistic="scan", rng=3)
    assert len(table) == 18
    for index, row in enumerate(table):
        single = dgcm.independence_test(
            row.x, row.y, row.z or None, data=frame, statistic="scan", rng=3
        )
        assert (row.pvalue, row.statistic, row.n_obs) == (
            single.pvalue,
            single.statistic,
            single.n_obs,
        )
        assert table.result(index).pvalue == row.pvalue


@pytest.mark.parametrize(
    ("correction", "method"), [("bh", "fdr_bh"), ("by", "fdr_by"), ("holm", "holm"), ("none", None)]
)
def test_corrections_match_statsmodels(frame, correction, method):
    table = dgcm.independence_table(frame, correction=correction).to_pandas()
    expected = multipletests(table.pvalue, method=method)[1] if method else table.pvalue
    np.testing.assert_allclose(table.adjusted_pvalue, expected)
    assert table.reject.equals(table.adjusted_pvalue <= 0.05)


def test_order_and_threads_do_not_matter(frame):
    hypotheses = [
        ("a", "b"),
        (dgcm.lag("a", [1, 2]), "c", "d"),
        ("a", "c", ["b", "d"]),
        ("b", "c", None),
        ("a", "c", "d"),
    ]
    forward = dgcm.independence_table(frame, hypotheses, n_jobs=1)
    backward = dgcm.independence_table(frame, hypotheses[::-1], n_jobs=2)
    assert forward.rows == backward.rows[::-1] == pickle.loads(pickle.dumps(forward)).rows


def test_an_untestable_row_loses_no_other(frame):
    clean = dgcm.independence_table(frame, [("a", "b"), ("a", "c")])
    messy = frame.assign(flat=1.0, text="1,5")
    table = dgcm.independence_table(
        messy, [("a", "flat"), ("a", "b"), ("a", "c"), ("a", "b", "text")]
    )
    assert table.rows[1:3] == clean.rows
    assert "'flat' is constant" in table[0].error
    assert "Not tested: 'text' holds numbers as text" in str(table)
    assert dgcm.independence_table(messy).to_pandas().reject.any()


def test_a_shared_trend_gives_no_discoveries(rng):
    trend = 10 * np.sin(np.linspace(0, 4, 400))[:, None]
    tables = [dgcm.independence_table(trend + rng.standard_normal((400, 8))) for _ in range(10)]
    assert sum(any(row.reject for row in table) for table in tables) <= 2


def test_rows_share_their_regressions(frame, monkeypatch):
    designs = []
    design = _core.Regression
    monkeypatch.setattr(_core, "Regression", lambda *a, **k: designs.append(a) or design(*a, **k))
    dgcm.independence_table(frame.fillna(0), n_jobs=1)
    assert len(designs) == 5


@pytest.mark.parametrize(
    ("terminal", "long", "progress", "shown"),
    [
        (False, True, None, False),
        (True, False, None, False),
        (True, True, None, True),
        (True, True, False, False),
        (False, False, True, True),
    ],
)
def test_progress_shows_only_when_asked_for_or_long_and_watched(
    frame, monkeypatch, terminal, long, progress, shown
):
    class Screen(io.StringIO):
        def isatty(self):
            return terminal

    monkeypatch.setattr(sys, "stderr", screen := Screen())
    monkeypatch.setattr(parallel, "_SECONDS_BEFORE_PROGRESS", 0 if long else 1000)
    monkeypatch.setattr(tqdm.auto, "tqdm", partial(tqdm.auto.tqdm, mininterval=0, miniters=1))
    dgcm.independence_table(frame, progress=progress)
    assert "18/18" in screen.getvalue() if shown else not screen.getvalue()


def test_a_known_break_before_a_late_column_is_no_fault(frame):
    frame.loc[:200, "d"] = np.nan
    table = dgcm.independence_table(frame, regressor=dgcm.Sieve(breaks=[100]))
    assert table.to_pandas().pvalue.notna().all()
    assert not dgcm.discover(frame, max_lag=1, regressor=dgcm.Sieve(breaks=[100])).skipped
    with pytest.raises(ValueError, match="breaks must lie"):
        dgcm.independence_table(frame, regressor=dgcm.Sieve(breaks=[10_000]))


def test_an_option_that_a_short_row_cannot_take_costs_only_that_row(frame):
    options, cause = {"window": 100}, "window"
    frame.loc[:200, "d"] = np.nan
    table = dgcm.independence_table(frame, [("a", "b"), ("a", "d")], **options)
    assert table[0].error is None
    assert cause in table[1].error
    graph = dgcm.discover(frame, max_lag=1, **options)
    assert ("a", "d", 1) in graph.skipped or "d" in graph.skipped
    assert ("a", "b", 0) not in graph.skipped
    assert all(cause in reason for reason in graph.skipped.values())


@pytest.mark.parametrize(
    ("options", "cause"), [({"window": 200}, "window"), ({"regressor": dgcm.Sieve(1)}, "periods")]
)
def test_an_impossible_option_is_not_an_empty_answer(frame, options, cause):
    for call in (
        lambda: dgcm.independence_table(frame.assign(flat=1.0), **options),
        lambda: dgcm.discover(frame, max_lag=1, **options),
        lambda: dgcm.ConditionalSelector(**options).fit(frame[["a", "c"]], frame.b),
    ):
        with pytest.raises(ValueError, match=cause) as caught:
            call()
        assert not isinstance(caught.value, dgcm.UntestableError)


def test_a_table_does_not_see_later_changes_to_its_data(rng):
    data = rng.standard_normal((200, 2))
    table = dgcm.independence_table(data)
    data[:, 1] += data[:, 0]
    assert table.result(0).pvalue == table[0].pvalue


@pytest.fixture
def chain(rng):
    """a leads b, and b leads c."""
    a, b, c = rng.standard_normal((3, 600))
    b += 0.7 * np.roll(a, 1)
    return pd.DataFrame({"a": a, "b": b, "c": c + 0.7 * np.roll(b, 1)})


@pytest.mark.parametrize("lags", [2, "auto"])
def test_a_granger_table_holds_the_single_tests_of_all_ordered_pairs(chain, lags):
    table = dgcm.granger_table(chain, lags=lags, alpha=0.001)
    assert len(table) == 6
    assert {(r.x, r.y, r.lag) for r in table if r.reject} == {
        ("a", "b", 1),
        ("b", "c", 1),
        ("a", "c", 2),
    }
    for index, row in enumerate(table):
        single = dgcm.granger_test(row.x, row.y, lags=lags, data=chain, alpha=0.001)
        assert row.pvalue == single.pvalue <= row.adjusted_pvalue
        assert row.confidence_interval == single.pairs[0].confidence_interval
        assert table.result(index).lag_pvalues == single.lag_pvalues
    assert "3 of 6 nulls of Granger non-causality" in str(table)


def test_controls_leave_the_direct_links_and_a_flat_column_is_reported(chain):
    table = dgcm.granger_table(chain.assign(flat=1), lags=2, controls=list(chain), alpha=0.001)
    assert {(row.x, row.y) for row in table if row.reject} == {("a", "b"), ("b", "c")}
    assert [bool(row.error) for row in table] == ["flat" in (row.x, row.y) for row in table]
    frame = pickle.loads(pickle.dumps(table)).to_pandas()
    assert list(frame.low < frame.high) == list(frame.error.isna())


def test_a_granger_table_takes_a_panel(chain):
    panel = chain.assign(unit=np.arange(600) // 100)
    table = dgcm.granger_table(panel, entity="unit", alpha=0.001)
    assert {(row.x, row.y) for row in table if row.reject} == {("a", "b"), ("b", "c")}
    assert table[0].pvalue == dgcm.granger_test("a", "b", data=panel, entity="unit").pvalue


def test_a_hypothesis_past_a_limit_fills_its_own_row(rng):
    data = rng.standard_normal((100, 4))
    too_wide = (0, 1, dgcm.lag(2, range(201)))
    table = dgcm.independence_table(data, [(0, 1, 2), too_wide])
    assert [row.error is None for row in table] == [True, False]
    assert "exceed the limit of 200" in table[1].error
    with pytest.raises(ValueError, match="exceed the limit of 200"):
        dgcm.independence_table(data, [too_wide])
