"""Does X still tell us anything about Y once Z is known, when everything drifts?

The dynamic generalized covariance measure (arXiv:2504.21647). Start at `independence_test`.
"""

import importlib
from typing import TYPE_CHECKING, Any

from dgcm import adapters, simulate
from dgcm._core import VERSION as __version__
from dgcm._data.lags import lag, lead
from dgcm._errors import NoNoiseWarning, UntestableError
from dgcm._methods.discovery.search import discover
from dgcm._methods.effects import estimate_effect, stability_test
from dgcm._methods.granger import granger_test
from dgcm._methods.independence import covariance_factors, independence_test, residual_test
from dgcm._methods.monitor.stream import Monitor
from dgcm._methods.result_table import ResultTable, Row
from dgcm._methods.table import granger_table, independence_table
from dgcm._results.effect import EffectResult, Response, SlopeCurve
from dgcm._results.granger import GrangerResult
from dgcm._results.graph import Candidate, Graph, Link
from dgcm._results.independence import Episode, IndependenceResult, Pair, Unit
from dgcm._results.stability import Regime, StabilityResult

if TYPE_CHECKING:
    from dgcm._methods.selector import ConditionalSelector
    from dgcm._regression.published_sieve import PublishedSieve
    from dgcm._regression.sieve_estimator import Sieve

__all__ = [
    "Candidate",
    "ConditionalSelector",
    "EffectResult",
    "Episode",
    "GrangerResult",
    "Graph",
    "IndependenceResult",
    "Link",
    "Monitor",
    "NoNoiseWarning",
    "Pair",
    "PublishedSieve",
    "Regime",
    "Response",
    "ResultTable",
    "Row",
    "Sieve",
    "SlopeCurve",
    "StabilityResult",
    "Unit",
    "UntestableError",
    "__version__",
    "adapters",
    "covariance_factors",
    "discover",
    "estimate_effect",
    "granger_table",
    "granger_test",
    "independence_table",
    "independence_test",
    "lag",
    "lead",
    "residual_test",
    "simulate",
    "stability_test",
]

# These need scikit-learn, which takes most of a second to import.
_ESTIMATORS = {
    "ConditionalSelector": "dgcm._methods.selector",
    "PublishedSieve": "dgcm._regression.published_sieve",
    "Sieve": "dgcm._regression.sieve_estimator",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _ESTIMATORS:
            return getattr(importlib.import_module(_ESTIMATORS[name]), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
