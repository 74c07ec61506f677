"""Simulated series whose answer is known. Each is ``scenario(rng, n) -> (x, y, z or None)``."""

from .calendars import CALENDAR_NULLS
from .confounding import CONFOUNDED_NULLS
from .fresh import FRESH_NULLS
from .hard import HARD_NULLS
from .limits import STRAINING_NULLS
from .persistent import PERSISTENT_ALTERNATIVES, PERSISTENT_NULLS
from .standard import ALTERNATIVES, NONLINEAR_ALTERNATIVES, NULLS

GROUPS = {
    "nulls": NULLS,
    "hard": HARD_NULLS,
    "fresh": FRESH_NULLS,
    "persistent": PERSISTENT_NULLS,
    "calendars": CALENDAR_NULLS,
    "confounded": CONFOUNDED_NULLS,
    "straining": STRAINING_NULLS,
    "alternatives": ALTERNATIVES,
    "persistent alternatives": PERSISTENT_ALTERNATIVES,
    "nonlinear": NONLINEAR_ALTERNATIVES,
}
SCENARIOS = {name: scenario for group in GROUPS.values() for name, scenario in group.items()}
