"""Level and power of the single test, at 5% unless a table says otherwise."""

from argparse import Namespace
from functools import partial
from typing import Any

import numpy as np
from matplotlib import pyplot
from numpy.random import Generator
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import dgcm
import peers
from common import FIGURES, averages, print_table, run_sections
from scenarios import GROUPS, SCENARIOS
from scenarios.granger import GRANGER_LINKS, GRANGER_NULLS
from scenarios.processes import Data, Floats, ar, clock, wave

SIZES = 250, 1000


def default(x: Floats, y: Floats, z: Floats | None, rng: Any = 0, **options: Any) -> float:
    return dgcm.independence_test(x, y, z, n_resamples=999, rng=rng, **options).pvalue


def rejections(scenario: Any, n: int, options: dict[str, Any], rng: Generator) -> list[bool]:
    """Whether one sample is rejected at 5%, and at 1%."""
    pvalue = default(*SCENARIOS.get(scenario, scenario)(rng, n), rng=rng, **options)
    return [pvalue <= 0.05, pvalue <= 0.01]


def levels(arguments: Namespace) -> None:
    for group in ("nulls", "hard", "fresh", "persistent", "confounded", "straining"):
        names = GROUPS[group]
        trials = {(name, n): partial(rejections, name, n, {}) for name in names for n in SIZES}
        rates = averages(trials, arguments.runs, arguments.seed)
        table = np.array([[rates[name, n][i] for i in (0, 1) for n in SIZES] for name in names])
        rows = [
            *zip(names, *table.T, strict=True),
            ("mean", *table.mean(0)),
            ("worst", *table.max(0)),
        ]
        print_table([group, "n = 250", "n = 1000", "250, at 1%", "1000, at 1%"], rows)


def calendars(arguments: Namespace) -> None:
    trials = {name: partial(rejections, name, 0, {}) for name in GROUPS["calendars"]}
    rates = averages(trials, arguments.runs, arguments.seed)
    print_table(["calendar", "at 5%", "at 1%"], ([name, *rate] for name, rate in rates.items()))


def power(arguments: Namespace) -> None:
    variants = {"default": {}, "scan": {"statistic": "scan"}}
    names = [*GROUPS["alternatives"], *GROUPS["persistent alternatives"]]
    cells = [(variant, n) for variant in variants for n in SIZES]
    trials = {
        (name, v, n): partial(rejections, name, n, variants[v]) for name in names for v, n in cells
    }
    rates = averages(trials, arguments.runs, arguments.seed)
    rows = ([name, *(rates[name, v, n][0] for v, n in cells)] for name in names)
    print_table(["alternative", *(f"{v}, n = {n}" for v, n in cells)], rows, digits=2)


def granger(arguments: Namespace) -> None:
    def trial(case: Any, rng: Generator) -> list[bool]:
        cause, effect, lags = case(rng, 250)
        named, auto = (dgcm.granger_test(cause, effect, lags=k, rng=rng) for k in (lags, "auto"))
        return [named.reject, auto.reject, peers.granger_f_test(cause, effect, lags) <= 0.05]

    trials = {name: partial(trial, case) for name, case in (GRANGER_NULLS | GRANGER_LINKS).items()}
    rates = averages(trials, arguments.runs, arguments.seed)
    print_table(["n = 250", "dgcm", "auto lags", "F test"], ([k, *v] for k, v in rates.items()))


def comparison(arguments: Namespace) -> None:
    methods = {
        "dgcm": default,
        "published tuning": peers.published_tuning,
        "plain GCM": peers.plain_gcm,
        "partial correlation": peers.partial_correlation,
        "RCIT with time": peers.rcit,
    }
    nulls = (
        "design1",
        "other_units",
        "ar_0.8_errors",
        "random_walks",
        "trends",
        "level_shift",
        "seasonal",
        "lagged",
    )
    alternatives = "design1_rho_0.3", "design2_beta_0.3", "weak_white", "weak_variance_burst"

    def trial(name: str, rng: Generator) -> list[bool]:
        data = SCENARIOS[name](rng, 250)
        return [method(*data) <= 0.05 for method in methods.values()]

    trials = {name: partial(trial, name) for name in nulls + alternatives}
    rates = averages(trials, arguments.runs // 4, arguments.seed)
    print_table(["n = 250", *methods], ([name, *rate] for name, rate in rates.items()), digits=2)

    figure, panels = pyplot.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
    titles = "False rejections (should be 0.05)", "Power (meaningful only where the level holds)"
    for axes, names, title in zip(panels, (nulls, alternatives), titles, strict=True):
        for index, (method, marker) in enumerate(zip(methods, "os^vD", strict=True)):
            heights = np.arange(len(names)) + 0.13 * (index - 2)
            colour = "C3" if index == 0 else f"C{(0, 2, 7, 9)[index - 1]}"
            axes.plot(
                [rates[name][index] for name in names], heights, marker, color=colour, label=method
            )
        axes.set_yticks(range(len(names)), names)
        axes.set(title=title, xlim=(-0.02, 1.02), xlabel="rejection rate at n = 250")
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].axvline(0.05, color="0.6", lw=1, zorder=0)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False
    )
    figure.savefig(FIGURES / "comparison.png", dpi=100)


def vectors(arguments: Namespace) -> None:
    def scenario(width: int, rng: Generator, n: int) -> Data:
        z = ar(rng, n, 0.5)
        mean = (np.tanh(z) * (1 + clock(n)) + wave(n, 12))[:, None]
        x, y = (
            np.column_stack([ar(rng, n, phi) for phi in np.linspace(0, 0.7, width)]) for _ in "xy"
        )
        return mean + x, mean + y, z

    cells = [(n, norm) for n in SIZES for norm in (np.inf, 2)]
    trials = {
        (width, n, norm): partial(rejections, partial(scenario, width), n, {"norm": norm})
        for width in (2, 10)
        for n, norm in cells
    }
    rates = averages(trials, arguments.runs // 2, arguments.seed)
    rows = ([width**2, *(rates[width, n, norm][0] for n, norm in cells)] for width in (2, 10))
    print_table(["d", *(f"n = {n}, norm {norm}" for n, norm in cells)], rows)


def learners(arguments: Namespace) -> None:
    network = MLPRegressor(hidden_layer_sizes=16, solver="lbfgs", alpha=1.0, max_iter=60, tol=1e-3)
    regressors = {
        "linear": LinearRegression(),
        "kernel ridge": make_pipeline(StandardScaler(), KernelRidge(kernel="rbf")),
        "gradient boosting": HistGradientBoostingRegressor(
            max_iter=25, max_depth=3, learning_rate=0.2
        ),
        "neural network": make_pipeline(StandardScaler(), network),
    }
    cells = [
        (name, standardize)
        for standardize in (True, False)
        for name in ("design1", "design1_rho_0.3")
    ]
    trials = {
        (learner, name, standardize): partial(
            rejections, name, 400, {"regressor": regressor, "standardize": standardize}
        )
        for learner, regressor in regressors.items()
        for name, standardize in cells
    }
    rates = averages(trials, arguments.runs // 10, arguments.seed)
    rows = ([learner, *(rates[learner, *cell][0] for cell in cells)] for learner in regressors)
    print_table(
        ["n = 400", "level", "power", "level, unstandardised", "power, unstandardised"],
        rows,
        digits=2,
    )


if __name__ == "__main__":
    run_sections(__doc__, [levels, calendars, power, granger, comparison, vectors, learners])
