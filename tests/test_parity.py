"""The crate and the Python package give the same answer."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import dgcm
from scenarios import SCENARIOS
from scenarios.panels import confounded, opposite, own_breaks

pytestmark = pytest.mark.skipif(not shutil.which("cargo"), reason="needs Rust")


def from_the_crate(columns, statistic, length=""):
    seed = np.random.default_rng(0).integers(2**63)
    command = "cargo run -q --locked --profile test --example from_stdin --"
    text = "\n".join(" ".join(map(repr, row)) for row in np.column_stack(columns).tolist())
    printed = subprocess.check_output(
        f"{command} {statistic} {seed} {length}".split(),
        input=text,
        text=True,
        cwd=Path(__file__).parents[1],
    )
    return list(map(float, printed.split()))


def figures(result):
    return [result.statistic, result.pvalue, *result.pairs[0].confidence_interval]


@pytest.mark.parametrize("statistic", ["cusum", "sum", "scan"])
def test_the_crate_agrees(rng, statistic):
    for name in ("design1_rho_0.3", "random_walks", "six_breaks", "interaction", "rare_events"):
        data = [part for part in SCENARIOS[name](rng, 400) if part is not None]
        result = dgcm.independence_test(*data, statistic=statistic)
        assert from_the_crate(data, statistic) == figures(result)


def test_it_agrees_on_panels(rng):
    for data in confounded(rng, 5, 80), opposite(rng, 30, 25, 0.4), own_breaks(rng, 100, 10):
        result = dgcm.independence_test("x", "y", "z", data=data, entity="unit", time="t")
        columns = [data.x, data.y, data.z]
        assert from_the_crate(columns, "cusum", data.t.nunique()) == figures(result)


def test_it_agrees_on_effects(rng):
    panel = confounded(rng, 12, 40)
    series = [
        [part for part in SCENARIOS[name](rng, 400) if part is not None]
        for name in ("random_walks", "interaction")
    ]
    for data, length in (series[0], ""), (series[1], ""), ([panel.x, panel.y, panel.z], 40):
        data, entity = [np.asarray(part) for part in data], np.arange(480) // 40 if length else None
        result = dgcm.stability_test(*data, entity=entity)
        later = dgcm.estimate_effect(*data, horizons=[2], entity=entity)
        expected = [*result.effect.confidence_interval, result.pvalue, *later.confidence_interval]
        assert from_the_crate(data, "effects", length) == pytest.approx(expected, rel=1e-6)
