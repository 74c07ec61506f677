"""Time and memory: ratios to peers in the same run, then every entry point."""

import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numba
import numpy as np
import pandas as pd
import polars as pl
from causallearn.search.ConstraintBased.PC import pc
from sklearn.linear_model import Ridge

import dgcm
import peers
from common import best_times, print_table, run_sections
from dgcm.adapters.causallearn import register
from dgcm.adapters.tigramite import DGCM
from scenarios.network import drifting_network
from scenarios.processes import Data
from scenarios.standard import shared_mean

DRAWS = 4999


def drifting(n: int, covariates: int, seed: int = 0) -> Data:
    scenario = shared_mean(
        lambda z, u: np.tanh(z.reshape(n, -1)[:, 0]) * (1 + u), max(covariates, 1)
    )
    x, y, z = scenario(np.random.default_rng(seed), n)
    return x, y, z if covariates else None


def kernel(arguments: Namespace) -> None:
    rng, compiled, rows = (
        np.random.default_rng(arguments.seed),
        numba.njit(peers.loop_bootstrap),
        [],
    )
    for n, width in (200, 1), (1000, 1), (20_000, 1), (2000, 4), (2000, 10):
        x, y = rng.standard_normal((2, n, width))
        factors = dgcm.covariance_factors(x, y, 10)
        ours = partial(dgcm.residual_test, x, y, window=10, standardize=False)
        calls = [
            partial(ours, n_jobs=1),
            partial(ours, n_jobs=2),
            partial(peers.numpy_bootstrap, factors, DRAWS),
        ]
        calls += [partial(compiled, factors[:, 0], DRAWS, rng)] * (width == 1)
        one, two, numpy_time, *loop = best_times(*calls)
        rows.append(
            [n, width**2, 1e3 * one, numpy_time / one, loop[0] / one if loop else "", one / two]
        )
    print_table(
        ["n", "d", "ms, one thread", "times NumPy", "times Numba", "gain from a second thread"],
        rows,
        1,
    )


def whole(arguments: Namespace) -> None:
    rows = []
    for n, covariates in (1000, 1), (1000, 5), (10_000, 1), (100_000, 1):
        samples = [drifting(n, covariates, arguments.seed + i) for i in range(4)]
        calls = (
            partial(test, *data)
            for data in samples
            for test in (dgcm.independence_test, peers.rcit)
        )
        ours, theirs = np.reshape(best_times(*calls), (-1, 2)).mean(axis=0)
        rows.append([n, covariates, 1e3 * ours, 1e3 * theirs, theirs / ours])
    print_table(["n", "covariates", "dgcm, ms", "RCIT, ms", "ratio"], rows, digits=1)


def in_fresh_process(setup: str, call: str) -> tuple[float, float]:
    """The seconds that `call` takes, and the process's peak memory in MB (on Linux)."""
    script = f"""
import time, numpy as np
rng = np.random.default_rng(0)
{setup}
start = time.perf_counter()
{call}
seconds = time.perf_counter() - start
print(seconds, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    seconds, kilobytes = subprocess.check_output([sys.executable, "-c", script]).split()
    return float(seconds), int(kilobytes) / 1024


def scaling(arguments: Namespace) -> None:
    single = "import dgcm; z = rng.standard_normal(({}, 3)); n = len(z)\n"
    single += "x, y = np.tanh(z[:, 0]) * np.linspace(1, 2, n) + rng.standard_normal((2, n))"
    table = "import dgcm; data = rng.standard_normal((1000, {}))"
    network = "import sys, dgcm; sys.path.insert(0, 'benches'); from scenarios.network import *\n"
    jobs = {
        "import dgcm, after NumPy": ("", "import dgcm"),
        **{
            f"test, n = {n:,}, 3 covariates": (single.format(n), "dgcm.independence_test(x, y, z)")
            for n in (10**5, 10**6, 10**7)
        },
        **{
            f"table, {k * (k - 1) ** 2 // 2:,} tests, n = 1,000": (
                table.format(k),
                "dgcm.independence_table(data)",
            )
            for k in (13, 28)
        },
        "discover, 30 series, n = 5,000, 5 lags": (
            network + "data, _ = drifting_network(rng, 5000, 30, 5)",
            "dgcm.discover(data, max_lag=5)",
        ),
    }
    measured = ((name, *in_fresh_process(*job)) for name, job in jobs.items())
    print_table(
        ["job", "seconds", "peak MB"], ([name, s, f"{mb:.0f}"] for name, s, mb in measured), 2
    )


def entry_points(n: int) -> Iterator[tuple[str, Callable[[], Any]]]:
    x, y, z = drifting(n, 2, seed=n)
    test = partial(dgcm.independence_test, x, y, z)
    yield "default, 2 covariates", test
    for covariates in (0, 25):
        yield f"{covariates} covariates", partial(dgcm.independence_test, *drifting(n, covariates))
    for name, value in (
        ("statistic", "sum"),
        ("statistic", "scan"),
        ("features", "nonlinear"),
        ("window", "published"),
    ):
        yield f"{name}={value!r}", partial(test, **{name: value})
    for regressor in (Ridge(), dgcm.PublishedSieve()):
        yield f"regressor={regressor}", partial(test, regressor=regressor)
    frame = pd.DataFrame(
        {
            "date": pd.date_range("2000", periods=n, freq="h"),
            "x": x,
            "y": y,
            "a": z[:, 0],
            "b": z[:, 1],
        }
    )
    for name, data in ("pandas", frame), ("polars", pl.from_pandas(frame)):
        yield (
            f"{name} frame with dates",
            partial(dgcm.independence_test, "x", "y", ["a", "b"], data=data),
        )
    wide = np.random.default_rng(n).standard_normal((2, n, 50))
    for norm in (np.inf, 2, 3.5):
        yield f"d = 25, norm={norm}", partial(dgcm.independence_test, *wide[:, :, :5], norm=norm)
    yield "d = 2,500", partial(dgcm.independence_test, *wide)
    yield "residual_test", partial(dgcm.residual_test, x, y)
    yield "granger_test, 3 lags", partial(dgcm.granger_test, x, y, lags=3)
    yield "table of 18 tests", partial(dgcm.independence_table, frame)
    singles = [(row.x, row.y, row.z or None) for row in dgcm.independence_table(frame)]
    yield "the same as 18 calls", lambda: [dgcm.independence_test(*h, data=frame) for h in singles]
    network = drifting_network(np.random.default_rng(n), n, 5, 2)[0]
    yield "discover, 5 series, 2 lags", partial(dgcm.discover, network, max_lag=2)
    yield "PCMCI+ adapter, the same", partial(peers.pcmci_graph, network, 2, DGCM())
    yield "PC adapter, 5 series", partial(pc, network, indep_test=register(), show_progress=False)
    yield "selector, 10 columns", partial(dgcm.ConditionalSelector().fit, wide[0, :, :10], y)
    yield "monitor, all rows", lambda: dgcm.Monitor().update(x, y, z)


def interfaces(arguments: Namespace) -> None:
    sizes = 200, 2000, 20_000
    times = [
        {name: 1e3 * best_times(call, rounds=1 + (n < 10_000))[0] for name, call in entry_points(n)}
        for n in sizes
    ]
    rows = (
        [name, *(f"{column[name]:,.{int(column[name] < 20)}f}" for column in times)]
        for name in times[0]
    )
    print_table(["ms", *(f"n = {n:,}" for n in sizes)], rows)


if __name__ == "__main__":
    run_sections(__doc__, [kernel, whole, scaling, interfaces])
