"""Panels: level and power at 5%, and the time of a million rows."""

from argparse import Namespace
from functools import partial

import numpy as np

import dgcm
from common import averages, best_times, print_table, run_sections
from scenarios.panels import LINKS, NULLS, STRAINING, confounded, rejects


def rates(arguments: Namespace) -> None:
    for title, cases in {"no link": NULLS, "straining": STRAINING, "link": LINKS}.items():
        trials = {name: partial(rejects, case) for name, case in cases.items()}
        found = averages(trials, arguments.runs, arguments.seed)
        print_table([title, "rejected"], ((name, float(rate)) for name, rate in found.items()))


def speed(arguments: Namespace) -> None:
    rng = np.random.default_rng(arguments.seed)
    panel, series = confounded(rng, 10_000, 100), confounded(rng, 1, 1_000_000)[["x", "y", "z"]]
    rows = []
    for test, columns in (dgcm.independence_test, "xyz"), (dgcm.granger_test, "xy"):
        many, one = best_times(
            partial(test, *columns, data=panel, entity="unit", time="t"),
            partial(test, *columns, data=series),
            rounds=1,
        )
        rows.append([test.__name__, many, one, many / one])
    print_table(["a million rows", "10,000 units, s", "one series, s", "ratio"], rows, digits=1)


if __name__ == "__main__":
    run_sections(__doc__, [rates, speed])
