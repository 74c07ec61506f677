"""Pairs for Granger tests. Each is ``case(rng, n) -> (cause, effect, lags)``."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from .persistent import shocks, walks
from .processes import Floats, unit_ar, wave

Case: TypeAlias = tuple[Floats, Floats, int]


def reverse_only(rng: Generator, n: int) -> Case:
    """The effect is a random walk that drives the cause."""
    effect = rng.standard_normal(n).cumsum()
    return np.r_[0, effect[:-1]] + unit_ar(rng, n, 0.9), effect, 1


def same_time_walks(rng: Generator, n: int) -> Case:
    return *walks(rng, n, 0.9)[:2], 1


def dividend_yield(rng: Generator, n: int) -> Case:
    """A random walk whose steps correlate with the return at -0.95."""
    steps, returns = shocks(rng, n, -0.95)
    return steps.cumsum(), returns, 1


def moving_average(rng: Generator, n: int) -> Case:
    """One lag of the effect is too few."""
    a, b = shocks(rng, n, 0.7)
    return lfilter([1], [1, -0.5], a), lfilter([1, 0.7], [1], b), 1


def shared_season(rng: Generator, n: int) -> Case:
    """The effect's own lags can nearly copy it."""
    cause, effect = (5 * wave(n, 12, phase) + unit_ar(rng, n, 0.6) for phase in (1, 0))
    return cause, effect, 2


def leading_steps(rng: Generator, n: int) -> Case:
    a, b = rng.standard_normal((2, n + 1))
    return a[1:].cumsum(), (b[1:] + 0.3 * a[:-1]).cumsum(), 2


def error_correction(rng: Generator, n: int) -> Case:
    """Cointegrated, with the effect closing a tenth of the gap each row."""
    cause = rng.standard_normal(n + 1).cumsum()
    return cause[1:], lfilter([1], [1, -0.9], 0.1 * cause[:-1] + rng.standard_normal(n)), 1


def stationary_lead(rng: Generator, n: int) -> Case:
    cause = unit_ar(rng, n + 2, 0.5)
    return cause[2:], lfilter([1], [1, -0.5], 0.25 * cause[:-2] + rng.standard_normal(n)), 3


def persistent_cause(rng: Generator, n: int) -> Case:
    cause = unit_ar(rng, n + 1, 0.95)
    return cause[1:], 0.2 * cause[:-1] + rng.standard_normal(n), 3


def _by_name(
    *cases: Callable[[Generator, int], Case],
) -> dict[str, Callable[[Generator, int], Case]]:
    return {case.__name__: case for case in cases}


GRANGER_NULLS = _by_name(
    reverse_only, same_time_walks, dividend_yield, moving_average, shared_season
)
GRANGER_LINKS = _by_name(leading_steps, error_correction, stationary_lead, persistent_cause)
