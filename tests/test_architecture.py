"""The rules of the Python package's layout, read from its source."""

import ast
import graphlib
import re
from pathlib import Path

import dgcm
from dgcm import _migration

ROOT = Path(dgcm.__file__).parent
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(
        ".__init__"
    ): path.read_text("utf-8")
    for path in ROOT.rglob("*.py")
}
# Each imports only from itself and those before it.
LAYERS = [
    *("_core", "_aliases", "_errors", "_checks", "_threads", "_migration", "_storage"),
    *("_data", "_regression", "_plots", "_results", "_testing", "_methods"),
    *("adapters", "simulate", "__init__"),
]


def imported(source):
    """Every module named in an import, even inside a function or under TYPE_CHECKING."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                yield whole if whole.removeprefix("dgcm.") in {*SOURCES, "_core"} else node.module


IMPORTS = {
    module: {
        name.removeprefix("dgcm").lstrip(".") or "__init__"
        for name in imported(source)
        if name.split(".")[0] == "dgcm"
    }
    for module, source in SOURCES.items()
}


def layer(module):
    return module.split(".")[0]


def using(pattern):
    return {module for module, source in SOURCES.items() if re.search(pattern, source)}


def test_no_import_cycle():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) == {*SOURCES, "_core"}


def test_layers_import_only_from_those_before_them():
    edges = [(module, name) for module, names in IMPORTS.items() for name in names]
    assert ("_results.graph", "_plots.graph") in edges
    assert not [(a, b) for a, b in edges if LAYERS.index(layer(a)) < LAYERS.index(layer(b))]


def test_plots_take_plain_data():
    layers = {layer(name) for m in IMPORTS if layer(m) == "_plots" for name in IMPORTS[m]}
    assert layers == {"_plots", "_aliases"}


def test_each_library_and_core_object_has_one_door():
    frames = r"import (pandas|narwhals)|\"(pandas|pyarrow|NAType)\"|\.i?loc\b|\w\.index\b(?!\()"
    assert using(frames) == {"_data.fields", "_data.frames", "_data.exports"}
    assert using(r"\bRegression\(") == {"_regression.regressions"}
    assert using(r"\bMoments\(") == {"_testing.tester"}
    assert using(r"\bParallel\(|PoolExecutor") == {"_testing.parallel"}
    assert using("threadpoolctl") == {"_threads"}


def test_no_stand_in_for_an_old_module_hides_a_real_one():
    assert not set(_migration._OLD_MODULES) & set(SOURCES)
