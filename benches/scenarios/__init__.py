"""Simulated series whose answer is known. Each is ``scenario(rng, n) -> (x, y, z or None)``."""

from .fresh import FRESH_NULLS
from .hard import HARD_NULLS
from .standard import ALTERNATIVES, NONLINEAR_ALTERNATIVES, NULLS

SCENARIOS = NULLS | HARD_NULLS | FRESH_NULLS | ALTERNATIVES | NONLINEAR_ALTERNATIVES

__all__ = [
    "ALTERNATIVES",
    "FRESH_NULLS",
    "HARD_NULLS",
    "NONLINEAR_ALTERNATIVES",
    "NULLS",
    "SCENARIOS",
]
