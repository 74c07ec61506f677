"""One column of numbers or categories, and the ways in which raw values fail to be one."""

from __future__ import annotations

import decimal
import numbers
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dgcm import _core
from dgcm._aliases import Array, Floats, Ints

_NUMBER_AS_TEXT = re.compile(r"[-−+(<>$€£¥\s]*[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?[-%KkMB$€£)\s]*")
_UNIT = re.compile(r"( [^\W\d]{1,4}(/\w{1,3})?| ?°[CF]?)$")
_PLACEHOLDERS = {"", ".", "..", "...", "-", "--", "–", "?", "na", "n/a", "#n/a", "nan", "null"}
_MISSING_CODES = {
    *(-9.99, -99.0, -99.9, -99.99, -999.0, -999.9, -999.99, -9999.0, -9999.9, -99999.0),
    *(999.9, 9999.0, 9999.9, 99999.0, 1e20, 9.96921e36, -9.96921e36),
    *(-(2**15), 2**15 - 1, 2**16 - 1, -(2**31), 2**31 - 1, 2**32 - 1),
}


@dataclass(frozen=True, eq=False)
class Column:
    """`values` are NaN where missing, and codes into `levels` for categories.

    A `problem` bars any use. `wild` tells of a value that bars a test of the column as a whole.
    """

    key: Hashable
    name: str
    values: Floats
    levels: tuple[str, ...] | None = None
    problem: str | None = None
    wild: str | None = None
    lag: int = 0


def read_column(key: Hashable, name: str, raw: Array, categorical: bool = False) -> Column:
    """Reads a 1-D array, in which None and NaN are missing.

    A column that cannot be used carries its problem, which is raised if a test needs it.
    """
    if raw.dtype.kind in "OUST" or categorical:
        items = with_none_for_missing(raw)
        number_like = numbers.Real | decimal.Decimal | np.bool_ | None
        if categorical or not all(issubclass(kind, number_like) for kind in set(map(type, items))):
            return _categories(key, name, items, categorical)
        raw = np.array(items, dtype=np.float64)
    if raw.dtype.kind not in "biuf":
        return unusable(key, name, len(raw), f"holds {raw.dtype} values; pass real numbers")
    values = np.require(raw, np.float64, ["A", "E"])
    return Column(key, name, values, problem=_numeric_problem(name, values))


def with_none_for_missing(raw: Array) -> list[Any]:
    return [None if item != item else item for item in raw.tolist()]


def unusable(key: Hashable, name: str, rows: int, problem: str) -> Column:
    return Column(key, name, np.full(rows, np.nan), problem=f"{name!r} {problem}")


def placed(column: Column, rows: Ints | None) -> Column:
    """In time order, with its wild value noted. `rows` holds the row of each time, -1 for none."""
    measured = not (column.problem or column.levels)
    wild = _wild_value(column.name, column.values, rows) if measured else None
    values = column.values if rows is None else np.append(column.values, np.nan)[rows]
    return replace(column, values=values, wild=wild)


def _wild_value(name: str, values: Floats, order: Ints | None) -> str | None:
    rows = np.arange(len(values)) if order is None else order[order >= 0]
    rows = rows[~np.isnan(values[rows])]
    if (found := _core.wild_row(values[rows])) is None:
        return None
    return (
        f"{name!r} holds {values[rows[found]]:.10g} at row {rows[found]}, far from its other "
        "values; replace it with NaN if it is a code for missing data, or take logarithms or "
        "ranks if it is real"
    )


def _numeric_problem(name: str, values: Floats) -> str | None:
    if not len(values):
        return None
    for extreme in (float(np.fmin.reduce(values)), float(np.fmax.reduce(values))):
        row = int(np.argmax(values == extreme))
        if np.isinf(extreme):
            return (
                f"{name!r} holds an infinite value ({extreme}) at row {row}; "
                "every value must be finite, or NaN if it is missing"
            )
        # Seven digits, so that a code stored in single precision still matches.
        code = extreme if extreme in _MISSING_CODES else float(f"{extreme:.7g}")
        if code in _MISSING_CODES:
            others = values[(values != extreme) & ~np.isnan(values)]
            if len(others) and np.abs(others - extreme).min() > np.ptp(others) > 0:
                return (
                    f"{name!r} holds {code:.10g}, far from its other values, first at row {row}; "
                    "that looks like a code for missing data, so replace it with NaN "
                    f"(read_csv: na_values=[{code:.10g}])"
                )
    return None


def _categories(key: Hashable, name: str, items: list[object], declared: bool) -> Column:
    labels = [None if item is None else str(item).strip() for item in items]
    levels = tuple(label for label in dict.fromkeys(labels) if label is not None)
    # Whole numbers that were declared categorical are codes.
    coded = declared and all(re.fullmatch(r"-?\d+(\.0)?", level) for level in levels)
    textual = not declared or any(isinstance(item, str) for item in items)
    if textual and not coded and (example := _number_as_text(levels, declared)) is not None:
        problem = (
            f"holds numbers as text, such as {example!r}; convert it to numbers (read_csv: "
            "decimal=, thousands=, na_values=, header=), or to a categorical type if they are codes"
        )
        return unusable(key, name, len(items), problem)
    codes = {label: code for code, label in enumerate(levels) if label}
    return Column(key, name, np.array([codes.get(label or "", np.nan) for label in labels]), levels)


def _number_as_text(levels: Sequence[str], declared: bool) -> str | None:
    """If most `levels` are numbers, the one that best shows why they were read as text."""
    placeholders = [level for level in levels if level.lower() in _PLACEHOLDERS]
    bare = (level if declared else _UNIT.sub("", level) for level in levels)
    numeric = [
        level
        for level, number in zip(levels, bare, strict=True)
        if _NUMBER_AS_TEXT.fullmatch(number)
    ]
    words = sorted(set(levels).difference(placeholders, numeric))
    if words and len(numeric) <= len(words):
        return None
    odd = [level for level in numeric if not re.fullmatch(r"-?\d*\.?\d*", level)]
    return next(iter(odd + words + placeholders + numeric), None)
