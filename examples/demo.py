"""The test on a simulated drifting system and on real data. Nothing is downloaded."""

import numpy as np
import pandas as pd
from statsmodels.datasets import macrodata

import dgcm


def simulated() -> None:
    print("A drifting system in which X and Y share only Z:")
    print(dgcm.independence_test(*dgcm.simulate.correlated_errors(1000, rho=0.0, rng=1)))
    print("\nThe same system, with shocks that correlate at 0.3:")
    print(dgcm.independence_test(*dgcm.simulate.correlated_errors(1000, rho=0.3, rng=1)))


def real() -> None:
    """Quarterly US data, 1959 to 2009, from FRED and the BLS (public domain)."""
    levels = macrodata.load_pandas().data[["realgdp", "realcons", "realinv"]]
    levels.index = pd.period_range("1959Q1", periods=len(levels), freq="Q")
    print("\nDoes US consumption growth predict investment growth, beyond GDP's past?")
    print(dgcm.granger_test("realcons", "realinv", "realgdp", data=np.log(levels).diff()))


if __name__ == "__main__":
    simulated()
    real()
