"""Simulated series whose answer is known. Each is ``scenario(rng, n) -> (x, y, z or None)``."""

from .fresh import FRESH_NULLS
from .hard import HARD_NULLS
from .limits import STRAINING_NULLS
from .standard import ALTERNATIVES, NONLINEAR_ALTERNATIVES, NULLS

GROUPS = {
    "nulls": NULLS,
    "hard": HARD_NULLS,
    "fresh": FRESH_NULLS,
    "straining": STRAINING_NULLS,
    "alternatives": ALTERNATIVES,
    "nonlinear": NONLINEAR_ALTERNATIVES,
}
SCENARIOS = {name: scenario for group in GROUPS.values() for name, scenario in group.items()}
