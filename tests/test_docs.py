"""Every Python sample in the README, the docs and the docstrings runs."""

import doctest
import importlib
import pkgutil
import re
import runpy
from pathlib import Path

import pytest
from matplotlib import pyplot

import dgcm

ROOT = Path(__file__).parents[1]
SAMPLE = re.compile(r"```python\n(.*?)```", re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if SAMPLE.search(page.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_samples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(SAMPLE.findall(page.read_text("utf-8"))), page.name, "exec"), {})
    pyplot.close("all")


def test_docstring_examples_hold():
    names = [module.name for module in pkgutil.walk_packages(dgcm.__path__, "dgcm.")]
    outcomes = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(outcome.attempted for outcome in outcomes) > 10
    assert not any(outcome.failed for outcome in outcomes)


def test_the_demo_runs(capsys):
    runpy.run_path(str(ROOT / "examples" / "demo.py"), run_name="__main__")
    assert capsys.readouterr().out.count("Decision") >= 3
