"""Lagged graphs and feature selection."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import dgcm
from scenarios.network import drifting_network
from scenarios.processes import ar, clock, wave


def cross_links(graph):
    return {(k.source, k.target, k.lag) for k in graph.links if k.source != k.target}


def sharing_time(rng, n, count):
    shared = 4 * clock(n) ** 2 + wave(n, 12)
    return np.column_stack([shared + ar(rng, n, 0.5) for _ in range(count)])


@pytest.fixture
def chain(rng):
    """a -> b at lag 1, b -> c at lag 2 with a negative sign, and c -- d at the same time."""
    frame = pd.DataFrame(sharing_time(rng, 700, 4), columns=list("abcd"))
    shock = rng.standard_normal(700)
    frame["b"] += 0.6 * frame.a.shift(1, fill_value=0)
    frame["c"] += shock - 0.6 * frame.b.shift(2, fill_value=0)
    frame["d"] = shock + rng.standard_normal(700)
    return frame


@pytest.mark.parametrize("drift", [True, False])
def test_networks_are_recovered(rng, drift):
    networks = [drifting_network(rng, 1000, 6, 3, drift) for _ in range(6)]
    pairs = [(cross_links(dgcm.discover(data, max_lag=3)), true) for data, true in networks]
    assert (
        np.mean([2 * len(found & true) / (len(found) + len(true)) for found, true in pairs]) > 0.9
    )


def test_shared_trends_and_seasons_give_an_empty_graph(rng):
    assert (
        sum(
            bool(cross_links(dgcm.discover(sharing_time(rng, 500, 5), max_lag=2)))
            for _ in range(30)
        )
        <= 4
    )


def test_links_carry_direction_sign_and_their_own_result(chain):
    graph = dgcm.discover(chain, max_lag=2)
    links = {(k.source, k.target, k.lag): k for k in graph.links}
    assert links["a", "b", 1].strength > 0.3
    assert links["b", "c", 2].strength < -0.3
    assert not links["c", "d", 0].directed
    assert links["b", "c", 2].result.x_names == ("b[t-2]",)
    assert len(graph.to_pandas()) == len(links)
    network = graph.to_networkx()
    assert network["a"]["b"][1]["pvalue"] == links["a", "b", 1].pvalue
    assert network.has_edge("d", "c", 0)
    assert "a       ->  b" in str(graph)


def test_column_order_and_threads_do_not_matter(chain):
    def described(frame, n_jobs):
        links = dgcm.discover(frame, max_lag=2, n_jobs=n_jobs).links
        return {(frozenset((k.source, k.target)), k.lag): k.adjusted_pvalue for k in links}

    assert described(chain, 1) == pytest.approx(described(chain[list("dbca")], 2))


def test_forbidden_and_required_links(chain):
    graph = dgcm.discover(
        chain, max_lag=2, forbidden=[("a", "b"), ("d", "c", 0)], required=[("d", "a", 2)]
    )
    assert not cross_links(graph) & {("a", "b", 1), ("a", "b", 2), ("c", "d", 0)}
    assert [(k.source, k.target, k.lag) for k in graph.links if k.required] == [("d", "a", 2)]
    for options, message in [
        ({"required": [("a", "e", 1)]}, "'e', which is not a series"),
        ({"required": [("a", "b", 3)]}, "a lag in required"),
        ({"required": [("a", "b", 1)], "forbidden": [("a", "b")]}, "both forbidden and required"),
    ]:
        with pytest.raises(ValueError, match=message):
            dgcm.discover(chain, max_lag=2, **options)


def test_constant_and_duplicated_columns_are_reported(chain):
    graph = dgcm.discover(chain.assign(flat=2.0, twin=chain.a), max_lag=2)
    assert "constant" in graph.skipped["flat"]
    assert "duplicate of 'a'" in graph.skipped["twin"]
    assert graph.links == dgcm.discover(chain, max_lag=2).links


def test_options_reach_every_link(rng):
    data = rng.standard_normal((800, 3))
    data[1:, 1] += 0.5 * data[:-1, 0] ** 2
    assert (0, 1, 1) in cross_links(dgcm.discover(data, max_lag=1, features="nonlinear"))


@pytest.mark.filterwarnings("ignore:no column could be tested", "ignore:No features were selected")
@parametrize_with_checks([dgcm.ConditionalSelector(n_resamples=99)])
def test_the_selector_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("bystanders", [4, 80])
def test_the_selector_keeps_drivers_and_their_near_copies(rng, bystanders):
    columns = sharing_time(rng, 600, bystanders + 3)
    X = pd.DataFrame(columns[:, 1:]).add_prefix("x")
    X["copy"] = X.x0 + 0.05 * rng.standard_normal(600)
    X["proxy"] = X.x1 + ar(rng, 600, 0.5)
    y = columns[:, 0] + X.x0 - X.x1
    selector = dgcm.ConditionalSelector(alpha=0.01).fit(X, y)
    assert list(selector.get_feature_names_out()) == ["x0", "x1", "copy"]
    pipeline = make_pipeline(dgcm.ConditionalSelector(), LinearRegression())
    assert np.isfinite(
        cross_val_score(pipeline, X, y, cv=TimeSeriesSplit(2), error_score="raise")
    ).all()


def test_a_partial_copy_does_not_take_its_originals_links(chain):
    graph = dgcm.discover(chain.assign(late=(1.8 * chain.a + 32)[400:]), max_lag=2)
    assert "duplicate of 'a'" in graph.skipped["late"]


def test_the_selector_aligns_the_target_and_survives_gappy_and_one_hot_columns(rng):
    X = pd.get_dummies(rng.integers(3, size=400), prefix="group", dtype=float)
    X["driver"], X["gappy"] = rng.standard_normal((2, 400))
    X.loc[40:, "gappy"] = np.nan
    y = 0.5 * X.driver + 3 * X.group_0 + rng.standard_normal(400)
    kept = set(dgcm.ConditionalSelector().fit(X, y[::-1]).get_feature_names_out())
    assert {"driver", "group_0"} <= kept
