"""The test inside other libraries: `dgcm.adapters.tigramite` and `dgcm.adapters.causallearn`."""

import importlib
from types import ModuleType


def __getattr__(name: str) -> ModuleType:
    """Each adapter imports its library, so it loads only when it is asked for."""
    if name in ("causallearn", "tigramite"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
