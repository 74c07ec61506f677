"""The crate and the Python package give the same answer."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import dgcm
from scenarios import SCENARIOS


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs Rust")
@pytest.mark.parametrize("statistic", ["cusum", "sum", "scan"])
def test_the_crate_agrees(rng, statistic):
    seed = np.random.default_rng(0).integers(2**63)
    command = f"cargo run -q --locked --profile test --example from_stdin -- {statistic} {seed}"
    for name in ("design1_rho_0.3", "random_walks", "six_breaks", "interaction", "rare_events"):
        data = SCENARIOS[name](rng, 400)
        rows = np.column_stack([part for part in data if part is not None]).tolist()
        text = "\n".join(" ".join(map(repr, row)) for row in rows)
        printed = subprocess.check_output(
            command.split(), input=text, text=True, cwd=Path(__file__).parents[1]
        )
        result = dgcm.independence_test(*data, statistic=statistic)
        expected = [result.statistic, result.pvalue, *result.pairs[0].confidence_interval]
        assert list(map(float, printed.split())) == expected
