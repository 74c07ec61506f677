"""Type aliases, exceptions and argument checks that every layer shares."""

from __future__ import annotations

import numbers
from collections.abc import Collection
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Bools: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]

Statistic: TypeAlias = Literal["cusum", "sum", "scan"]
Window: TypeAlias = Literal["auto", "published"] | int
Features: TypeAlias = Literal["linear", "nonlinear"]
Correction: TypeAlias = Literal["bh", "by", "holm", "none"] | None


class UntestableError(ValueError):
    """The data cannot answer this hypothesis. Tables and graphs report it and carry on."""


class NoNoiseError(UntestableError):
    """A column of X or Y is constant, or is determined by Z and time."""

    def __init__(self, message: str, variable: object = None) -> None:
        super().__init__(message)
        self.variable = variable


class NoNoiseWarning(UserWarning):
    """X or Y is constant, or is determined by Z and time, so the p-value is 1."""


def checked_int(name: str, value: Any, least: int, most: int = 2**53) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer of at least {least}, got {value!r}")
    if not least <= int(value) <= most:
        expected = f"at least {least}" if int(value) < least else f"between {least} and {most:,}"
        raise ValueError(f"{name} must be {expected}, got {value}")
    return int(value)


def checked_float(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, got {value!r}")
    return float(value)


def check_choice(name: str, value: Any, choices: Collection[str], other: str = "") -> None:
    if not isinstance(value, str) or value not in choices:
        kind = ValueError if isinstance(value, str) else TypeError
        raise kind(f"{name} must be one of {', '.join(map(repr, choices))}{other}; got {value!r}")
