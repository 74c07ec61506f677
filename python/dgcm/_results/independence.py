"""What one test returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from dgcm._aliases import Array, Floats, Statistic
from dgcm._checks import check_choice
from dgcm._data.clock import ROW
from dgcm._data.exports import PandasFrame, to_pandas
from dgcm._data.lags import shifted_name
from dgcm._data.stamps import show
from dgcm._results.display import Rows, Summarised, names, percent
from dgcm._results.times import WithTimes, on_axis
from dgcm._storage import Plain, Stored

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from dgcm._plots.result import ResidualPair
    from dgcm._plots.style import Panels

_MOST_LISTED = 5
_MOST_TIMES = 12
# Past this multiple of their mean, the units' correlations spread by more than that mean.
_MIXED = 2**0.5
_EFFECT = "correlation", "confidence_interval"
_COLUMNS = {
    "pairs": ("x", "y", "x_lag", "y_lag", "kind", *_EFFECT, "from_shocks", "statistic", "pvalue"),
    "units": ("name", "n_obs", *_EFFECT, "pvalue"),
    "episodes": ("start", "end", "sign", "statistic", "pvalue"),
}


@dataclass(frozen=True)
class Pair(Stored):
    """The evidence from one column of X and one of Y.

    Attributes
    ----------
    x, y, x_lag, y_lag
        The columns, and how many steps back each is taken (negative for a lead).
    kind
        "linear", or under ``features="nonlinear"`` the form of dependence that this pair tests.
    statistic, pvalue
        The p-value is adjusted to control the family-wise error over all pairs.
    correlation, confidence_interval
        The average partial correlation, with a 1 - alpha interval for this pair alone.
    columns
        The positions of the two columns in X and in Y.
    from_shocks
        Whether the correlation comes from the shocks of persistent residuals, which showed it
        more clearly than their levels did.
    """

    _kind = "Pair"

    x: str
    y: str
    x_lag: int
    y_lag: int
    kind: str
    statistic: float
    pvalue: float
    correlation: float
    confidence_interval: tuple[float, float]
    columns: tuple[int, int]
    from_shocks: bool = False

    @property
    def label(self) -> str:
        both = f"{shifted_name(self.x, self.x_lag)} ~ {shifted_name(self.y, self.y_lag)}"
        return both if self.kind == "linear" else f"{both} ({self.kind})"

    def __str__(self) -> str:
        low, high = self.confidence_interval
        effect = (
            f"{self.correlation:+.2f} [{low:+.2f}, {high:+.2f}]" + " from shocks" * self.from_shocks
        )
        return f"{self.label}: partial correlation {effect}, p = {self.pvalue:.3g}"


@dataclass(frozen=True)
class Episode(WithTimes):
    """A stretch of time in which X and Y are dependent.

    Attributes
    ----------
    start, end
        Its first and last time: as the data label them; row numbers if they have no times.
    sign, pair
        The pair that is strongest there, and whether it moves together (1) or apart (-1).
    statistic, pvalue
        The p-value is adjusted for the search over all intervals and pairs.
    """

    _kind = "Episode"
    _times = "start", "end"

    start: Any
    end: Any
    sign: int
    pair: Pair
    statistic: float
    pvalue: float

    def __str__(self) -> str:
        direction = "positive" if self.sign > 0 else "negative"
        when = f"{show(self.start)} to {show(self.end)}"
        return f"{when}: {direction}, {self.pair.label}, p = {self.pvalue:.3g}"


@dataclass(frozen=True)
class Unit(Stored):
    """The evidence from one unit of a panel alone, on the strongest pair.

    Attributes
    ----------
    name, n_obs
        Its label, and its rows.
    correlation, confidence_interval
        Its partial correlation, with an interval for this unit alone.
    pvalue
        Adjusted for all units and pairs. It is 1 for a unit of under 20 rows, which counts only
        together with the others.
    """

    _kind = "Unit"

    name: Any
    n_obs: int
    correlation: float
    confidence_interval: tuple[float, float]
    pvalue: float

    def __str__(self) -> str:
        return f"{self.name}: partial correlation {self.correlation:+.2f}, p = {self.pvalue:.3g}"


@dataclass(frozen=True, eq=False, repr=False)
class IndependenceResult(Summarised, WithTimes):
    """The result of a test. `reject`, ``pvalue <= alpha`` and ``statistic > critical_value`` agree.

    Attributes
    ----------
    statistic, pvalue, critical_value, reject, alpha
        The p-value is never zero and has no Monte Carlo floor.
    method, window
        Which statistic was used, and the window of the covariance estimates.
    n_obs, n_dropped
        The rows regressed, and those lost to missing values and lags.
    x_names, y_names, z_names
        The columns on each side.
    findings
        What the regression took out first, such as "period 12".
    pairs
        Every tested `Pair`, strongest first.
    episodes
        Under ``statistic="scan"``, each `Episode` of dependence, strongest first.
    times, x_residuals, y_residuals
        The time of each row as the data label it, and the residuals that were tested.
    path
        The norm of each partial sum, for the last ``len(path)`` rows.
    null_distribution
        The bootstrap draws of the statistic.
    note
        Which columns had no noise to test, and why. If that is all of X or Y, the p-value is 1.
    shocks
        The strongest pair's shocks, as two columns, if its correlation comes from them.
    decisive_times
        If a rejection rests on a handful of extreme rows, their times, in order; otherwise empty.
        Look there for an event that X and Y share and Z does not flag, such as a holiday.
    lag_units
        Each lagged column, with what one lag of it is, such as ``("gdp", "1 quarter")``.
    units, entities
        In a panel, each `Unit`, strongest first, and the unit of each row. The rows then run
        through one unit after the other, and `path` through the distinct times.
    mixed_link
        Among eight or more units, the size and p-value of the strongest pair's link whatever its
        sign in each. The size is the root mean square of the units' partial correlations.
    """

    _kind = "IndependenceResult"
    _times = "times", "decisive_times"

    statistic: float
    pvalue: float
    critical_value: float
    reject: bool
    alpha: float
    method: Statistic
    window: int
    n_obs: int
    n_dropped: int
    x_names: tuple[str, ...]
    y_names: tuple[str, ...]
    z_names: tuple[str, ...]
    findings: tuple[str, ...]
    pairs: tuple[Pair, ...]
    episodes: tuple[Episode, ...]
    times: Array
    x_residuals: Floats
    y_residuals: Floats
    path: Floats
    null_distribution: Floats
    note: str | None = None
    shocks: Floats | None = None
    decisive_times: tuple[Any, ...] = ()
    lag_units: tuple[tuple[str, str], ...] = ()
    units: tuple[Unit, ...] = ()
    entities: Array | None = None
    mixed_link: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def _from_plain(self, data: Plain) -> None:
        super()._from_plain(data)
        self.__post_init__()

    @property
    def significant_pairs(self) -> tuple[Pair, ...]:
        """The pairs behind a rejection. Under a finite norm, no single pair need stand out."""
        return tuple(pair for pair in self.pairs if pair.pvalue <= self.alpha)

    @property
    def significant_units(self) -> tuple[Unit, ...]:
        """The units that show a link by themselves. A weak one may show only in all together."""
        return tuple(unit for unit in self.units if unit.pvalue <= self.alpha)

    @property
    def hypothesis(self) -> str:
        """The null hypothesis in words."""
        given = f" given {names(self.z_names)}" if self.z_names else ""
        where = f"{' in every unit' * bool(self.units)} at every time"
        return f"{names(self.x_names)} is independent of {names(self.y_names)}{given}{where}"

    def to_pandas(self, what: Literal["pairs", "units", "episodes"] = "pairs") -> PandasFrame:
        """A row for each of the `pairs`, `units` or `episodes`; intervals are `low` and `high`."""
        check_choice("what", what, _COLUMNS)
        frame = to_pandas(getattr(self, what), _COLUMNS[what])
        if what == "episodes":
            return frame.assign(pair=[episode.pair.label for episode in self.episodes])
        return frame.assign(reject=frame["pvalue"] <= self.alpha)

    def plot(self, ax: Panels | None = None) -> Figure:
        """Draws the partial sums against the critical value, and the local partial correlation.

        `ax` is two axes, or one for the partial sums alone.
        """
        from dgcm._plots.result import Evidence, Span, plot_result

        evidence = Evidence._make(getattr(self, name) for name in Evidence._fields)
        pair = self._strongest_residuals()
        at = dict(zip(self.times, pair.times, strict=True)) if self.episodes else {}
        spans = [Span(at[one.start], at[one.end], one.sign, one.statistic) for one in self.episodes]
        if self.shocks is not None:
            x, y = (f"shocks of {name}" for name in pair.names)
            pair = pair._replace(names=(x, y), values=(self.shocks[:, 0], self.shocks[:, 1]))
        if self.units:
            order, (first, second) = np.argsort(pair.times, kind="stable"), pair.values
            pair = pair._replace(times=pair.times[order], values=(first[order], second[order]))
        steps = np.unique(pair.times) if self.units else pair.times
        return plot_result(evidence._replace(episodes=spans), pair, steps, ax)

    def plot_units(self, ax: Axes | None = None) -> Figure:
        """Draws each unit's partial correlation and its interval, for a panel."""
        if not self.units:
            raise ValueError("this result has no units; pass entity= to test a panel")
        from dgcm._plots.units import Estimate, plot_units

        estimates = [
            Estimate(u.correlation, *u.confidence_interval, str(u.name), u.pvalue <= self.alpha)
            for u in self.units
        ]
        pair = self.pairs[0]
        return plot_units(f"{pair.label} in each unit", estimates, pair.correlation, ax)

    def plot_residuals(self, ax: Panels | None = None) -> Figure:
        """Draws the strongest pair's residuals, to check for structure that the fit missed.

        `ax` is two rows of two axes, or one for the local means alone.
        """
        from dgcm._plots.result import plot_residuals

        pair = self._strongest_residuals()
        stacked = pair._replace(times=np.arange(self.n_obs))
        return plot_residuals(stacked if self.units else pair, self.findings, ax)

    def _strongest_residuals(self) -> ResidualPair:
        from dgcm._plots.result import ResidualPair

        i, j = self.pairs[0].columns
        values = self.x_residuals[:, i], self.y_residuals[:, j]
        times = on_axis(self.times)
        return ResidualPair(times, (self.x_names[i], self.y_names[j]), values)

    def _lag_words(self) -> list[str]:
        units = dict.fromkeys(unit for _, unit in self.lag_units)
        columns = {unit: [name for name, own in self.lag_units if own == unit] for unit in units}
        return [f"{unit} of {names(columns[unit])}" for unit in units if set(units) != {ROW}]

    def _decisive_words(self) -> str:
        count = len(self.decisive_times)
        listed = names([show(time) for time in self.decisive_times], _MOST_TIMES)
        return f"{count} row{'s' * (count > 1)}, at {listed}; the others show no clear link"

    def _mixed_words(self) -> list[str]:
        """Nothing if one sign explains the link."""
        size, pvalue = self.mixed_link or (0.0, 1.0)
        if pvalue > self.alpha or size < _MIXED * abs(self.pairs[0].correlation):
            return []
        return [f"between units: partial correlations of about ±{size:.2f}, p = {pvalue:.3g}"]

    def _summary(self) -> tuple[str, Rows, Sequence[str], Sequence[str]]:
        level = percent(self.alpha)
        decision = (
            f"rejected at the {level} level"
            if self.reject
            else f"not rejected at the {level} level, which does not prove independence"
        )
        tested = self.note is None or bool(self.null_distribution.any())
        if not tested:
            decision = f"not rejected: {self.note}"
        dropped = f", {self.n_dropped} dropped" if self.n_dropped else ""
        units = f" in {len(self.units)} units" * bool(self.units)
        threshold = f"{self.method}; critical value {self.critical_value:.4g}"
        rows = [
            ("Null", self.hypothesis),
            ("Decision", decision),
            ("p-value", f"{self.pvalue:.3g}"),
            ("Statistic", f"{self.statistic:.4g} ({threshold})"),
            ("Rows", f"{self.n_obs} used{units}{dropped}; window {self.window}"),
        ]
        listed: dict[str, Sequence[object]] = {
            "One lag": self._lag_words(),
            "Removed": [names(self.findings)] if self.findings else [],
            "Effect": self.significant_pairs or self.pairs[:tested],
            "Differs": self._mixed_words(),
            "Unit": self.significant_units,
            "Rests on": [self._decisive_words()] if self.decisive_times else [],
            "Episode": self.episodes,
            "Left out": [self.note] if self.note and tested else [],
        }
        for title, items in listed.items():
            rows += [(title * (i == 0), str(item)) for i, item in enumerate(items[:_MOST_LISTED])]
            rows += [("", f"... and {len(items) - _MOST_LISTED} more")] * (
                len(items) > _MOST_LISTED
            )
        return "Dynamic generalized covariance measure", rows, (), ()
