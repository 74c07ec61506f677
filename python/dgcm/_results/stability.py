"""What `stability_test` returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from dgcm._aliases import Array
from dgcm._data.exports import PandasFrame, to_pandas
from dgcm._data.stamps import show
from dgcm._results.display import Rows, Summarised, percent, with_interval
from dgcm._results.effect import EffectResult, about_fit, band_of, slope_of
from dgcm._results.times import WithTimes
from dgcm._storage import Stored

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Regime(WithTimes):
    """A stretch of time, and the slope in it.

    Attributes
    ----------
    start, end
        Its first and last time, as the data label them.
    slope, confidence_interval, standard_error
        The interval takes those times as known.
    start_interval
        A confidence interval for `start`.
    """

    _kind = "Regime"
    _times = "start", "end", "start_interval"

    start: Any
    end: Any
    slope: float
    confidence_interval: tuple[float, float]
    standard_error: float
    start_interval: tuple[Any, Any]

    def __str__(self) -> str:
        slope = with_interval(self.slope, self.confidence_interval)
        return f"{slope} from {show(self.start)} to {show(self.end)}"


@dataclass(frozen=True, eq=False, repr=False)
class StabilityResult(Summarised, Stored):
    """Whether the slope changed. The change that fits best is described even if it is not
    significant; when it is only just so, its size is overstated.

    Attributes
    ----------
    statistic, pvalue, critical_value, reject, alpha
        The p-value allows for the search over dates and kinds of change.
    kind
        "break", "drift" or "temporary". A drift is dated where before and after differ most.
    change_time, change_interval
        The first time of the new slope, as the data label it, with a confidence interval. That is
        the whole sample for a drift, or if the null is not rejected.
    slope_before, slope_after, difference, difference_interval
        The slopes on either side of `change_time`, and the later less the earlier. That interval
        holds zero unless the null is rejected.
    regimes
        Each `Regime`, with its intervals: two, or three for a temporary change.
    named
        Whether the date was named in advance, with ``at=``.
    effect
        The `EffectResult` of the same rows: the overall slope, and its curve.
    """

    _kind = "StabilityResult"

    statistic: float
    pvalue: float
    critical_value: float
    reject: bool
    alpha: float
    kind: Literal["break", "drift", "temporary"]
    regimes: tuple[Regime, ...]
    difference: float
    difference_interval: tuple[float, float]
    named: bool
    effect: EffectResult
    # For each regime, where a plot puts its start, its end and the ends of its start's interval.
    places: Array

    @property
    def change_time(self) -> Any:
        return self.regimes[1].start

    @property
    def change_interval(self) -> tuple[Any, Any]:
        return self.regimes[1].start_interval

    @property
    def slope_before(self) -> float:
        return self.regimes[0].slope

    @property
    def slope_after(self) -> float:
        return self.regimes[1].slope

    @property
    def n_obs(self) -> int:
        return self.effect.n_obs

    @property
    def hypothesis(self) -> str:
        """The null hypothesis in words."""
        when = f"does not change at {show(self.change_time)}" if self.named else "never changes"
        return f"the slope of {slope_of(self.effect)} {when}"

    def to_pandas(self) -> PandasFrame:
        """A row for each regime, with the intervals of its slope and its start, and the p-value."""
        fields = "start", "end", "slope", "confidence_interval", "standard_error", "start_interval"
        return to_pandas(self.regimes, fields).assign(pvalue=self.pvalue)

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draws the slope over time, with the regimes of a sudden or a named change."""
        from dgcm._plots.effect import Date, Level, plot_curve

        levels, dates = [], []
        if self.named or (self.reject and self.kind != "drift"):
            regimes = zip(self.places, self.regimes, strict=True)
            levels = [Level(start, end, one.slope) for (start, end, _, _), one in regimes]
            dates = [Date(*places) for places in np.delete(self.places, 1, axis=1)[1:]]
        verdict = "Rejected" if self.reject else "Not rejected"
        title = f"Null: {self.hypothesis}\n{verdict}, p = {self.pvalue:.2g}"
        return plot_curve(title, band_of(self.effect), levels, dates, ax)

    def _change_words(self) -> list[str]:
        def date(regime: Regime) -> str:
            low, high = map(show, regime.start_interval)
            return show(regime.start) + f" [{low}, {high}]" * (self.reject and not self.named)

        if self.kind == "drift":
            return [f"a drift; before and after differ most at {show(self.change_time)}"]
        if self.kind == "break":
            return [f"a break at {date(self.regimes[1])}"]
        return [f"temporary, from {date(self.regimes[1])}", f"and back at {date(self.regimes[2])}"]

    def _summary(self) -> tuple[str, Rows, Sequence[str], Sequence[str]]:
        decision = f"rejected at the {percent(self.alpha)} level"
        if not self.reject:
            decision = f"not {decision}, which does not prove that it is stable"
        effect = self.effect
        listed = {
            "Null": [self.hypothesis],
            "Decision": [decision],
            "p-value": [f"{self.pvalue:.3g}"],
            "Statistic": [f"{self.statistic:.4g} (critical value {self.critical_value:.4g})"],
        }
        if self.reject or self.named:
            listed["Change"] = self._change_words() * (not self.named)
            listed["Slope"] = list(map(str, self.regimes))
            listed["Difference"] = [with_interval(self.difference, self.difference_interval)]
        else:
            listed["Slope"] = [with_interval(effect.slope, effect.confidence_interval)]
            listed["Best guess"] = self._change_words()
        rows = [
            (title * (i == 0), item)
            for title, items in listed.items()
            for i, item in enumerate(items)
        ]
        return "Stability of a slope", rows + about_fit(effect), (), ()
