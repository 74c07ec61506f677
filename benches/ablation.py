"""What each part of the sieve buys: the cell that suffers most when it is switched off.

A part that no cell needs should be deleted. Every part sees the same samples.
"""

import time
from argparse import Namespace
from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.random import Generator

import dgcm
from common import averages, print_table, run_sections
from dgcm._core import sieve_parts
from rates import SIZES, default
from scenarios import GROUPS, SCENARIOS

NULLS = [
    name
    for group in ("nulls", "hard", "fresh", "persistent", "straining")
    for name in GROUPS[group]
]
LINKS = [*GROUPS["alternatives"], *GROUPS["persistent alternatives"]]


def wrong_answer(name: str, n: int, without: Sequence[str], rng: Generator) -> tuple[bool, float]:
    """Whether the test errs on one sample, and its time in ms."""
    sieve, data = dgcm.Sieve(), SCENARIOS[name](rng, n)
    sieve._without = without
    start = time.process_time()
    rejected = default(*data, regressor=sieve, n_jobs=1) <= 0.05
    return rejected == (name in NULLS), 1e3 * (time.process_time() - start)


def parts(arguments: Namespace) -> None:
    cells = [(name, n) for name in NULLS + LINKS for n in SIZES]

    def errors(*without: str) -> np.ndarray:
        trials = {cell: partial(wrong_answer, *cell, without) for cell in cells}
        return np.array(list(averages(trials, arguments.runs // 10, arguments.seed).values())).T

    (base, base_times) = errors()

    def row(part: str) -> list[object]:
        rates, times = errors(part)
        worst = int(np.argmax(rates - base))
        name, n = cells[worst]
        return [part, f"{name}, n = {n}", base[worst], rates[worst], times.sum() / base_times.sum()]

    header = ["without", "worst cell", "errors with it", "errors without", "share of the time"]
    print_table(header, map(row, sieve_parts()), digits=2)


if __name__ == "__main__":
    run_sections(__doc__, [parts])
