"""Level and power of the scan, intervals, nonlinear features, Granger tests and the monitor."""

from argparse import Namespace
from functools import partial

import numpy as np
from numpy.random import Generator
from statsmodels.tsa.api import VAR

import dgcm
from common import averages, print_table, run_sections
from peers import shock_size
from rates import SIZES, rejections
from real_data import load, years_apart
from scenarios import GROUPS, SCENARIOS
from scenarios.network import drifting_network
from scenarios.persistent import walks
from scenarios.processes import ar, clock
from scenarios.standard import persistent
from scenarios.streams import STREAMS


def scan(arguments: Namespace) -> None:
    trials = {
        (name, n): partial(rejections, name, n, {"statistic": "scan"})
        for name in GROUPS["nulls"]
        for n in SIZES
    }
    rates = np.array(list(averages(trials, arguments.runs, arguments.seed).values()))[:, 0]
    print_table(["mean level", "worst level"], [[rates.mean(), rates.max()]])

    def overlaps(name: str, start: int, rng: Generator) -> float:
        episodes = dgcm.independence_test(*SCENARIOS[name](rng, 1000), statistic="scan").episodes
        return episodes[0].start < start + 100 and episodes[0].end >= start if episodes else np.nan

    trials = {
        name: partial(overlaps, name, start)
        for name, start in (("early_episode", 0), ("late_episode", 600))
    }
    print_table(
        ["episode", "top episode overlaps it"],
        averages(trials, arguments.runs, arguments.seed).items(),
    )


def pairs(arguments: Namespace) -> None:
    def trial(phi: float, n: int, rng: Generator) -> list[bool]:
        """Of nine pairs, only the first is dependent, at 0.4."""
        z, errors = ar(rng, n, 0.5), np.column_stack([ar(rng, n, phi) for _ in range(6)])
        errors[:, 3] = 0.4 * errors[:, 0] + np.sqrt(1 - 0.4**2) * errors[:, 3]
        data = (np.tanh(z) * (1 + clock(n)))[:, None] + errors
        result = dgcm.independence_test(data[:, :3], data[:, 3:], z, n_resamples=999, rng=rng)
        named = {pair.columns for pair in result.significant_pairs}
        low, high = next(p.confidence_interval for p in result.pairs if p.columns == (0, 0))
        return [low <= 0.4 <= high, (0, 0) in named, bool(named - {(0, 0)})]

    trials = {(phi, n): partial(trial, phi, n) for phi in (0.0, 0.5, 0.8) for n in SIZES}
    rates = averages(trials, arguments.runs, arguments.seed)
    header = ["errors", "n", "95% interval covers", "true pair named", "any false pair named"]
    print_table(header, ([f"AR({phi})", n, *rate] for (phi, n), rate in rates.items()))


def nonlinear(arguments: Namespace) -> None:
    nulls = (
        "design1",
        "design1_k4",
        "design2_k1",
        "design2_k4",
        "ar_0.8_errors",
        "ar_0.95_errors",
        "trends",
        "variance_burst",
    )
    names = [*nulls, *GROUPS["nonlinear"]]
    trials = {
        (name, n): partial(rejections, name, n, {"features": "nonlinear"})
        for name in names
        for n in SIZES
    }
    rates = averages(trials, arguments.runs, arguments.seed)
    print_table(
        ["scenario", "n = 250", "n = 1000"],
        ([name, *(rates[name, n][0] for n in SIZES)] for name in names),
    )


def granger(arguments: Namespace) -> None:
    def trial(forward: bool, rng: Generator) -> list[bool]:
        data, links = drifting_network(rng, 600, 8)
        source, target, _ = sorted(links)[rng.integers(len(links))]
        cause, effect = data.T[[source, target] if forward else [target, source]]
        linear = VAR(np.column_stack([effect, cause])).fit(3).test_causality(0, 1).pvalue
        return [dgcm.granger_test(cause, effect, lags=3).reject, linear <= 0.05]

    trials = {"true links": partial(trial, True), "reversed": partial(trial, False)}
    rates = averages(trials, arguments.runs, arguments.seed)
    print_table(["n = 600", "dgcm", "statsmodels"], ([name, *rate] for name, rate in rates.items()))


def monitor(arguments: Namespace) -> None:
    """Each stream without a link, and then its first 2,000 rows with a correlation of 0.2."""
    streams = {
        "AR(0.5) errors": partial(persistent, phi=0.5),
        "AR(0.95) errors": partial(persistent, phi=0.95),
        "random walks": walks,
        **STREAMS,
    }
    cases = [(name, False) for name in streams]
    independent = ["ten weak curves", *(name for name in streams if "codes" in name)]
    cases += [(name, True) for name in (*independent, "one shared spike")]

    def rows(name: str) -> int:
        return 7300 if name.startswith("daily") else 10_000

    def trial(name: str, independent: bool, rng: Generator) -> list[bool]:
        return [
            dgcm.Monitor(independent_rows=independent)
            .update(*streams[name](rng, n, rho=rho))
            .reject
            for n, rho in ((rows(name), 0.0), (2000, 0.2))
        ]

    trials = {case: partial(trial, *case) for case in cases}
    rates = averages(trials, arguments.runs // 5, arguments.seed)
    print_table(
        ["stream", "independent_rows", "rows", "false alarms", "link found"],
        ([name, mode, rows(name), *rate] for (name, mode), rate in rates.items()),
        2,
    )


def monitor_on_real_series(arguments: Namespace) -> None:
    """Each series against a disjoint stretch, a whole number of years later. Then with 0.3 of
    one's shock added to the other's. Rivers keep their dates."""
    if arguments.data is None:
        print("Pass the folder of real data as --data.")
        return
    prices = np.log(load(arguments, "world_indices_long").dropna().to_numpy())
    rivers = load(arguments, "danube_discharge")
    sources = {
        "index returns": (np.diff(prices, axis=0), 226, 2000, None),
        "log prices": (prices, 226, 2000, None),
        "river flow": (rivers.to_numpy(), 365.25, 3650, rivers.index.to_numpy()),
        "Arctic climate": (load(arguments, "arctic_teleconnections").to_numpy(), 12, 360, None),
    }

    def trial(name: str, rng: Generator) -> list[bool]:
        table, year, n, dates = sources[name]
        numbered = np.stack([table, np.indices(table.shape)[0]], axis=-1)
        (x, rows), (y, _) = (stretch.T for stretch in years_apart(numbered, year, n, rng))
        time = None if dates is None else dates[rows.astype(int)]
        link = 0.3 * shock_size(y) / shock_size(x) * x
        return [dgcm.Monitor().update(x, other, time=time).reject for other in (y, y + link)]

    trials = {name: partial(trial, name) for name in sources}
    rates = averages(trials, arguments.runs // 5, arguments.seed)
    print_table(
        ["series", "rows", "false alarms", "link found"],
        ([name, sources[name][2], *rate] for name, rate in rates.items()),
        2,
    )


if __name__ == "__main__":
    run_sections(__doc__, [scan, pairs, nonlinear, granger, monitor, monitor_on_real_series])
