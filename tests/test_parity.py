"""The crate and the Python package give the same answer."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import dgcm
from dgcm._data.reader import Reader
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


def in_pythons_order(panel):
    """Python stacks the units by their values, and the crate by their numbers."""
    reader = Reader(panel, "t", "unit")
    hypothesis = reader.hypothesis("x", "y", "z")
    sample = reader.dataset().sample(hypothesis)
    return [series.values for series in (*sample.x, *sample.y, *sample.z)]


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
        columns = in_pythons_order(data)
        assert from_the_crate(columns, "cusum", data.t.nunique()) == figures(result)


def effects(data, **where):
    result = dgcm.stability_test(*data, **where)
    later = dgcm.estimate_effect(*data, horizons=[2], **where)
    return [*result.effect.confidence_interval, result.pvalue, *later.confidence_interval]


def test_it_agrees_on_effects(rng):
    for name in "random_walks", "interaction":
        data = [part for part in SCENARIOS[name](rng, 400) if part is not None]
        assert from_the_crate(data, "effects") == effects(data)
    data = in_pythons_order(confounded(rng, 12, 40))
    found, expected = (
        from_the_crate(data, "effects", 40),
        effects(data, entity=np.arange(480) // 40),
    )
    assert found[:3] == expected[:3]
    # With their lags, the units come in another order, which moves the windows a little.
    assert found[3:] == pytest.approx(expected[3:], abs=0.02)
