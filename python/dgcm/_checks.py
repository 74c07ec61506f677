"""Checks of arguments, whose messages name the argument."""

from __future__ import annotations

import difflib
import functools
import inspect
import numbers
from collections.abc import Callable, Collection, Iterable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

# What other libraries call our options.
_SYNONYMS = {
    "seed": "rng",
    "random_state": "rng",
    "n_permutations": "n_resamples",
    "n_bootstrap": "n_resamples",
    "estimator": "regressor",
    "tau_max": "max_lag",
    "maxlag": "lags",
    "max_lag": "lags",
}


def checked_int(name: str, value: object, least: int, most: int = 2**53) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer of at least {least}, got {value!r}")
    if not least <= int(value) <= most:
        expected = f"at least {least}" if int(value) < least else f"between {least} and {most:,}"
        raise ValueError(f"{name} must be {expected}, got {value}")
    return int(value)


def checked_float(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, got {value!r}")
    return float(value)


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        kind = ValueError if isinstance(value, str) else TypeError
        raise kind(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")


def check_keywords(caller: str, given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            close = [_SYNONYMS[name]] if _SYNONYMS.get(name) in known else []
            close += difflib.get_close_matches(name, known, 1)
            hint = f"did you mean {close[0]!r}?" if close else f"it takes {', '.join(known)}"
            raise TypeError(f"{caller}() got an unexpected keyword argument {name!r}; {hint}")


def checks_keywords(function: Callable[P, T]) -> Callable[P, T]:
    """Refuses a keyword that is not in the signature, and suggests the nearest that is."""
    caller = function.__qualname__.removesuffix(".__init__")
    known = dict.fromkeys(name for name in inspect.signature(function).parameters if name != "self")

    @functools.wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        check_keywords(caller, kwargs, known)
        return function(*args, **kwargs)

    return checked
