"""Real series. `--data` names a folder with the files that docs/evidence.md lists."""

from argparse import Namespace
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator

import dgcm
import peers
from common import FIGURES, averages, link_scores, print_table, run_sections
from scenarios.processes import Floats


def load(arguments: Namespace, name: str) -> pd.DataFrame:
    if arguments.data is None:
        raise SystemExit("pass the folder of real data as --data")
    return pd.read_csv(arguments.data / f"{name}.csv", index_col=0)


def levels(arguments: Namespace) -> None:
    """Each series against a stretch that starts a whole number of years later, and is disjoint."""
    prices = np.log(load(arguments, "world_indices_long").dropna().to_numpy())
    rivers = load(arguments, "danube_discharge").to_numpy()
    sources = {
        "index returns": (np.diff(prices, axis=0), 226, (250, 1000)),
        "log prices": (prices, 226, (250, 1000)),
        "river flow": (rivers, 365.25, (250, 1000, 3650)),
        "Arctic climate": (load(arguments, "arctic_teleconnections").to_numpy(), 12, (120, 360)),
    }

    def trial(table: Floats, year: float, n: int, rng: Generator) -> list[bool]:
        years = rng.integers(n // year + 3, (len(table) - n) // year)
        later = round(years * year)
        start, (i, j) = rng.integers(len(table) - n - later), rng.integers(table.shape[1], size=2)
        x, y = table[start : start + n, i], table[start + later : start + later + n, j]
        pvalue = dgcm.independence_test(x, y, n_resamples=999, rng=rng).pvalue
        return [pvalue <= 0.05, pvalue <= 0.01, peers.partial_correlation(x, y, None) <= 0.05]

    trials = {
        (name, n): partial(trial, table, year, n)
        for name, (table, year, sizes) in sources.items()
        for n in sizes
    }
    rates = averages(trials, arguments.runs, arguments.seed)
    print_table(
        ["series", "n", "at 5%", "at 1%", "correlation test, at 5%"],
        ([*cell, *rate] for cell, rate in rates.items()),
    )


def indices(arguments: Namespace) -> None:
    returns = np.log(load(arguments, "world_indices_long")).apply(lambda c: c.dropna().diff())
    result = dgcm.independence_test(dgcm.lag("sp500"), "sp500", data=returns, statistic="scan")
    print(result)
    result.plot().savefig(FIGURES / "indices_scan.png", dpi=100)


def danube(arguments: Namespace) -> None:
    """The main river, and the last gauge of each tributary."""
    downstream = load(arguments, "danube_network").flows_to.dropna()
    downstream = downstream[downstream.str.startswith("donau")]
    flow = np.log(load(arguments, "danube_discharge").loc["2007":, ["donau_01", *downstream.index]])
    print(f"{flow.shape[1]} gauges, {len(flow)} days\n")
    number = {name: position for position, name in enumerate(flow.columns)}
    tree = {(number[source], number[target]) for source, target in downstream.items()}
    rows = []
    for name, method in {"dgcm": peers.dgcm_links, "PCMCI+": peers.pcmci_links}.items():
        links = method(flow.to_numpy(), 2)
        lagged = {(i, j) for i, j, lag in links if lag}
        for kind, found, true in (
            ("lagged, with direction", lagged, tree),
            (
                "any, without direction",
                {frozenset(link[:2]) for link in links},
                set(map(frozenset, tree)),
            ),
        ):
            rows.append([name, kind, len(found), *link_scores(found, true)])
    print_table(["method", "links", "found", "precision", "recall", "F1"], rows, digits=2)


if __name__ == "__main__":
    run_sections(__doc__, [levels, indices, danube])
