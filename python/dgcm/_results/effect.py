"""What `estimate_effect` returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from dgcm._aliases import Floats
from dgcm._data.exports import PandasFrame, frame_of, to_pandas
from dgcm._results.display import Rows, Summarised, names, percent, with_interval
from dgcm._results.times import WithTimes, on_axis
from dgcm._storage import Stored

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from dgcm._plots.effect import Band


@dataclass(frozen=True)
class Response(Stored):
    """The slope of Y, `horizon` steps later, on X, from `n_obs` rows."""

    _kind = "Response"

    horizon: int
    slope: float
    confidence_interval: tuple[float, float]
    standard_error: float
    n_obs: int


@dataclass(frozen=True, eq=False)
class SlopeCurve(WithTimes):
    """The slope at about a hundred `times`, in a band that holds at all of them together.

    It is smooth, so it rounds off a jump, and the band does not cover the slope next to one.
    """

    _kind = "SlopeCurve"
    _times = ("times",)

    times: Any
    slope: Floats
    low: Floats
    high: Floats

    def __repr__(self) -> str:
        span = f"{self.slope.min():.3g} to {self.slope.max():.3g}"
        return f"<SlopeCurve at {len(self.slope)} times, from {span}>"

    def to_pandas(self) -> PandasFrame:
        """A frame with the columns time, slope, low and high."""
        ends = {"slope": self.slope, "low": self.low, "high": self.high}
        return frame_of({"time": list(self.times), **ends})


@dataclass(frozen=True, eq=False, repr=False)
class EffectResult(Summarised, Stored):
    """The slope of Y on X given Z and time, in units of Y for one unit of X.

    Attributes
    ----------
    slope, confidence_interval, standard_error, n_obs
        Those of the first horizon. If the slope changes, this is its average, weighted by how much
        X moves.
    responses
        A `Response` for each horizon; without ``horizons=``, one at horizon 0.
    curve
        The first horizon's `SlopeCurve` over time.
    short_run
        None, unless persistent series show a clearly different slope in their shocks than in their
        levels, as when Y follows X slowly. `slope` is then that of the levels, and the curve
        varies about this one.
    alpha
        One minus the level of the intervals and the band.
    x_name, y_name, z_names
        The columns. With horizons, Z includes the lags that were conditioned on.
    unforeseen
        Whether the slopes are responses to an unforeseen move of X, as with ``horizons=``.
    from_shocks
        Whether persistent series were measured through their shocks, which was more precise.
    findings
        What the regression took out first, such as "period 12".
    n_dropped, n_units
        The rows lost to missing values and lags, and the units of a panel.
    step
        What one horizon is, such as "1 quarter".
    """

    _kind = "EffectResult"

    responses: tuple[Response, ...]
    curve: SlopeCurve
    short_run: Response | None
    alpha: float
    x_name: str
    y_name: str
    z_names: tuple[str, ...]
    unforeseen: bool
    from_shocks: bool
    findings: tuple[str, ...]
    n_dropped: int
    n_units: int
    step: str

    @property
    def slope(self) -> float:
        return self.responses[0].slope

    @property
    def confidence_interval(self) -> tuple[float, float]:
        return self.responses[0].confidence_interval

    @property
    def standard_error(self) -> float:
        return self.responses[0].standard_error

    @property
    def n_obs(self) -> int:
        return self.responses[0].n_obs

    def to_pandas(self) -> PandasFrame:
        """A row for each horizon: horizon, slope, low, high, standard_error and n_obs."""
        return to_pandas(
            self.responses, ("horizon", "slope", "confidence_interval", "standard_error", "n_obs")
        )

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draws the responses by horizon if there are several, and otherwise `plot_curve`."""
        if len(self.responses) == 1:
            return self.plot_curve(ax)
        from dgcm._plots.effect import plot_responses

        rows = [(one.horizon, one.slope, *one.confidence_interval) for one in self.responses]
        labels = f"horizon, in steps of {self.step}", units_of(self)
        return plot_responses(self._title(), rows, labels, percent(1 - self.alpha), ax)

    def plot_curve(self, ax: Axes | None = None) -> Figure:
        """Draws the slope over time in its band, beside the slope over all rows."""
        from dgcm._plots.effect import plot_curve

        at = f", at horizon {self.responses[0].horizon}" * self.unforeseen
        return plot_curve(self._title() + at, band_of(self), [], [], ax)

    def _title(self) -> str:
        if self.unforeseen:
            return f"Response of {self.y_name} to an unforeseen move of {self.x_name}"
        return f"Slope of {slope_of(self)}"

    def _summary(self) -> tuple[str, Rows, Sequence[str], Sequence[str]]:
        level = f"{percent(1 - self.alpha)} interval"
        if not self.unforeseen:
            slope = f"{with_interval(self.slope, self.confidence_interval)} ({level})"
            rows = [("Slope", slope), ("Units", units_of(self)), *about_fit(self)]
            return self._title(), rows, (), ()
        table = [
            (str(one.horizon), with_interval(one.slope, one.confidence_interval), str(one.n_obs))
            for one in self.responses
        ]
        notes = [f"Given {names(self.z_names)}. One step is {self.step}."]
        notes += [f"Removed: {names(self.findings)}."] * bool(self.findings)
        return self._title(), table, notes, ("horizon", f"slope [{level}]", "rows")


def slope_of(effect: EffectResult) -> str:
    given = f" given {names(effect.z_names)}" * bool(effect.z_names)
    return f"{effect.y_name} on {effect.x_name}{given}"


def units_of(effect: EffectResult) -> str:
    return f"{effect.y_name} per unit of {effect.x_name}"


def about_fit(effect: EffectResult) -> list[tuple[str, str]]:
    units = f" in {effect.n_units} units" * (effect.n_units > 1)
    dropped = f", {effect.n_dropped} dropped" * bool(effect.n_dropped)
    rows = [("Rows", f"{effect.n_obs} used{units}{dropped}")]
    if effect.from_shocks:
        rows.append(("Measured", "through shocks, leaving out lagged effects too faint to show"))
    if short := effect.short_run:
        slope = with_interval(short.slope, short.confidence_interval)
        rows.insert(0, ("Short run", f"{slope} in the shocks, which the curve and changes follow"))
    return rows + [("Removed", names(effect.findings))] * bool(effect.findings)


def band_of(effect: EffectResult) -> Band:
    from dgcm._plots.effect import Band

    curve, level = effect.curve, percent(1 - effect.alpha)
    units = units_of(effect) + ", short run" * bool(effect.short_run)
    overall = (effect.short_run or effect).slope
    return Band(on_axis(curve.times), curve.slope, curve.low, curve.high, overall, level, units)
