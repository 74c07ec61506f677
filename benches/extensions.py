"""Level and power of the scan, intervals, nonlinear features, Granger tests and the monitor."""

from argparse import Namespace
from functools import partial

import numpy as np
from numpy.random import Generator
from statsmodels.tsa.api import VAR

import dgcm
from common import averages, print_table, run_sections
from rates import SIZES, rejections
from scenarios import GROUPS, SCENARIOS
from scenarios.network import drifting_network
from scenarios.processes import Data, ar, clock
from scenarios.standard import persistent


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


def independent_rows(rng: Generator, n: int) -> Data:
    z, e, f = rng.standard_normal((3, n))
    return np.tanh(z) + e, np.sin(z) + f, z


def monitor(arguments: Namespace) -> None:
    scenarios = {
        "AR(0.5) errors, null": (partial(persistent, phi=0.5), 10_000, False),
        "AR(0.5) errors, rho = 0.25": (partial(persistent, phi=0.5, rho=0.25), 2000, False),
        **{
            name: (SCENARIOS[name], 3000, False)
            for name in ("ar_0.95_errors", "trends", "seasonal", "six_breaks")
        },
        "independent rows, null": (independent_rows, 3000, True),
    }

    def trial(name: str, rng: Generator) -> bool:
        scenario, n, independent = scenarios[name]
        return dgcm.Monitor(independent_rows=independent).update(*scenario(rng, n)).reject

    rates = averages(
        {name: partial(trial, name) for name in scenarios}, arguments.runs // 5, arguments.seed
    )
    print_table(
        ["stream", "rows", "alarms"],
        ([name, scenarios[name][1], rate] for name, rate in rates.items()),
        2,
    )


if __name__ == "__main__":
    run_sections(__doc__, [scan, pairs, nonlinear, granger, monitor])
