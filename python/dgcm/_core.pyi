from collections.abc import Sequence
from typing import Any, final

from dgcm._settings import Settings
from dgcm._types import Floats

_Finding = tuple[str, list[int], float | None]

MAX_COLUMNS: int
MAX_DRAWS: int
MIN_ROWS: int
VERSION: str

@final
class Selection:
    def weights(self) -> Floats | None: ...

@final
class Design:
    def __new__(
        cls,
        z: Floats,
        time: Floats,
        periods: Sequence[float],
        breaks: Sequence[float],
        standardize: bool,
    ) -> Design: ...
    def select(
        self, columns: Sequence[Floats], pooled: int, threads: int
    ) -> list[Selection | None]: ...
    def residuals(
        self, selections: Sequence[Selection], threads: int
    ) -> tuple[list[Floats | None], tuple[int, list[float]], list[_Finding]]: ...
    def fit(self, values: Floats) -> tuple[str, list[_Finding]]: ...

def available_threads() -> int: ...
def check_settings(settings: Settings) -> None: ...
def check_size(rows: int, columns: tuple[int, int, int], products: int) -> None: ...
def covariance_factors(x: Floats, y: Floats, window: int) -> Floats: ...
def predict(model: str, z: Floats, time: Floats) -> Floats: ...
def rows_needed(covariates: int) -> int: ...
def run_test(
    x: Floats,
    y: Floats,
    pairs: Sequence[tuple[int, int]],
    absorbed: tuple[int, Sequence[float]],
    settings: Settings,
    threads: int,
) -> dict[str, Any]: ...
def standardize(residual: Floats) -> Floats | None: ...
