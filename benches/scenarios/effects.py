"""Series and panels whose slope, response or change is known by construction.

Each generator takes the slope as a function of rescaled time, and returns a call's arguments.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

import dgcm

from .processes import clock

Slope = Callable[[np.ndarray], Any]
Arguments = dict[str, Any]
Noise = Callable[[Generator, int], np.ndarray]

BURN_IN = 100


def arma(phi: float, theta: float = 0.0, tails: float | None = None) -> Noise:
    def draw(rng: Generator, n: int) -> np.ndarray:
        size = n + BURN_IN
        shocks = rng.standard_t(tails, size) / 1.5 if tails else rng.standard_normal(size)
        return lfilter([1, theta], [1, -phi], shocks)[BURN_IN:]

    return draw


def series(
    rng: Generator,
    n: int,
    slope: Slope,
    own: Noise,
    noise: Noise,
    scales: Callable[[Generator, np.ndarray], tuple[Any, Any]] = lambda rng, u: (1, 1),
) -> Arguments:
    """X and Y share a season, a trend and a curved effect of Z, which drifts in Y."""
    u, z, season = clock(n), arma(0.6)(rng, n), np.cos(2 * np.pi * np.arange(n) / 7)
    x_scale, y_scale = scales(rng, u)
    x = np.sin(z) + season + 2 * u + x_scale * own(rng, n)
    y = slope(u) * x + (1 + u) * z + np.abs(z) / 2 - season + u**2 + y_scale * noise(rng, n)
    return {"x": x, "y": y, "z": z}


def _volatile(rng: Generator, u: np.ndarray) -> tuple[Any, Any]:
    scale = np.exp(0.15 * arma(0.95)(rng, len(u)))
    return scale, scale


def _crisis(rng: Generator, u: np.ndarray) -> tuple[Any, Any]:
    scale = 1 + 4 * (np.abs(u - 0.8) < 0.03)
    return scale, scale


def _turns_persistent(rng: Generator, n: int) -> np.ndarray:
    return np.where(clock(n) < 0.5, arma(0)(rng, n), arma(0.85)(rng, n))


def noise_grows_with_x(rng: Generator, n: int, slope: Slope) -> Arguments:
    x = arma(0.3)(rng, n)
    return {"x": x, "y": slope(clock(n)) * x + (0.3 + np.abs(x)) * arma(0)(rng, n)}


def shared_breaks(rng: Generator, n: int, slope: Slope) -> Arguments:
    level = rng.normal(0, 3, 4)[np.searchsorted(np.sort(rng.uniform(0.1, 0.9, 3)), clock(n))]
    x = level + arma(0.3)(rng, n)
    return {"x": x, "y": slope(clock(n)) * x + level + arma(0.3)(rng, n)}


def treatment(rng: Generator, n: int, slope: Slope) -> Arguments:
    x = np.cumsum(rng.random(n) < 0.08) % 2.0
    return {"x": x, "y": slope(clock(n)) * x + 2 * clock(n) + 0.4 * arma(0.7)(rng, n)}


def counts(rng: Generator, n: int, slope: Slope) -> Arguments:
    x = rng.poisson(2 + 3 * clock(n))
    return {"x": x, "y": rng.poisson(3 + slope(clock(n)) * x)}


def lingering(rng: Generator, n: int, slope: Slope) -> Arguments:
    """The effect of a white X lasts, so filtering both by the noise would shrink the slope."""
    x = arma(0)(rng, n)
    return {"x": x, "y": lfilter([1], [1, -0.7], slope(clock(n)) * x + arma(0)(rng, n))}


def delayed(rng: Generator, n: int, slope: Slope) -> Arguments:
    """Part of the slope comes through X's last value, with which the present one correlates."""
    x = arma(0.6)(rng, n + 1)
    return {"x": x[1:], "y": slope(clock(n)) * (0.4 * x[1:] + x[:-1]) + arma(0.6)(rng, n)}


def own_past(rng: Generator, n: int, slope: Slope) -> Arguments:
    """An autoregression, whose coefficient is the slope."""
    y = rng.standard_normal(n + 1)
    for row, kept in enumerate(np.broadcast_to(slope(clock(n)), n)):
        y[row + 1] += kept * y[row]
    return {"x": y[:-1], "y": y[1:]}


def predictor(rng: Generator, n: int, slope: Slope) -> Arguments:
    """Y's noise moves the future of a persistent X, as returns move a valuation ratio."""
    noise, other = rng.standard_normal((2, n + 1))
    x = lfilter([1], [1, -0.9], other / 2 - 0.85 * noise)[:-1]
    return {"x": x, "y": slope(clock(n)) * x + noise[1:]}


def short_dynamic_panel(rng: Generator, n: int, slope: Slope) -> Arguments:
    """Y follows its own past and that of X, which in turn follows Y's."""
    periods, units = 16, n // 4
    slopes, level = np.broadcast_to(slope(clock(periods)), periods), rng.normal(0, 1, units)
    x, y = np.zeros((2, units, periods + 20))
    for row in range(1, periods + 20):
        x[:, row] = 0.3 * x[:, row - 1] - 0.2 * y[:, row - 1] + level + rng.standard_normal(units)
        y[:, row] = 0.5 * y[:, row - 1] + slopes[max(row - 20, 0)] * x[:, row - 1] + level
        y[:, row] += rng.standard_normal(units)
    x, y, entity = x[:, 20:].ravel(), y[:, 20:].ravel(), np.repeat(np.arange(units), periods)
    return {"x": dgcm.lag(x), "y": y, "z": dgcm.lag(y), "entity": entity}


def panel(
    rng: Generator,
    n: int,
    slope: Slope,
    periods: int,
    phi: float = 0.5,
    common: bool = False,
    spread: float = 0.0,
) -> Arguments:
    """Of 4·n rows. The units differ in level and scale, and share a shock in each period."""
    units = 4 * n // periods

    def noise(count: int) -> np.ndarray:
        return arma(phi)(rng, count * (periods + 20)).reshape(count, -1)[:, 20:]

    level, scale = rng.normal(0, 3, (units, 1)), np.exp(rng.normal(0, 0.4, (units, 1)))
    z, shock = noise(units), noise(1)
    x = np.repeat(noise(1), units, 0) if common else level + shock + z / 2 + noise(units)
    slopes = slope(clock(periods)) + spread * rng.standard_normal((units, 1))
    y = slopes * x - level + shock + z + scale * noise(units)
    return {"x": x.ravel(), "y": y.ravel(), "z": z.ravel(), "entity": np.arange(x.size) // periods}


def _with(own: Noise, noise: Noise, **more: Any) -> Callable[..., Arguments]:
    return partial(series, own=own, noise=noise, **more)


SERIES = {
    "white noise": _with(arma(0), arma(0)),
    "AR(0.5)": _with(arma(0.5), arma(0.5)),
    "AR(0.9)": _with(arma(0.9), arma(0.9)),
    "random walks": _with(arma(1), arma(1)),
    "X walks, noise AR(0.7)": _with(arma(1), arma(0.7)),
    "X white, noise walks": _with(arma(0), arma(1)),
    "moving averages": _with(arma(0.5, 0.8), arma(0.8, -0.4)),
    "heavy tails": _with(arma(0.4, tails=3), arma(0.4, tails=3)),
    "shared volatility": _with(arma(0.3), arma(0.3), scales=_volatile),
    "a shared crisis": _with(arma(0.3), arma(0.3), scales=_crisis),
    "both calm down": _with(arma(0.6), arma(0.6), scales=lambda _, u: (3 - 2 * (u > 0.4),) * 2),
    "both turn persistent": _with(_turns_persistent, _turns_persistent),
    "noise grows with X": noise_grows_with_x,
    "shared breaks": shared_breaks,
    "on-and-off treatment": treatment,
    "counts": counts,
    "a lingering effect": lingering,
    "a delayed effect": delayed,
    "X is Y's past": own_past,
    "a persistent predictor": predictor,
}

PANELS = {
    "panel, 10 periods": partial(panel, periods=10),
    "panel, 100 periods": partial(panel, periods=100),
    "panel of random walks": partial(panel, periods=50, phi=1.0),
    "panel, slopes differ": partial(panel, periods=40, spread=0.3),
    "panel, X common to all": partial(panel, periods=100, common=True),
    "panel with lags, 16 periods": short_dynamic_panel,
}

# Each with the rescaled time at which it starts, if it is sudden.
CHANGES: dict[str, tuple[Slope, float | None]] = {
    "break at 0.5": (lambda u: 0.3 + 0.4 * (u > 0.5), 0.5),
    "break at 0.85": (lambda u: 0.3 + 0.5 * (u > 0.85), 0.85),
    "temporary": (lambda u: 0.3 + 0.5 * (np.abs(u - 0.45) < 0.1), 0.35),
    "drift": (lambda u: 0.2 + 0.6 * u, None),
    "wave": (lambda u: 0.5 + 0.4 * np.sin(3 * np.pi * u), None),
}

HORIZONS = 0, 1, 4, 10


def responding(
    rng: Generator, n: int, kept: float, feedback: float = 0.0, units: int = 1
) -> tuple[Arguments, np.ndarray]:
    """A trending autoregression in X and Y, and Y's response to X's shock at `HORIZONS`."""
    step, impact = np.array([[0.5, feedback], [0.2, kept]]), np.array([[1, 0], [0.5, 1]])
    state, rows = np.zeros((2, units)), []
    for shocks in rng.standard_normal((n + BURN_IN, 2, units)):
        rows.append(state := step @ state + impact @ shocks)
    x, y = np.transpose(rows[BURN_IN:], (1, 2, 0)) + rng.normal(0, 2, (units, 1)) + 3 * clock(n)
    truth = np.array([(np.linalg.matrix_power(step, h) @ impact)[1, 0] for h in HORIZONS])
    entity = np.arange(x.size) // n if units > 1 else None
    return {"x": x.ravel(), "y": y.ravel(), "entity": entity}, truth


RESPONSES = {
    "fading, 200 rows": partial(responding, n=200, kept=0.5),
    "persistent, 200 rows": partial(responding, n=200, kept=0.9),
    "permanent, 500 rows": partial(responding, n=500, kept=1.0),
    "feedback, 500 rows": partial(responding, n=500, kept=0.8, feedback=-0.3),
    "20 units of 60 rows": partial(responding, n=60, kept=0.7, units=20),
    "100 units of 25 rows": partial(responding, n=25, kept=0.5, units=100),
}
