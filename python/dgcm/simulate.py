"""Drifting series with a known answer: the tvAR(1), and the designs of arXiv:2504.21647.

A curve is a number, or a function of rescaled time u = t/n that accepts an array. `rng` is what
`numpy.random.default_rng` takes.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy import cos, exp, pi, sin
from numpy.typing import ArrayLike

from dgcm._aliases import Floats, Seed
from dgcm._checks import checked_int, checks_keywords

__all__ = ["additive_effect", "correlated_errors", "tvar", "unconditional"]

Curve: TypeAlias = float | Callable[[Floats], ArrayLike]

_MOST_ROWS = 50_000_000


@checks_keywords
def tvar(n: int, beta: Curve, sigma: Curve = 1.0, *, rng: Seed = None) -> Floats:
    """X_t = beta(t/n) X_{t-1} + sigma(t/n) e_t, with both curves held at u = 0 before the start.

    >>> tvar(500, lambda u: 0.9 * u, rng=0).shape
    (500,)
    """
    u = _clock(n)
    return _recurse(_on(u, beta, "beta"), _on(u, sigma, "sigma"), _shocks(u, rng))


@checks_keywords
def correlated_errors(
    n: int, rho: Curve = 0.0, k: float = 2, *, rng: Seed = None
) -> tuple[Floats, Floats, Floats]:
    """The paper's first design, as (x, y, z). The null holds when `rho` is 0.

    `rho` correlates the shocks of X and Y, and `k` sets how wiggly their means are in Z.
    """
    u, rng = _clock(n), np.random.default_rng(rng)
    z = _recurse(0.35 + 0.2 * cos(2 * pi * u), 1.0, _shocks(u, rng))
    x_error, y_error = _error_pair(u, rho, rng)
    u, bell = u[1:], exp(-z * z)
    x_scale = 0.2 + (0.5 + 0.25 * sin(2 * pi * u)) / (1 + exp(5 * z))
    y_scale = 0.5 + (0.4 + 0.2 * cos(2 * pi * u)) * bell * sin(z)
    x = (0.5 + 0.25 * cos(2 * pi * u)) * bell * sin(k * z) + x_scale * x_error
    y = (0.3 + 0.15 * sin(pi * u)) * bell * cos(k * z) + y_scale * y_error
    return x, y, z


@checks_keywords
def additive_effect(
    n: int, beta: Curve = 0.0, k: float = 2, *, rng: Seed = None
) -> tuple[Floats, Floats, Floats]:
    """The paper's second design, as (x, y, z). X adds `beta` times itself to Y."""
    u, rng = _clock(n), np.random.default_rng(rng)
    z = _recurse(0.5 + 0.25 * cos(pi * u), 1.0, _shocks(u, rng))
    x_error, y_error = (_recurse(0.45 + 0.3 * sin(2 * pi * u), 0.3, _shocks(u, rng)) for _ in "xy")
    mean = (0.4 + 0.2 * sin(2 * pi * u[1:])) * exp(-z * z) * sin(k * z)
    x = mean + x_error
    return x, mean + _on(u, beta, "beta")[1:] * x + y_error, z


@checks_keywords
def unconditional(
    n: int, rho: Curve = 0.0, k: float = 4, *, rng: Seed = None
) -> tuple[Floats, Floats]:
    """The paper's design without Z, as (x, y). `k` sets how wiggly the means are in time."""
    x_error, y_error = _error_pair(u := _clock(n), rho, np.random.default_rng(rng))
    u = u[1:]
    x = 0.5 + 0.25 * cos(k * pi * u) + (0.7 + 0.25 * sin(2 * pi * u)) * x_error
    y = 0.3 + 0.15 * sin(k * pi * u) + (0.9 + 0.2 * cos(2 * pi * u)) * y_error
    return x, y


def _clock(n: int) -> Floats:
    """0, 1/n, ..., 1. The first entry is the start, which is not returned."""
    return np.linspace(0, 1, checked_int("n", n, 1, _MOST_ROWS) + 1)


def _shocks(u: Floats, rng: Seed) -> Floats:
    return np.random.default_rng(rng).standard_normal(len(u))


def _on(u: Floats, curve: Curve, name: str) -> Floats:
    values = np.asarray(curve(u) if callable(curve) else curve, dtype=np.float64)
    if values.shape not in ((), u.shape) or not np.isfinite(values).all():
        raise ValueError(f"{name} must be a finite number, or a function that gives one for each u")
    return np.broadcast_to(values, u.shape)


def _recurse(beta: Floats, sigma: Floats | float, shocks: Floats) -> Floats:
    if np.abs(beta).max() > 1 or abs(beta[0]) == 1:
        raise ValueError("beta must stay between -1 and 1, and start strictly between them")
    scaled = (sigma * shocks).tolist()
    # The start is drawn from the stationary law of the first coefficients.
    path = [scaled[0] / math.sqrt(1 - beta[0] ** 2)]
    for coefficient, shock in zip(beta[1:].tolist(), scaled[1:], strict=True):
        path.append(coefficient * path[-1] + shock)
    return np.array(path[1:])


def _error_pair(u: Floats, rho: Curve, rng: np.random.Generator) -> tuple[Floats, Floats]:
    correlation = _on(u, rho, "rho")
    if np.abs(correlation).max() > 1:
        raise ValueError("rho must stay between -1 and 1")
    first = _shocks(u, rng)
    second = correlation * first + np.sqrt(1 - correlation**2) * _shocks(u, rng)
    x_beta, y_beta = 0.4 + 0.2 * sin(pi * u), 0.5 + 0.25 * sin(2 * pi * u)
    return _recurse(x_beta, 1.0, first), _recurse(y_beta, 1.0, second)
