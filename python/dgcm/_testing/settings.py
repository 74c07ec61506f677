"""The options of a test: their defaults, and their checks."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, ParamSpec, TypedDict, TypeVar, Unpack, get_args

import numpy as np

from dgcm import _core
from dgcm._aliases import Features, Regressor, Regressors, Seed, Statistic, Window
from dgcm._checks import check_choice, checked_float, checked_int, checks_keywords

P = ParamSpec("P")
T = TypeVar("T")


class Options(TypedDict, total=False):
    """The options of `independence_test`, for the entry points that pass them through."""

    regressor: Regressors
    statistic: Statistic
    norm: float
    window: Window
    standardize: bool
    features: Features
    n_resamples: int
    alpha: float
    rng: Seed


class _Defaults(NamedTuple):
    regressor: Regressors = None
    statistic: Statistic = "cusum"
    norm: float = math.inf
    window: Window = "auto"
    standardize: bool = True
    features: Features = "linear"
    n_resamples: int = 4999
    alpha: float = 0.05
    rng: Seed = 0


DEFAULT = _Defaults()


@dataclass(frozen=True)
class Settings:
    """Checked options, with the regressors of X and Y apart, and the seed drawn."""

    regressors: tuple[Regressor | None, Regressor | None]
    statistic: Statistic
    norm: float
    window: Window
    standardize: bool
    features: Features
    n_resamples: int
    alpha: float
    seed: int

    def for_core(self) -> _core.Options:
        """Raises if the core does not know a name, or a number is out of its range."""
        return _core.Options(
            statistic=self.statistic,
            norm=self.norm,
            window=self.window,
            standardize=self.standardize,
            draws=self.n_resamples,
            alpha=self.alpha,
            seed=self.seed,
        )


def checked_settings(**options: Unpack[Options]) -> Settings:
    given = _Defaults(**options)
    check_choice("features", given.features, get_args(Features))
    if not isinstance(given.statistic, str):
        raise TypeError(f"statistic must be a name, such as 'sum', got {given.statistic!r}")
    if not isinstance(given.standardize, bool | np.bool_):
        raise TypeError(f"standardize must be True or False, got {given.standardize!r}")
    window = given.window
    settings = Settings(
        regressors=_checked_regressors(given.regressor),
        statistic=given.statistic,
        norm=checked_float("norm", given.norm),
        window=window if isinstance(window, str) else checked_int("window", window, 1),
        standardize=bool(given.standardize),
        features=given.features,
        n_resamples=checked_int("n_resamples", given.n_resamples, 1, _core.MAX_DRAWS),
        alpha=checked_float("alpha", given.alpha),
        seed=_seed(given.rng),
    )
    settings.for_core()
    return settings


def takes_options(function: Callable[P, T]) -> Callable[P, T]:
    """Spells out ``**options`` in the signature that `help` shows, and refuses other keywords."""
    signature = inspect.signature(function)
    own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
    options = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
        for name, default in DEFAULT._asdict().items()
    ]
    vars(function)["__signature__"] = signature.replace(parameters=own + options)
    return checks_keywords(function)


def _seed(rng: Seed) -> int:
    try:
        return int(np.random.default_rng(rng).integers(2**63))
    except (TypeError, ValueError) as error:
        message = f"rng must be a non-negative seed, a numpy Generator or None, got {rng!r}"
        raise type(error)(message) from error


def _checked_regressors(regressor: Any) -> tuple[Regressor | None, Regressor | None]:
    pair = tuple(regressor) if isinstance(regressor, tuple | list) else (regressor, regressor)
    if len(pair) != 2:
        raise ValueError(f"regressor must be one estimator or a pair, got {len(pair)} of them")
    for one in pair:
        is_estimator = hasattr(one, "fit") and hasattr(one, "predict") and not isinstance(one, type)
        if one is not None and not is_estimator:
            raise TypeError(f"regressor must be an instance with fit and predict, got {one!r}")
    return pair[0], pair[1]
