"""Redraws the figures of the docs that need no real data."""

import numpy as np
import pandas as pd

import dgcm
from common import FIGURES
from scenarios.network import drifting_network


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


if __name__ == "__main__":
    episodes()
    graph()
