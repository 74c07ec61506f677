"""Turns what each earlier version of the format stored into the plain data of the next.

Version 1 named private modules and held their objects as they were. Stand-ins for those modules
give the real class for each public one, and an inert record for each private one. The formats are
frozen, so this file uses nothing from the rest of the package.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np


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


def from_version_2(kind: str, data: dict[str, Any]) -> dict[str, Any]:
    if kind == "Monitor" and data["state"]:
        return data | {"state": _monitor_state(data["state"], data["independent_rows"])}
    return data


def from_version_3(kind: str, data: dict[str, Any]) -> dict[str, Any]:
    """A monitor had one view for the rows before and after a step. It now stands for each."""
    if kind != "Monitor" or not data["state"]:
        return data
    evidence = data["state"]["evidence"]
    if np.ndim(evidence.get("sums")):
        evidence = evidence | {"sums": evidence["sums"][:, [0, 1, 2, 2, 3]]}
    return data | {"state": data["state"] | {"evidence": evidence}}


def _monitor_state(old: dict[str, Any], independent_rows: bool) -> dict[str, Any]:
    """It had counted every full batch of 32 rows, and held its recent rows last, without dates."""
    looked = old["n_obs"] // 32 * 32

    def rows(values: Any) -> dict[str, Any]:
        return {"values": values, "dates": np.full((len(values), 2), "NaT", "datetime64[us]")}

    evidence = old["evidence"]
    return {
        "layout": old["layout"],
        "recent": rows(np.roll(old["recent"], min(looked, len(old["recent"])), axis=0)),
        "pending": rows(old["pending"]),
        "evidence": _row_sums(**evidence) if independent_rows else _block_sums(evidence, looked),
        "n_obs": old["n_obs"],
        "looked": looked,
        "counted": looked,
        "long_run": None,
        "tallies": {},
    }


def _row_sums(pvalue: float, count: int, total: Any, squares: Any) -> dict[str, Any]:
    """In units of the products' own size, as later products will be."""
    unit = np.sqrt(np.where(squares > 0, squares / max(count, 1), 1))
    return {"pvalue": pvalue, "count": count, "total": total / unit, "squares": squares / unit**2}


def _block_sums(old: dict[str, Any], rows: int) -> dict[str, Any]:
    """The one view of the errors stands for both of the first pair. Its open block is closed."""
    total, squares = old["total"] + old["open_sum"], old["squares"] + old["open_sum"] ** 2
    sums = np.zeros((4, 4, *np.atleast_2d(total).shape))
    sums[0, :2], sums[1, :2], sums[2, :2] = total, squares, old["independent_squares"]
    return {"pvalue": old["pvalue"], "count": rows, "sums": sums}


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
