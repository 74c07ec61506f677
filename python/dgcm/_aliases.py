"""Names for the types of arrays and of public arguments."""

from __future__ import annotations

import datetime as dt
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Bools: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]

# Series and frames of pandas, polars and Arrow all count as array-like.
Data: TypeAlias = ArrayLike | Mapping[Any, ArrayLike]
ColumnName: TypeAlias = str | int | tuple[Hashable, ...]
Time: TypeAlias = float | str | dt.date | np.datetime64
Times: TypeAlias = ColumnName | ArrayLike | Sequence[Time]
Entities: TypeAlias = ColumnName | ArrayLike

Statistic: TypeAlias = Literal["cusum", "sum", "scan"]
Window: TypeAlias = Literal["auto", "published"] | int
Features: TypeAlias = Literal["linear", "nonlinear"]
Correction: TypeAlias = Literal["bh", "by", "holm", "none"] | None
Seed: TypeAlias = (
    int
    | np.integer[Any]
    | Sequence[int]
    | np.random.Generator
    | np.random.BitGenerator
    | np.random.SeedSequence
    | None
)


class Regressor(Protocol):
    """Anything that fits and predicts as scikit-learn's regressors do."""

    def fit(self, X: Any, y: Any, /) -> object: ...

    def predict(self, X: Any, /) -> ArrayLike: ...


# None is the default sieve, and a pair is one regressor for X and one for Y.
Regressors: TypeAlias = Regressor | Sequence[Regressor | None] | None
