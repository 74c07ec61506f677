"""Redraws the figures of the docs that need no real data."""

import contextlib
import re

import numpy as np
import pandas as pd
from matplotlib import pyplot
from matplotlib.axes import Axes

import dgcm
from common import FIGURES
from scenarios import SCENARIOS
from scenarios.network import drifting_network
from scenarios.standard import persistent


def episodes() -> None:
    def rho(u: np.ndarray) -> np.ndarray:
        return 0.6 * ((u > 0.15) & (u < 0.4)) - 0.6 * ((u > 0.65) & (u < 0.85))

    series = dict(zip("xyz", dgcm.simulate.correlated_errors(2000, rho, rng=0), strict=True))
    frame = pd.DataFrame(series, pd.date_range("2019", periods=2000))
    result = dgcm.independence_test("x", "y", "z", data=frame, statistic="scan")
    result.plot().savefig(FIGURES / "episodes.png", dpi=100)


def graph() -> None:
    data, _ = drifting_network(np.random.default_rng(0), 1000, 8)
    found = dgcm.discover(pd.DataFrame(data, columns=list("ABCDEFGH")), max_lag=3)
    found.plot().savefig(FIGURES / "graph.png", dpi=80)


def okun() -> None:
    """The tutorial saves it."""
    code = re.findall(
        r"```python\n(.*?)```", (FIGURES.parent / "tutorial.md").read_text(), re.DOTALL
    )
    with contextlib.chdir(FIGURES):
        exec("\n".join(code), {})


def new_axes() -> Axes:
    _, axes = pyplot.subplots(figsize=(7, 2.8), layout="constrained")
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def draw_pairs(result: dgcm.IndependenceResult, name: str) -> None:
    axes = new_axes()
    for row, pair in enumerate(reversed(result.pairs)):
        colour = "C3" if pair in result.significant_pairs else "0.5"
        axes.plot(pair.confidence_interval, [row, row], pair.correlation, row, "o", color=colour)
    axes.set_yticks(range(len(result.pairs)), [pair.label for pair in reversed(result.pairs)])
    axes.axvline(0, color="0.8", zorder=0)
    axes.set_xlabel("partial correlation; red is significant")
    pyplot.savefig(FIGURES / f"{name}.png", dpi=80)


def pairs() -> None:
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((2, 1000))
    draw_pairs(dgcm.independence_test(dgcm.lag(x, range(5)), y - 0.3 * np.roll(x, 2)), "pairs")
    data = SCENARIOS["through_square"](rng, 1000)
    draw_pairs(dgcm.independence_test(*data, features="nonlinear"), "nonlinear")


def monitor() -> None:
    axes, rng = new_axes(), np.random.default_rng(0)
    for rho in (0, 0.15):
        stream, chunks = dgcm.Monitor(), (np.split(c, 100) for c in persistent(rng, 3200, 0.5, rho))
        pvalues = [stream.update(*chunk).pvalue for chunk in zip(*chunks, strict=True)]
        axes.semilogy(32 * np.arange(1, 101), pvalues, label=f"correlation {rho}")
    axes.axhline(0.05, color="0.6", ls="--")
    axes.set(xlabel="rows seen", ylabel="anytime-valid p-value")
    axes.legend(frameon=False)
    pyplot.savefig(FIGURES / "monitor.png", dpi=80)


if __name__ == "__main__":
    episodes()
    graph()
    okun()
    pairs()
    monitor()
