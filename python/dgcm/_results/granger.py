"""What `granger_test` returns."""

from __future__ import annotations

from dataclasses import dataclass

from dgcm._results.display import names
from dgcm._results.independence import IndependenceResult


@dataclass(frozen=True, eq=False, repr=False)
class GrangerResult(IndependenceResult):
    """An `IndependenceResult` whose X is the past of the cause."""

    _kind = "GrangerResult"

    @property
    def lag_pvalues(self) -> dict[int, float]:
        """The p-value of each lag, adjusted to control the family-wise error over all of them."""
        return dict(sorted({pair.x_lag: pair.pvalue for pair in reversed(self.pairs)}.items()))

    @property
    def significant_lags(self) -> tuple[int, ...]:
        """The lags that carry a rejection. Those of a persistent cause show in their neighbours."""
        return tuple(lag for lag, pvalue in self.lag_pvalues.items() if pvalue <= self.alpha)

    @property
    def hypothesis(self) -> str:
        causes = names(sorted({pair.x for pair in self.pairs}))
        lags = names([str(lag) for lag in self.lag_pvalues])
        effects, given = names(self.y_names), names(self.z_names)
        return f"{causes} does not Granger-cause {effects} at lag {lags}, given {given}"
