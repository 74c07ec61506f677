from collections.abc import Sequence
from typing import ClassVar, Literal, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "MAX_COLUMNS",
    "MAX_DRAWS",
    "MAX_HORIZONS",
    "MIN_ROWS",
    "VERSION",
    "Calendar",
    "DataError",
    "Episode",
    "Estimator",
    "Finding",
    "Fit",
    "LimitError",
    "Model",
    "Moments",
    "NoNoise",
    "OptionError",
    "Options",
    "Outcome",
    "Pair",
    "Past",
    "Regression",
    "Residual",
    "Responses",
    "Runtime",
    "Selection",
    "Slope",
    "SlopeProblem",
    "Specification",
    "Stability",
    "Stop",
    "Timeline",
    "available_threads",
    "check_size",
    "covariance_factors",
    "fit_panel",
    "longest_lag",
    "rows_needed",
    "sieve_parts",
    "wild_row",
]

MAX_COLUMNS: int
MAX_HORIZONS: int
MAX_DRAWS: int
MIN_ROWS: int
VERSION: str

class DataError(ValueError): ...
class LimitError(ValueError): ...
class OptionError(ValueError): ...

@final
class Stop:
    def __new__(cls) -> Stop: ...
    def set(self) -> None: ...
    def is_set(self) -> bool: ...

@final
class Runtime:
    def __new__(cls, threads: int, stop: Stop | None = None) -> Runtime: ...
    @property
    def threads(self) -> int: ...

@final
class Options:
    def __new__(
        cls,
        *,
        statistic: str,
        norm: float,
        window: str | int,
        standardize: bool,
        draws: int,
        alpha: float,
        seed: int,
    ) -> Options: ...

@final
class Calendar:
    def __new__(
        cls,
        periods: tuple[float, float, float],
        days: NDArray[np.int64],
        time_of_day: NDArray[np.float64],
        codes: Sequence[object],
    ) -> Calendar: ...

@final
class Timeline:
    def __new__(
        cls,
        ticks: NDArray[np.float64],
        segment_starts: Sequence[int],
        calendar: Calendar | None = None,
        unit_starts: Sequence[int] = ...,
    ) -> Timeline: ...

@final
class Specification:
    def __new__(
        cls, *, periods: Sequence[float], breaks: Sequence[float], without: Sequence[str]
    ) -> Specification: ...

@final
class Past:
    def __new__(
        cls,
        columns: NDArray[np.float64],
        effects: int,
        timeline: Timeline,
        least: int,
        specification: Specification,
        runtime: Runtime,
    ) -> Past: ...
    @property
    def own_lags(self) -> int: ...
    @property
    def control_lags(self) -> int: ...

@final
class Selection: ...

@final
class Regression:
    def __new__(
        cls,
        z: NDArray[np.float64],
        timeline: Timeline,
        specification: Specification,
        standardize: bool,
        runtime: Runtime,
    ) -> Regression: ...
    def select(
        self,
        columns: Sequence[NDArray[np.float64]],
        leaders: Sequence[int],
        pooled: int,
        runtime: Runtime,
    ) -> list[Selection]: ...
    def fit(self, selections: Sequence[Selection], runtime: Runtime) -> Fit: ...

@final
class NoNoise:
    CONSTANT: ClassVar[NoNoise]
    DETERMINED: ClassVar[NoNoise]

@final
class Residual:
    @staticmethod
    def given(
        values: NDArray[np.float64], standardize: bool, timeline: Timeline | None = None
    ) -> Residual | NoNoise: ...
    def with_values(self, values: NDArray[np.float64]) -> Residual: ...
    @property
    def values(self) -> NDArray[np.float64]: ...
    @property
    def shocks(self) -> NDArray[np.float64]: ...
    @property
    def unscaled(self) -> NDArray[np.float64]: ...

@final
class Model:
    @staticmethod
    def from_json(text: str) -> Model: ...
    def to_json(self) -> str: ...
    def predict(
        self,
        z: NDArray[np.float64],
        ticks: NDArray[np.float64],
        calendar: Calendar | None,
        runtime: Runtime,
    ) -> NDArray[np.float64]: ...
    def terms(
        self,
        z: NDArray[np.float64],
        ticks: NDArray[np.float64],
        calendar: Calendar | None,
        runtime: Runtime,
    ) -> NDArray[np.float64]: ...

@final
class Finding:
    @property
    def kind(
        self,
    ) -> Literal[
        "trend",
        "season",
        "time of day",
        "calendar",
        "drifting season",
        "break",
        "wave",
        "nonlinear",
        "threshold",
        "drift",
        "index",
        "interaction",
        "period effects",
        "own slopes",
        "own loadings",
        "own terms",
    ]: ...
    @property
    def columns(self) -> list[int]: ...
    @property
    def tick(self) -> float | None: ...
    @property
    def period(self) -> float | None: ...
    @property
    def value(self) -> float | None: ...
    @property
    def code(self) -> int | None: ...
    @property
    def levels(self) -> tuple[int, int] | None: ...

@final
class Fit:
    @property
    def residuals(self) -> list[Residual | NoNoise]: ...
    @property
    def models(self) -> list[Model]: ...
    @property
    def findings(self) -> list[Finding]: ...
    @property
    def terms(self) -> int: ...

@final
class Moments:
    def __new__(
        cls,
        x: Sequence[Residual],
        y: Sequence[Residual],
        pairs: Sequence[tuple[int, int]] | None = None,
        *,
        unpredictable: bool = False,
        no_path: bool = False,
        ranked_lags: Sequence[int] | None = None,
    ) -> Moments: ...
    def test(self, options: Options, runtime: Runtime) -> Outcome: ...

@final
class Pair:
    @property
    def x(self) -> int: ...
    @property
    def y(self) -> int: ...
    @property
    def statistic(self) -> float: ...
    @property
    def pvalue(self) -> float: ...
    @property
    def correlation(self) -> float: ...
    @property
    def confidence_interval(self) -> tuple[float, float]: ...
    @property
    def from_shocks(self) -> bool: ...

@final
class Episode:
    @property
    def start(self) -> int: ...
    @property
    def stop(self) -> int: ...
    @property
    def pair(self) -> int: ...
    @property
    def positive(self) -> bool: ...
    @property
    def statistic(self) -> float: ...
    @property
    def pvalue(self) -> float: ...

@final
class Outcome:
    @property
    def statistic(self) -> float: ...
    @property
    def pvalue(self) -> float: ...
    @property
    def critical_value(self) -> float: ...
    @property
    def reject(self) -> bool: ...
    @property
    def window(self) -> int: ...
    @property
    def path(self) -> NDArray[np.float64]: ...
    @property
    def null_distribution(self) -> NDArray[np.float64]: ...
    @property
    def pairs(self) -> list[Pair]: ...
    @property
    def episodes(self) -> list[Episode]: ...
    @property
    def units(self) -> NDArray[np.float64]: ...
    @property
    def mixed_link(self) -> tuple[float, float] | None: ...

@final
class SlopeProblem:
    def __new__(
        cls,
        columns: NDArray[np.float64],
        lags: Sequence[int],
        timeline: Timeline,
        specification: Specification,
        standardize: bool,
    ) -> SlopeProblem: ...
    def at_once(self, runtime: Runtime) -> Estimator | None: ...
    def responses(self, longest: int, runtime: Runtime) -> Responses | None: ...

@final
class Responses:
    def at(self, ahead: int, later: NDArray[np.float64], runtime: Runtime) -> Estimator | None: ...

@final
class Estimator:
    @property
    def findings(self) -> list[Finding]: ...
    @property
    def from_shocks(self) -> bool: ...
    def estimate(self, options: Options, runtime: Runtime) -> Slope: ...
    def short_run(self, options: Options, runtime: Runtime) -> Slope | None: ...
    def curve(self, options: Options, runtime: Runtime) -> list[tuple[int, Slope]]: ...
    def has_room_at(self, step: int) -> bool: ...
    def stability(self, at: int | None, options: Options, runtime: Runtime) -> Stability: ...

@final
class Slope:
    @property
    def value(self) -> float: ...
    @property
    def interval(self) -> tuple[float, float]: ...
    @property
    def error(self) -> float: ...

@final
class Stability:
    @property
    def statistic(self) -> float: ...
    @property
    def pvalue(self) -> float: ...
    @property
    def critical_value(self) -> float: ...
    @property
    def reject(self) -> bool: ...
    @property
    def kind(self) -> Literal["break", "drift", "temporary"]: ...
    @property
    def start_intervals(self) -> list[tuple[int, int]]: ...
    @property
    def regimes(self) -> list[tuple[int, int, Slope]]: ...
    @property
    def difference(self) -> Slope: ...

def fit_panel(
    tested: NDArray[np.float64],
    x_columns: int,
    z: NDArray[np.float64],
    lags: Sequence[int],
    timeline: Timeline,
    specification: Specification,
    standardize: bool,
    runtime: Runtime,
) -> Fit: ...
def wild_row(values: NDArray[np.float64]) -> int | None: ...
def available_threads() -> int: ...
def check_size(rows: int, columns: tuple[int, int, int], products: int) -> None: ...
def covariance_factors(
    x: NDArray[np.float64], y: NDArray[np.float64], window: int
) -> NDArray[np.float64]: ...
def rows_needed(covariates: int) -> int: ...
def longest_lag(rows: int) -> int: ...
def sieve_parts() -> list[str]: ...
