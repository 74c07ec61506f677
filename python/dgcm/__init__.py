"""Does X still tell us anything about Y once Z is known, when everything drifts?

The dynamic generalized covariance measure (arXiv:2504.21647). Start at `independence_test`.
"""

import importlib
from typing import TYPE_CHECKING, Any

from dgcm import adapters, simulate
from dgcm._discovery import Graph, Link, discover
from dgcm._engine import VERSION as __version__
from dgcm._granger import GrangerResult, granger_test
from dgcm._independence import covariance_factors, independence_test, residual_test
from dgcm._input import lag, lead
from dgcm._monitor import Monitor
from dgcm._result import Episode, IndependenceResult, Pair
from dgcm._table import ResultTable, Row, independence_table
from dgcm._types import NoNoiseWarning, UntestableError

if TYPE_CHECKING:
    from dgcm._regression.published import PublishedSieve
    from dgcm._regression.sieve import Sieve
    from dgcm._selector import ConditionalSelector

__all__ = [
    "ConditionalSelector",
    "Episode",
    "GrangerResult",
    "Graph",
    "IndependenceResult",
    "Link",
    "Monitor",
    "NoNoiseWarning",
    "Pair",
    "PublishedSieve",
    "ResultTable",
    "Row",
    "Sieve",
    "UntestableError",
    "__version__",
    "adapters",
    "covariance_factors",
    "discover",
    "granger_test",
    "independence_table",
    "independence_test",
    "lag",
    "lead",
    "residual_test",
    "simulate",
]

# These need scikit-learn, which takes most of a second to import.
_ESTIMATORS = {
    "ConditionalSelector": "dgcm._selector",
    "PublishedSieve": "dgcm._regression.published",
    "Sieve": "dgcm._regression.sieve",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _ESTIMATORS:
            return getattr(importlib.import_module(_ESTIMATORS[name]), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
