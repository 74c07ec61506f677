"""Real series. `--data` names a folder with the files that docs/evidence.md lists."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator

import dgcm
import peers
from common import FIGURES, averages, print_table, run_sections
from scenarios.processes import Floats


def load(arguments: Namespace, name: str) -> pd.DataFrame:
    if arguments.data is None:
        raise SystemExit("pass the folder of real data as --data")
    return pd.read_csv(arguments.data / f"{name}.csv", index_col=0)


def years_apart(table: Floats, year: float, n: int, rng: Generator) -> tuple[Floats, Floats]:
    later = round(year * rng.integers(n // year + 3, (len(table) - n) // year))
    start, (i, j) = rng.integers(len(table) - n - later), rng.integers(table.shape[1], size=2)
    return table[start : start + n, i], table[start + later : start + later + n, j]


def shuffled_years(days: Floats, rng: Generator) -> tuple[Floats, Floats]:
    """Ten years each, cut in October when rivers are low. No two runs compare the same years."""
    starts = np.round(290 + 365.25 * rng.permutation(len(days) // 365 - 1)[:20]).astype(int)
    rows = (starts[:, None] + np.arange(365)).reshape(2, -1)
    i, j = rng.integers(days.shape[1], size=2)
    return days[rows[0], i], days[rows[1], j]


def real_series(arguments: Namespace) -> dict[str, tuple[Floats, float, tuple[int, ...]]]:
    """Each table, its rows in a year, and the lengths of the stretches to draw."""
    prices = np.log(load(arguments, "world_indices_long").dropna().to_numpy())
    rivers = load(arguments, "danube_discharge").to_numpy()
    macro = load(arguments, "fred_md").loc["1/1/1960":"12/1/2019"].dropna(axis=1).to_numpy()
    macro = np.log(macro, out=macro.copy(), where=(macro > 0).all(axis=0))
    return {
        "FRED-MD, levels": (macro, 12, (240,)),
        "FRED-MD, changes": (np.diff(macro, axis=0), 12, (240,)),
        "index returns": (np.diff(prices, axis=0), 226, (250, 1000)),
        "log prices": (prices, 226, (250, 1000)),
        "river flow": (rivers, 365.25, (250, 1000, 3650)),
        "Arctic climate": (load(arguments, "arctic_teleconnections").to_numpy(), 12, (120, 360)),
    }


def levels(arguments: Namespace) -> None:
    """Each series against a disjoint stretch, a whole number of years later. Then with a link
    planted: a fifth of one's shock added to the other's, at the same time or a row later."""
    sources = real_series(arguments)
    rivers = sources["river flow"][0]

    def trial(draw: Callable[[Generator], tuple[Floats, Floats]], rng: Generator) -> list[bool]:
        x, y = draw(rng)
        link = 0.2 * peers.shock_size(y) / peers.shock_size(x) * x
        options = {"n_resamples": 999, "rng": rng}
        pvalues = []
        for other in y, y + link:
            pvalues.append(dgcm.independence_test(x, other, **options).pvalue)
            pvalues.append(peers.prewhitened_correlation(x, other))
        for other in y[1:], y[1:] + link[:-1]:
            pvalues.append(dgcm.granger_test(x[1:], other, lags=2, **options).pvalue)
            pvalues.append(peers.granger_f_test(x[1:], other, 2))
        return [pvalue <= 0.05 for pvalue in pvalues]

    trials = {
        (name, n): partial(trial, partial(years_apart, table, year, n))
        for name, (table, year, sizes) in sources.items()
        for n in sizes
    }
    trials["river flow, years shuffled", 3650] = partial(trial, partial(shuffled_years, rivers))
    rates = averages(trials, arguments.runs, arguments.seed)
    for ours, peer, columns in (("dgcm", "prewhitened", np.s_[:4]), ("Granger", "F", np.s_[4:])):
        header = [f"{name}, {kind}" for kind in ("no link", "planted") for name in (ours, peer)]
        print_table(["series", "n", *header], ([*k, *v[columns]] for k, v in rates.items()))


def indices(arguments: Namespace) -> None:
    returns = np.log(load(arguments, "world_indices_long")).apply(lambda c: c.dropna().diff())
    result = dgcm.independence_test(dgcm.lag("sp500"), "sp500", data=returns, statistic="scan")
    print(result)
    result.plot().savefig(FIGURES / "indices_scan.png", dpi=100)


if __name__ == "__main__":
    run_sections(__doc__, [levels, indices])
