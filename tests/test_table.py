"""Many tests at once."""

import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

import dgcm
from dgcm import _engine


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
    design = _engine.Design
    monkeypatch.setattr(_engine, "Design", lambda *args: designs.append(args) or design(*args))
    dgcm.independence_table(frame.fillna(0), n_jobs=1)
    assert len(designs) == 5


def test_progress_shows_only_when_watched_or_asked_for(frame, capsys):
    dgcm.independence_table(frame)
    assert not capsys.readouterr().err
    dgcm.independence_table(frame, progress=True)
    assert "/18" in capsys.readouterr().err


def test_a_dask_cluster_gives_identical_results(frame):
    from dask.distributed import Client, get_task_stream

    local = dgcm.independence_table(frame).rows, dgcm.discover(frame, max_lag=1).links
    cluster = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with Client(**cluster), joblib.parallel_config(backend="dask"), get_task_stream() as stream:
        remote = dgcm.independence_table(frame).rows, dgcm.discover(frame, max_lag=1).links
    assert remote == local
    assert len(stream.data) > 1
