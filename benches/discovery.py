"""`discover` beside PCMCI+ and VARLiNGAM, the selector beside a lasso, and the tigramite adapter.

The sections public, adapter and forecasts need `--data`, with the files of docs/discovery.md.
"""

import time
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator
from sklearn.linear_model import LassoCV, RidgeCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import TimeSeriesSplit, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import dgcm
import peers
from common import averages, f1_score, print_table, run_sections
from real_data import load
from scenarios.network import drifting_network
from scenarios.processes import Floats
from scenarios.structures import EMPTY, PAIRS, STRUCTURES

Method = Callable[[Floats, int], peers.Found]

METHODS = {
    "dgcm": peers.dgcm_graph,
    "PCMCI+": peers.pcmci_graph,
    "VARLiNGAM": peers.varlingam_graph,
}
# The longest lag of each family, or None for the digit that ends a case's name.
FAMILIES = {"runge": 3, "runge_seasonal": 3, "timegraph_a1": None, "timegraph_c1": None}
FAMILIES |= {"diamond": 3, "netsim": 2, "lorenz96": 2, "danube": 2, "finance": 3}


def cases(arguments: Namespace, family: str) -> Iterator[tuple[Floats, int, set[tuple[int, int]]]]:
    """The columns are shuffled, since their order often gives the answer away."""
    if arguments.data is None:
        raise SystemExit("pass the folder of real data as --data")
    for path in sorted((arguments.data / "graphs" / family).glob("*.truth.csv")):
        name, rows = path.name.removesuffix(".truth.csv"), 1000 if family == "finance" else None
        data = pd.read_csv(path.with_name(f"{name}.csv"), nrows=rows)
        data = data.sample(frac=1, axis=1, random_state=0)
        place = data.columns.get_loc
        true = {(place(s), place(t)) for s, t, _ in pd.read_csv(path).to_numpy() if s != t}
        yield data.to_numpy(float), FAMILIES[family] or int(name[-1]), true


def score(arguments: Namespace, family: str, method: Method) -> float:
    """F1 over ordered pairs; for finance, how well the lagged strengths rank them."""
    if family == "finance" and method is peers.pcmci_graph:
        # It tries every subset of these series' many same-time neighbours, for many minutes.
        return np.nan
    scores = []
    for data, max_lag, true in cases(arguments, family):
        found = method(data, max_lag)
        if family == "finance":
            pairs = [pair for pair in np.ndindex(found.strengths.shape[:2]) if pair[0] != pair[1]]
            strongest = [found.strengths[pair][1:].max() for pair in pairs]
            scores.append(roc_auc_score([pair in true for pair in pairs], strongest))
        else:
            scores.append(f1_score({link[:2] for link in found.links}, true))
    return float(np.mean(scores))


def public(arguments: Namespace) -> None:
    rows = ([one, *(score(arguments, one, m) for m in METHODS.values())] for one in FAMILIES)
    print_table(["family", *METHODS], rows, digits=2)


def adapter(arguments: Namespace) -> None:
    from dgcm.adapters.tigramite import DGCM

    methods = {"dgcm": lambda *case: peers.pcmci_graph(*case, DGCM()), "ParCorr": peers.pcmci_graph}
    families = "runge", "runge_seasonal"
    rows = ([one, *(score(arguments, one, m) for m in methods.values())] for one in families)
    print_table(["PCMCI+ with", *methods], rows, digits=2)


def networks(arguments: Namespace) -> None:
    rng, rows = np.random.default_rng(arguments.seed), []
    for drift in True, False:
        drawn = [drifting_network(rng, 1000, 8, 3, drift) for _ in range(10)]
        rows.append(["yes" if drift else "no"])
        for method in peers.dgcm_graph, peers.pcmci_graph:
            start = time.process_time()
            scores = [f1_score(method(data, 3).links, true) for data, true in drawn]
            rows[-1] += [np.mean(scores), (time.process_time() - start) / len(drawn)]
    print_table(["drift", "dgcm F1", "dgcm seconds", "PCMCI+ F1", "PCMCI+ seconds"], rows, digits=2)


def structures(arguments: Namespace) -> None:
    def trial(draw: Callable[[Generator], tuple], rng: Generator) -> list[float]:
        data, true = draw(rng)
        found = peers.dgcm_graph(data, 2).links
        # Whether a link is false does not depend on a same-time direction.
        ours, real = (
            {(s, t, k) if k else frozenset((s, t)) for s, t, k in one} for one in (found, true)
        )
        return [f1_score(found, true), len(ours - real) / max(len(ours), 1)]

    trials = {name: partial(trial, draw) for name, draw in STRUCTURES.items()}
    rates = averages(trials, arguments.runs // 10, arguments.seed)
    print_table(["graph", "F1", "false share"], ([k, *v] for k, v in rates.items()), digits=2)


def empty(arguments: Namespace) -> None:
    def trial(draw: Callable[[Generator], Floats], rng: Generator) -> bool:
        return not peers.dgcm_graph(draw(rng), 2).links

    trials = {name: partial(trial, draw) for name, draw in EMPTY.items()}
    rates = averages(trials, arguments.runs // 5, arguments.seed)
    print_table(["the series share", "empty graphs"], rates.items(), digits=2)


def directions(arguments: Namespace) -> None:
    def trial(draw: Callable[[Generator], Floats], rng: Generator) -> list[bool]:
        links = {link[:2] for link in peers.dgcm_graph(draw(rng), 1).links if not link[2]}
        return [links == {(0, 1)}, links == {(1, 0)}]

    trials = {name: partial(trial, draw) for name, draw in PAIRS.items()}
    rates = averages(trials, arguments.runs // 5, arguments.seed)
    print_table(["pair", "right", "reversed"], ([k, *v] for k, v in rates.items()), digits=2)


def stationary_macro(arguments: Namespace) -> pd.DataFrame:
    """FRED-MD under the transformations that its first row gives."""
    raw = load(arguments, "fred_md").dropna(how="all")
    codes, raw = raw.iloc[0], raw.iloc[1:].set_axis(pd.to_datetime(raw.index[1:]))

    def transformed(series: pd.Series) -> pd.Series:
        code = int(codes[series.name])
        series = series.pct_change() if code == 7 else np.log(series) if code > 3 else series
        for _ in range(1 if code == 7 else (code - 1) % 3):
            series = series.diff()
        return series

    return raw.apply(transformed)["1960":"2019"].dropna(axis=1)


def forecasts(arguments: Namespace) -> None:
    """Next month's value: the mean squared error over five splits, as a share of the variance."""
    warnings.filterwarnings("ignore", "No features were selected")
    table, rows, splits = stationary_macro(arguments), [], TimeSeriesSplit(5)
    ridge = RidgeCV(np.logspace(-2, 3, 11))
    pipelines = (
        make_pipeline(dgcm.ConditionalSelector(), StandardScaler(), ridge),
        make_pipeline(StandardScaler(), LassoCV(cv=splits, eps=0.01, max_iter=5000)),
    )
    for name in "INDPRO", "PAYEMS", "UNRATE", "CPIAUCSL":
        X, y = table.iloc[:-1], table[name].to_numpy()[1:]
        rows.append([name])
        for pipeline in pipelines:
            scored = cross_validate(
                pipeline, X, y, cv=splits, scoring="neg_mean_squared_error", return_estimator=True
            )
            columns = [np.count_nonzero(one[-1].coef_) for one in scored["estimator"]]
            rows[-1] += [-scored["test_score"].mean() / y.var(), f"{np.mean(columns):.0f}"]
    print_table(["series", "selector", "columns", "lasso", "columns"], rows, digits=2)


if __name__ == "__main__":
    run_sections(__doc__, [public, networks, structures, empty, directions, forecasts, adapter])
