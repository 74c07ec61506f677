"""What each part of the sieve buys. A part that no cell needs should be deleted.

Each cell sees the same samples with the part and without it.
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
from scenarios.granger import GRANGER_NULLS

Cell = tuple[str, int]

LINKS = [*GROUPS["alternatives"], *GROUPS["persistent alternatives"]]
NEEDED_BY: dict[str, Cell] = {
    "search": ("square", 250),
    "carry": ("slow_factor_0.98", 1000),
    "weights by time": ("weak_variance_burst", 250),
    "weights by covariates": ("weak_scale_follows_z", 1000),
    "season challenge": ("growing_season", 250),
    "break challenge": ("six_breaks", 250),
    "wave challenge": ("epidemic_counts", 250),
    "trend challenge": ("slow_trend", 1000),
    "steps": ("six_breaks", 250),
    "bumps": ("epidemic_counts", 250),
    "periodogram": ("tides", 1000),
    "folding": ("monthly_spike", 250),
    "own seasons": ("shared_season", 250),
    "shifts": ("square_wave", 250),
    "powers": ("heavy_squares", 1000),
    "levels": ("thirty_categories", 1000),
    "index": ("logistic", 250),
    "products": ("interaction", 250),
    "changing effects": ("seasonal_slope", 250),
    "outlier penalty": ("five_events_jump_10", 250),
    "persistence penalty": ("smooth_copy", 250),
    "switches": ("campaign_lift_1", 250),
    "calendar": ("us_holidays", 0),
    "runs": ("far_apart_campaigns", 0),
    "surplus": ("steep_network", 1000),
    "near misses": ("three_years_of_months", 0),
    "sharper seasons": ("rough_season", 1000),
    "siblings": ("twenty_kinks", 1000),
    "surface": ("steep_network", 1000),
    "link": ("multiplicative", 1000),
    "wandering slopes": ("wandering_slope", 1000),
    "codes": ("postcodes", 1000),
}


def wrong_answer(name: str, n: int, without: Sequence[str], rng: Generator) -> tuple[bool, float]:
    """Whether the test errs on one sample, and its time."""
    sieve, data = dgcm.Sieve(), (SCENARIOS | GRANGER_NULLS)[name](rng, n)
    sieve._without = without
    start = time.process_time()
    if name in GRANGER_NULLS:
        rejected = dgcm.granger_test(*data[:2], lags=data[2], regressor=sieve, n_jobs=1).reject
    else:
        rejected = default(*data, regressor=sieve, n_jobs=1) <= 0.05
    return rejected != (name in LINKS), time.process_time() - start


def worst_cell(part: str, cells: Sequence[Cell], runs: int, seed: int) -> list[object]:
    def errors(*without: str) -> np.ndarray:
        trials = {cell: partial(wrong_answer, *cell, without) for cell in cells}
        return np.array(list(averages(trials, runs, seed).values())).T

    (base, base_times), (rates, times) = errors(), errors(part)
    worst = int(np.argmax(rates - base))
    name, n = cells[worst]
    cell = f"{name}, n = {n}" if n else name
    return [part, cell, base[worst], rates[worst], times.sum() / base_times.sum()]


def parts(arguments: Namespace) -> None:
    """A part that names no cell is tried on all of them, with fewer runs."""
    every = [(name, 0) for name in GROUPS["calendars"]]
    undated = SCENARIOS.keys() - GROUPS["calendars"].keys() - GROUPS["nonlinear"].keys()
    every += [(name, n) for name in sorted(undated) for n in SIZES]

    def row(part: str) -> list[object]:
        if part in NEEDED_BY:
            return worst_cell(part, [NEEDED_BY[part]], arguments.runs // 2, arguments.seed)
        return worst_cell(part, every, arguments.runs // 10, arguments.seed)

    header = ["without", "cell", "errors with it", "errors without", "share of the time"]
    print_table(header, map(row, sieve_parts()), digits=2)


if __name__ == "__main__":
    run_sections(__doc__, [parts])
