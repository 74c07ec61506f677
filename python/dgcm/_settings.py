"""The options of a test, checked once."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from dgcm import _engine
from dgcm._types import Features, Statistic, Window, check_choice, checked_float, checked_int


class Options(TypedDict, total=False):
    """The options of `independence_test` that other entry points pass through."""

    regressor: Any
    statistic: Statistic
    norm: float
    window: Window
    standardize: bool
    features: Features
    n_resamples: int
    alpha: float
    rng: Any


@dataclass(frozen=True)
class Settings:
    regressors: tuple[Any, Any]
    statistic: Statistic
    norm: float
    window: Window
    standardize: bool
    features: Features
    n_resamples: int
    alpha: float
    seed: int


def checked_settings(
    *,
    regressor: Any = None,
    statistic: Statistic = "cusum",
    norm: float = math.inf,
    window: Window = "auto",
    standardize: bool = True,
    features: Features = "linear",
    n_resamples: int = 4999,
    alpha: float = 0.05,
    rng: Any = 0,
) -> Settings:
    check_choice("statistic", statistic, ("cusum", "sum", "scan"))
    check_choice("features", features, ("linear", "nonlinear"))
    if isinstance(window, str):
        check_choice("window", window, ("auto", "published"), ", or a number of rows")
    else:
        window = checked_int("window", window, 1)
    if not isinstance(standardize, bool | np.bool_):
        raise TypeError(f"standardize must be True or False, got {standardize!r}")
    settings = Settings(
        regressors=_checked_regressors(regressor),
        statistic=statistic,
        norm=checked_float("norm", norm),
        window=window,
        standardize=bool(standardize),
        features=features,
        n_resamples=checked_int("n_resamples", n_resamples, 1, _engine.MAX_DRAWS),
        alpha=checked_float("alpha", alpha),
        seed=_seed(rng),
    )
    _engine.check_settings(settings)
    return settings


def _seed(rng: Any) -> int:
    try:
        return int(np.random.default_rng(rng).integers(2**63))
    except (TypeError, ValueError) as error:
        message = f"rng must be a non-negative seed, a numpy Generator or None, got {rng!r}"
        raise type(error)(message) from error


def _checked_regressors(regressor: Any) -> tuple[Any, Any]:
    pair = tuple(regressor) if isinstance(regressor, tuple | list) else (regressor, regressor)
    if len(pair) != 2:
        raise ValueError(f"regressor must be one estimator or a pair, got {len(pair)} of them")
    for one in pair:
        is_estimator = hasattr(one, "fit") and hasattr(one, "predict") and not isinstance(one, type)
        if one is not None and not is_estimator:
            raise TypeError(f"regressor must be an instance with fit and predict, got {one!r}")
    return pair[0], pair[1]
