"""Graphs."""

import pickle

import numpy as np
import pandas as pd
import pytest

import dgcm
from scenarios.network import drifting_network
from scenarios.processes import ar, clock, wave
from scenarios.structures import EMPTY, PAIRS, STRUCTURES, skewed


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
    assert links.keys() & {("c", "d", 0), ("d", "c", 0)}
    assert links["b", "c", 2].result.x_names == ("b[t-2]",)
    assert len(graph.to_pandas()) == len(links)
    assert graph.to_pandas().eval("low <= strength <= high").all()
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
        chain,
        max_lag=2,
        forbidden=[("a", "b"), ("d", "c", 0), ("c", "d", 0)],
        required=[("d", "a", 2)],
    )
    assert not cross_links(graph) & {("a", "b", 1), ("a", "b", 2), ("c", "d", 0), ("d", "c", 0)}
    assert [(k.source, k.target, k.lag) for k in graph.links if k.required] == [("d", "a", 2)]
    for options, message in [
        ({"required": [("a", "e", 1)]}, "'e', which is not a series"),
        ({"required": [("a", "b", 3)]}, "a lag in required"),
        ({"required": [("a", "b", 1)], "forbidden": [("a", "b")]}, "both forbidden and required"),
        ({"required": [("a", "b", 0), ("b", "c", 0), ("c", "a", 0)]}, "form a cycle"),
        ({"min_strength": 30}, "min_strength must be from 0 to 1"),
        ({"target_rows": np.arange(700)}, "True or False"),
        ({"target_rows": np.arange(700) < 5}, "marks 5 rows"),
        ({"z": ["a", "b", "c"]}, "at least 2 series besides"),
        ({"z": dgcm.lead("a")}, "holds the lead"),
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


def test_a_partial_copy_does_not_take_its_originals_links(chain):
    graph = dgcm.discover(chain.assign(late=(1.8 * chain.a + 32)[400:]), max_lag=2)
    assert "duplicate of 'a'" in graph.skipped["late"]


# Same-time links


def same_time(graph):
    return {(k.source, "->" if k.directed else "--", k.target) for k in graph.links if not k.lag}


def additive(rng, *arrows, noise=None, n=1000, slope=0.7):
    """Each arrow, such as "ab", adds the first series to the second."""
    names = sorted({*"".join(arrows)})
    frame = pd.DataFrame({k: noise(rng, n) if noise else rng.standard_normal(n) for k in names})
    for source, target in arrows:
        frame[target] += slope * frame[source]
    return frame


@pytest.mark.parametrize(
    ("arrows", "slope", "directed"),
    [
        (["ab", "bc", "cd"], 0.7, False),
        (["ab", "ac", "bc"], 0.3, False),
        (["ac", "bc", "cd"], 0.7, True),
    ],
)
def test_normal_shocks_give_a_direction_only_from_a_collider_on(rng, arrows, slope, directed):
    frame = additive(rng, *arrows, slope=slope)
    for columns in frame.columns, frame.columns[::-1]:
        found = same_time(dgcm.discover(frame[columns], max_lag=1, alpha=0.001))
        found = {(a, m, b) if m == "->" else (min(a, b), m, max(a, b)) for a, m, b in found}
        assert found == {(a, "->" if directed else "--", b) for a, b in arrows}


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [
        ("normal shocks", 0, 1),
        ("correlated shocks, with memory", 0, 1),
        ("a cause with memory", 8, 10),
        ("skewed shocks", 8, 10),
        ("uniform shocks", 8, 10),
        ("drifting variances", 6, 10),
        ("a convex effect", 6, 10),
    ],
)
def test_a_pair_has_a_direction_where_the_data_determine_one(rng, name, least, most):
    graphs = [dgcm.discover(PAIRS[name](rng)[:, ::-1], max_lag=1) for _ in range(10)]
    found = [link for graph in graphs for link in same_time(graph)]
    assert len(found) == 10
    assert (0, "->", 1) not in found
    assert least <= found.count((1, "->", 0)) <= most


def test_a_same_time_path_is_no_direct_link(rng):
    frame = additive(rng, "bc").assign(a=rng.standard_normal(1000))
    frame[["b", "c"]] += np.outer(frame.a.shift(1, fill_value=0), [1, 0.7])
    graph = dgcm.discover(frame, max_lag=2, alpha=0.001)
    assert cross_links(graph) == {("a", "b", 1), ("b", "c", 0)}
    assert same_time(graph) == {("b", "->", "c")}


def test_random_walks_with_correlated_steps_have_one_link(rng):
    graph = dgcm.discover(additive(rng, "ab").cumsum(), max_lag=2, alpha=0.001)
    assert cross_links(graph) == {("a", "b", 0)}
    assert same_time(graph) == {("a", "--", "b")}


@pytest.mark.parametrize(
    "knowledge",
    [{"required": [("c", "b", 0)]}, {"forbidden": [("b", "c", 0)]}, {"forbidden": [("b", "c")]}],
)
def test_knowledge_gives_a_direction_and_passes_it_on(rng, knowledge):
    graph = dgcm.discover(additive(rng, "ab", "bc"), max_lag=1, alpha=0.001, **knowledge)
    assert same_time(graph) == {("c", "->", "b"), ("b", "->", "a")}


def test_a_required_direction_overrules_the_data(rng):
    frame = additive(rng, "ab", noise=skewed).assign(c=rng.standard_normal(1000))
    graph = dgcm.discover(frame, max_lag=1, alpha=0.001, required=[("b", "a", 0), ("c", "a", 0)])
    assert same_time(graph) == {("b", "->", "a"), ("c", "->", "a")}


# Forms, and the error rate


def test_sizes_products_and_reversals_are_found_by_default(rng):
    frame = pd.DataFrame(rng.standard_normal((1000, 5)), columns=list("abcde"))
    past = frame.shift(1, fill_value=0)
    frame["c"] += past.a.abs()
    frame["d"] += 0.5 * past.a * past.b
    frame["e"] += 0.5 * past.b * np.sign(clock(1000) - 0.5)
    links = dgcm.discover(frame, max_lag=2, alpha=0.001).links
    forms = {k.source + k.target: k.form for k in links}
    assert forms.pop("ac") in ("size", "bump")
    assert forms == {"ad": "product", "bd": "product", "be": "drift"}
    for link in links:
        assert link.pvalue == link.result.pvalue
        # The choice among forms is paid for, beside that among the 50 links.
        assert link.adjusted_pvalue >= 20 * 50 / 4 * link.pvalue


@pytest.mark.parametrize(
    "name", ["trend, season and break", "curved links", "drivers that act jointly"]
)
def test_links_are_found_and_few_are_false(rng, name):
    found = false = true_count = 0
    for data, true in (STRUCTURES[name](rng) for _ in range(5)):
        links = cross_links(dgcm.discover(data, max_lag=2))
        wrong = {(s, t, k) for s, t, k in links - true if k or (t, s, 0) not in true}
        found, false, true_count = found + len(links), false + len(wrong), true_count + len(true)
    assert false <= 0.15 * found
    assert found - false >= 0.85 * true_count


def test_shared_holidays_give_an_empty_graph(rng):
    draw = EMPTY["a trend, seasons and holidays, four years"]
    assert sum(bool(cross_links(dgcm.discover(draw(rng), max_lag=1))) for _ in range(6)) <= 2


# What users do next


def test_every_link_is_a_candidate_and_weak_ones_can_be_left_out(chain):
    graph = dgcm.discover(chain, max_lag=2, forbidden=[("a", "d", 1)])
    candidates = {(k.source, k.target, k.lag): k for k in graph.candidates}
    assert len(candidates) == len(graph.to_pandas(candidates=True)) == 4 * 4 * 2 + 6 - 1
    for link in graph.links:
        own = candidates.pop((link.source, link.target, link.lag))
        assert (own.strength, own.pvalue, own.tested) == (link.strength, link.pvalue, True)
    assert max(abs(one.strength) for one in candidates.values()) < 0.2
    assert pickle.loads(pickle.dumps(graph)).candidates == graph.candidates
    strong = dgcm.discover(chain, max_lag=2, forbidden=[("a", "d", 1)], min_strength=0.35)
    assert strong.links == [link for link in graph.links if abs(link.strength) >= 0.35]
    assert 0 < len(strong.links) < len(graph.links)


def test_a_lenient_error_rate_reaches_the_search(rng):
    graph = dgcm.discover(rng.standard_normal((300, 10)), max_lag=2, alpha=0.2, correction="none")
    assert 0.07 < len(graph.links) / len(graph.candidates) < 0.25


@pytest.mark.parametrize("named", [True, False])
def test_known_drivers_explain_links_away_at_any_lag(rng, named):
    frame = pd.DataFrame(rng.standard_normal((600, 4)), columns=["a", "b", "c", "weather"])
    frame["shift"] = rng.choice(["early", "late", "night"], 600)
    night = 2 * (frame["shift"] == "night")
    frame["a"] += frame.weather.shift(1, fill_value=0) + night
    frame["b"] += frame.weather.shift(2, fill_value=0) + night
    frame["c"] += 0.5 * frame.b.shift(1, fill_value=0) + frame.weather**2
    series, drivers = frame[["a", "b", "c"]], ["weather", "shift"]
    data, z = (frame, drivers) if named else (series, frame[drivers])
    graph = dgcm.discover(data, max_lag=2, z=z, alpha=0.001)
    assert graph.series == ("a", "b", "c")
    assert cross_links(graph) == {("b", "c", 1)}
    assert ("a", "b", 1) in cross_links(dgcm.discover(series, max_lag=2))


def test_targets_in_one_season_have_lags_outside_it(rng):
    months = pd.date_range("1900", periods=1200, freq="MS")
    frame = pd.DataFrame(rng.standard_normal((1200, 3)), months, list("abc"))
    winter = months.month <= 2
    frame["b"] += np.where(winter, frame.a.shift(3, fill_value=0), frame.c.shift(1, fill_value=0))
    graph = dgcm.discover(frame, max_lag=3, target_rows=winter.tolist(), alpha=0.001)
    assert cross_links(graph) == {("a", "b", 3)}
    assert set(pd.DatetimeIndex(graph.links[0].result.times).month) == {1, 2}
    named = dgcm.discover(frame.assign(winter=winter), max_lag=3, target_rows="winter", alpha=0.001)
    assert named.links == graph.links


def test_an_ensemble_gives_the_graph_that_no_short_run_could(rng):
    def run():
        frame = additive(rng, "bc", n=40).assign(a=rng.standard_normal(40))
        frame[["b", "c"]] += np.outer(frame.a.shift(1, fill_value=0), [0.6, 0.42])
        return frame + 5 * rng.standard_normal(3)

    graph = dgcm.discover([run() for _ in range(40)], max_lag=2, alpha=0.001)
    assert cross_links(graph) == {("a", "b", 1), ("b", "c", 0)}


def test_missing_values_and_units_change_no_link(chain, rng):
    expected = {("a", "b", 1), ("b", "c", 2)}
    gappy = chain.mask(rng.random(chain.shape) < 0.05)
    gappy.loc[:300, "d"] = np.nan
    assert expected <= cross_links(dgcm.discover(gappy, max_lag=2))
    scaled = chain * [1e-150, -1e150, 1, 3] + [0, 0, 1e6, 0]
    assert cross_links(dgcm.discover(scaled, max_lag=2)) == cross_links(
        dgcm.discover(chain, max_lag=2)
    )


def test_exact_relations_are_links(rng):
    frame = pd.DataFrame(rng.standard_normal((400, 2)), columns=list("ab"))
    frame = frame.assign(total=frame.a + frame.b, late=frame.a.shift(2))
    pairs = {frozenset(link[:2]) for link in cross_links(dgcm.discover(frame, max_lag=2))}
    assert pairs >= set(map(frozenset, [("a", "total"), ("b", "total"), ("a", "late")]))


def test_the_export_is_what_tigramite_reads(rng):
    from matplotlib import pyplot
    from tigramite import plotting

    frame = additive(rng, "ac", "bc", "de")
    frame["f"] = rng.standard_normal(1000) - frame.a.shift(2, fill_value=0)
    found = dgcm.discover(frame, max_lag=2, alpha=0.001).to_tigramite()
    marks = {tuple(cell): found["graph"][tuple(cell)] for cell in np.argwhere(found["graph"] != "")}
    assert marks == {
        **dict.fromkeys([(0, 2, 0), (1, 2, 0), (0, 5, 2)], "-->"),
        **dict.fromkeys([(2, 0, 0), (2, 1, 0)], "<--"),
        **dict.fromkeys([(3, 4, 0), (4, 3, 0)], "o-o"),
    }
    assert found["val_matrix"][0, 5, 2] < -0.6
    plotting.plot_graph(found["graph"], val_matrix=found["val_matrix"])
    pyplot.close("all")
