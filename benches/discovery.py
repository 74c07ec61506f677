"""Link recovery and time of `discover`, beside PCMCI+ with partial correlation."""

import time
from argparse import Namespace
from functools import partial

import numpy as np
from numpy.random import Generator

import peers
from common import averages, link_scores, print_table, run_sections
from scenarios.network import drifting_network
from scenarios.processes import ar, clock, wave

METHODS = {"dgcm": peers.dgcm_links, "PCMCI+": peers.pcmci_links}


def compare(arguments: Namespace, sizes: list[tuple[int, int, int, bool]], count: int) -> None:
    rng, rows = np.random.default_rng(arguments.seed), []
    for series, n, lags, drift in sizes:
        networks = [drifting_network(rng, n, series, lags, drift) for _ in range(count)]
        rows.append([series, n, lags, "yes" if drift else "no"])
        for method in METHODS.values():
            start = time.perf_counter()
            scores = [link_scores(method(data, lags), true)[2] for data, true in networks]
            rows[-1] += [np.mean(scores), (time.perf_counter() - start) / count]
    header = [f"{method} {what}" for method in METHODS for what in ("F1", "seconds")]
    print_table(["series", "n", "lags", "drift", *header], rows, digits=2)


def networks(arguments: Namespace) -> None:
    compare(arguments, [(8, 1000, 3, True), (8, 1000, 3, False)], count=10)


def large(arguments: Namespace) -> None:
    compare(arguments, [(30, 5000, 5, True)], count=1)


def empty(arguments: Namespace) -> None:
    def trial(n: int, rng: Generator) -> bool:
        shared = 5 * clock(n) ** 2 + 2 * wave(n, 12) + wave(n, 7)
        data = np.column_stack([rng.uniform(0.5, 1.5) * shared + ar(rng, n, 0.5) for _ in range(6)])
        return not peers.dgcm_links(data, 3)

    rates = averages(
        {n: partial(trial, n) for n in (300, 1000)}, arguments.runs // 10, arguments.seed
    )
    print_table(["n", "empty graphs"], rates.items(), digits=2)


if __name__ == "__main__":
    run_sections(__doc__, [networks, empty, large])
