"""Opens pickles of version 1, which named private modules and held their objects as they were.

Stand-ins for those modules give the real class for each public one, and an inert record for each
private one. `from_version_1` turns the records into the plain data of version 2. Both formats are
frozen, so this file uses nothing from the rest of the package.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


class _Record:
    """Stands in for a private dataclass."""


class _Tuple(tuple[Any, ...]):
    """Stands in for a private named tuple."""

    def __new__(cls, *items: Any) -> Any:
        return items


# A string is the kind of a public class.
_OLD_MODULES: dict[str, dict[str, str | type]] = {
    "_batch": {"Hypothesis": _Tuple, "Runner": _Tuple},
    "_discovery": {},
    "_discovery.graph": {"Graph": "Graph", "Link": "Link"},
    "_granger": {"GrangerResult": "GrangerResult"},
    "_input": {},
    "_input.clock": {"Clock": _Record},
    "_input.columns": {"Column": _Record},
    "_input.panel": {"Panel": _Record, "Variable": _Tuple},
    "_input.shifts": {"Shifted": "lag"},
    "_input.stamps": {"Stamps": _Record},
    "_monitor": {},
    "_monitor.chunks": {"Layout": _Record},
    "_monitor.evidence": {"BlockEvidence": _Record, "RowEvidence": _Record, "_Errors": _Record},
    "_monitor.stream": {"Monitor": "Monitor", "_State": _Record},
    "_regression.published": {"PublishedSieve": "PublishedSieve"},
    "_regression.sieve": {"Sieve": "Sieve"},
    "_result": {"Episode": "Episode", "IndependenceResult": "IndependenceResult", "Pair": "Pair"},
    "_selector": {"ConditionalSelector": "ConditionalSelector"},
    "_settings": {"Settings": _Record},
    "_table": {"ResultTable": "ResultTable", "Row": "Row"},
    "_types": {
        "NoNoiseError": "UntestableError",
        "NoNoiseWarning": "NoNoiseWarning",
        "UntestableError": "UntestableError",
    },
}

# A row was stored as a list of its values.
_ROW = (
    *("x", "y", "z", "statistic", "pvalue", "adjusted_pvalue"),
    *("reject", "correlation", "kind", "n_obs", "error"),
)


def register_old_modules(class_of: Callable[[str], type]) -> None:
    def find(path: str, name: str) -> type:
        if (found := _OLD_MODULES[path].get(name)) is None:
            raise AttributeError(f"module 'dgcm.{path}' has no attribute {name!r}")
        return class_of(found) if isinstance(found, str) else found

    for path in _OLD_MODULES:
        module = sys.modules[f"dgcm.{path}"] = ModuleType(f"dgcm.{path}")
        vars(module)["__getattr__"] = functools.partial(find, path)


def from_version_1(kind: str, state: Any) -> dict[str, Any]:
    match kind:
        case "Row":
            return dict(zip(_ROW, state, strict=True))
        case "ResultTable":
            return _table(**state)
        case "Monitor":
            return _without_underscores(state, "state")
        case "adapters.tigramite.DGCM":
            return _without_underscores(state, "settings", "n_jobs", "rows", "pvalue")
        case "adapters.causallearn.register":
            return dict(zip(("method", "data", "options", "pvalues"), state, strict=True))
    return dict(state)


def _table(_runner: Any, _hypotheses: Any, **public: Any) -> dict[str, Any]:
    panel, settings, n_jobs, _ = _runner
    rerun = {"dataset": panel, "settings": settings, "n_jobs": n_jobs, "hypotheses": _hypotheses}
    return public | {"rerun": _plain(rerun)}


def _without_underscores(state: dict[str, Any], *names: str) -> dict[str, Any]:
    rest = dict(state)
    return {name: _plain(rest.pop(f"_{name}")) for name in names} | rest


def _plain(value: Any) -> Any:
    """Each record as a dict of its fields, however deep it lies."""
    if isinstance(value, _Record):
        value = vars(value)
    if type(value) is dict:
        return {key: _plain(item) for key, item in value.items()}
    if type(value) in (list, tuple, _Tuple):
        return (list if type(value) is list else tuple)(map(_plain, value))
    return value
