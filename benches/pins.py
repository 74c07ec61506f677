"""The answers on every scenario and entry point, to show that a refactoring changed none.

python benches/pins.py record FILE    # before the change
python benches/pins.py compare FILE   # after it, on the same machine; exits 1 on a difference
"""

import argparse
import json
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from causallearn.utils.cit import CIT
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge

import dgcm
from dgcm.adapters.causallearn import register
from dgcm.adapters.tigramite import DGCM
from scenarios import SCENARIOS
from scenarios.network import drifting_network

Pins = Iterator[tuple[str, list[float]]]

VARIANTS = {
    "sum": {"statistic": "sum"},
    "scan": {"statistic": "scan"},
    "norm 2": {"norm": 2},
    "published window": {"window": "published"},
    "fixed window": {"window": 5},
    "unstandardised": {"standardize": False},
}
REGRESSIONS = {
    "nonlinear": {"features": "nonlinear"},
    "hints": {"regressor": dgcm.Sieve(periods=[7], breaks=["2021-06-01"])},
    "ridge": {"regressor": Ridge()},
    "forest and sieve": {"regressor": (RandomForestRegressor(5), None), "standardize": False},
    "published sieve": {"regressor": dgcm.PublishedSieve(), "standardize": False},
}


def numbers(result: dgcm.IndependenceResult) -> list[float]:
    pairs = [(p.statistic, p.pvalue, p.correlation, *p.confidence_interval) for p in result.pairs]
    whole = result.statistic, result.pvalue, result.critical_value, result.window, result.n_obs
    words = zlib.crc32(repr(result.findings).encode())
    return [*whole, words, *np.ravel(pairs), *(episode.pvalue for episode in result.episodes)]


def scenarios() -> Pins:
    for name, scenario in SCENARIOS.items():
        for n in (250, 1000):
            data = scenario(np.random.default_rng([n, zlib.crc32(name.encode())]), n)
            for statistic in ("cusum", "scan"):
                result = dgcm.independence_test(*data, statistic=statistic)
                yield f"{name}, n = {n}, {statistic}", numbers(result)


def entry_points() -> Pins:
    values = drifting_network(np.random.default_rng(0), 600, 5, 2)[0]
    dated = pd.DataFrame(values, pd.date_range("2021", periods=600), list("abcde"))
    gappy = dated.drop(dated.index[250:300]).mask(lambda frame: frame.abs() < 0.02)
    for form, data in ("dated", dated), ("gappy", gappy):
        for name, options in (VARIANTS | REGRESSIONS).items():
            result = dgcm.independence_test(["a", "b"], "c", ["d", "e"], data=data, **options)
            yield f"{form} test, {name}", numbers(result)
        for name, options in VARIANTS.items():
            result = dgcm.residual_test(["a", "b"], "c", data=data, **options)
            yield f"{form} residuals, {name}", numbers(result)
        yield f"{form} granger", numbers(dgcm.granger_test("a", "b", "c", lags=3, data=data))
        yield f"{form} table", [row.adjusted_pvalue for row in dgcm.independence_table(data)]
        links = dgcm.discover(data, max_lag=2).links
        yield f"{form} graph", [n for k in links for n in (k.lag, k.strength, k.adjusted_pvalue)]
        selector = dgcm.ConditionalSelector().fit(data.iloc[:, 1:], data.a.fillna(0))
        yield f"{form} selector", list(selector.pvalues_)

    x, y, z = values.T[:3]
    features = np.column_stack([z, np.arange(600)])
    yield "sieve", list(dgcm.Sieve().fit(features[:550], y[:550]).predict(features[::20]))
    yield "factors", list(dgcm.covariance_factors(x, y, 7)[::50, 0])
    for rows in (False, True):
        monitor = dgcm.Monitor(independent_rows=rows).update(x, x + y, z)
        yield f"monitor, independent_rows={rows}", [monitor.pvalue]
    yield "tigramite", list(DGCM().run_test_raw(*values.T[:3, :, None])[:2])
    yield "causal-learn", [CIT(values, register())(0, 1, [2, 3])]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["record", "compare"])
    parser.add_argument("file", type=Path)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", dgcm.NoNoiseWarning)
    pins = {name: list(map(float, pin)) for name, pin in (*scenarios(), *entry_points())}
    if arguments.action == "record":
        arguments.file.write_text(json.dumps(pins))
    else:
        recorded = json.loads(arguments.file.read_text())
        changed = [name for name in recorded if pins.get(name) != recorded[name]]
        print(f"{len(changed)} of {len(recorded)} answers changed", *changed, sep="\n")
        raise SystemExit(bool(changed))
