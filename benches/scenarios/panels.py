"""Panels whose answer is known, as long frames with the columns `unit` and `t`."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.signal import lfilter

import dgcm

from .processes import Floats, clock, wave

_BURN_IN = 50


class Case(NamedTuple):
    draw: Callable[..., pd.DataFrame]
    units: int
    times: int
    granger: bool = False


def rejects(case: Case, rng: Generator) -> bool:
    data = case.draw(rng, case.units, case.times)
    options: dict[str, Any] = {"data": data, "entity": "unit", "time": "t", "n_resamples": 499}
    if case.granger:
        return dgcm.granger_test("x", "y", **options).reject
    return dgcm.independence_test("x", "y", "z" if "z" in data else None, **options).reject


def long(**columns: Floats) -> pd.DataFrame:
    unit, t = np.indices(columns["x"].shape).reshape(2, -1)
    return pd.DataFrame({"unit": unit, "t": t} | {k: v.ravel() for k, v in columns.items()})


def noise(rng: Generator, units: int, times: int, phi: float = 0.5, factor: float = 0.0) -> Floats:
    """With a `factor`, all units load unequally on one random series."""
    shocks = rng.standard_normal((units, times + _BURN_IN))
    shocks += factor * rng.normal(1, 1, (units, 1)) * rng.standard_normal(times + _BURN_IN)
    return lfilter([1], [1, -phi], shocks)[:, _BURN_IN:]


def confounded(
    rng: Generator, units: int, times: int, beta: Any = 0.0, **kind: float
) -> pd.DataFrame:
    """X and Y share each unit's level and trend, a shock in each period, and a curve in Z."""
    z, (level, trend) = noise(rng, units, times), 2 * rng.standard_normal((2, units, 1))
    mean = level + trend * clock(times) + rng.standard_normal(times) + np.tanh(z) + z**2 / 4
    e, f = (noise(rng, units, times, **kind) for _ in "xy")
    return long(x=mean + e, y=mean + beta * e + f, z=z)


def unbalanced(rng: Generator, units: int, times: int, beta: float = 0.0) -> pd.DataFrame:
    data = confounded(rng, units, times, beta)
    first, last = rng.integers(times // 3, size=(2, units))[:, data.unit]
    return data[(data.t >= first) & (data.t < times - last)]


def own(mean: Callable[[Floats, Floats, int], Floats]) -> Callable[..., pd.DataFrame]:
    """X and Y share ``mean(a, z, times)``, where a is a normal number for each unit."""

    def draw(rng: Generator, units: int, times: int) -> pd.DataFrame:
        z, e, f = (noise(rng, units, times) for _ in "zxy")
        shared = mean(rng.standard_normal((units, 1)), z, times)
        return long(x=shared + e, y=shared + f, z=z)

    return draw


def common_price(rng: Generator, units: int, times: int, beta: float = 0.0) -> pd.DataFrame:
    """X is the same for all units. Y shares its season, and has common shocks of its own."""
    price, shocks = noise(rng, 2, times)
    y = wave(times, 12) + beta * price + shocks + noise(rng, units, times)
    return long(x=np.tile(wave(times, 12) + price, (units, 1)), y=y)


def with_idle_units(rng: Generator, units: int, times: int) -> pd.DataFrame:
    """In a quarter of the units, X and Y are always zero."""
    active, shared = np.arange(units)[:, None] % 4 > 0, rng.standard_normal(times)
    x, y = (active * (shared + noise(rng, units, times, 0)) for _ in "xy")
    return long(x=x, y=y)


def in_groups(rng: Generator, units: int, times: int) -> pd.DataFrame:
    """X is the same within each of two groups, and Y has a shock for each."""
    x, shocks = rng.standard_normal((2, 2, times))[:, np.arange(units) % 2]
    return long(x=x, y=shocks + noise(rng, units, times, 0))


def in_blocks(rng: Generator, units: int, times: int) -> pd.DataFrame:
    """Every four units share a random series in X, and another in Y."""
    x, y = (noise(rng, units // 4, times)[np.arange(units) // 4] for _ in "xy")
    return long(x=x + noise(rng, units, times), y=y + noise(rng, units, times))


def unlike(rng: Generator, units: int, times: int) -> pd.DataFrame:
    """The units differ in memory, and X and Y have seasons of unrelated phases in each."""
    memories, phases = rng.uniform(-0.5, 1, units), rng.uniform(0, 7, (2, units, 1))
    x, y = (
        np.concatenate([noise(rng, 1, times, phi) for phi in memories]) + wave(times, 4, phase)
        for phase in phases
    )
    return long(x=x, y=y)


def smooth_walks(rng: Generator, units: int, times: int) -> pd.DataFrame:
    """Like price levels, whose steps are persistent themselves."""
    x, y = (noise(rng, units, times, 0.9).cumsum(axis=1) for _ in "xy")
    return long(x=x, y=y)


def episode(rng: Generator, units: int, times: int) -> pd.DataFrame:
    """A slope of 0.6 in all units, for the third quarter of the periods."""
    return confounded(rng, units, times, 0.6 * (4 * np.arange(times) // times == 2))


def opposite(rng: Generator, units: int, times: int, beta: float) -> pd.DataFrame:
    return confounded(rng, units, times, np.resize([beta, -beta], (units, 1)))


def dynamic(
    rng: Generator, units: int, times: int, beta: float = 0.0, phi: float = 0.4, spread: float = 0.0
) -> pd.DataFrame:
    """Y feeds back into X and their shocks correlate, which biases fixed effects in short panels.

    With a `spread`, the units differ in size and in trend.
    """
    a, b = rng.standard_normal((2, units, times + _BURN_IN))
    x, y = np.zeros((2, *a.shape))
    for t in range(1, a.shape[1]):
        x[:, t] = 0.5 * x[:, t - 1] + 0.2 * y[:, t - 1] + a[:, t]
        y[:, t] = phi * y[:, t - 1] + beta * x[:, t - 1] + 0.6 * a[:, t] + 0.8 * b[:, t]
    level, trend, size = rng.standard_normal((3, units, 1))
    mean, size = 2 * level + 2 * spread * trend * clock(times), np.exp(spread * size)
    return long(x=size * (mean + x[:, _BURN_IN:]), y=size * (mean + y[:, _BURN_IN:]))


own_slopes = own(lambda a, z, _: (1 + a / 2) * z)
own_curves = own(lambda a, z, _: a * np.cos(z))
own_seasons = own(lambda a, _, times: 2 * wave(times, 12, 3 * a))
few_seasons = own(lambda a, _, times: 3 * (a > 1.3) * wave(times, 6, 20 * a))
own_breaks = own(lambda a, _, times: 3 * (clock(times) > 0.5 + a / 5))
small_breaks = own(lambda a, _, times: 1.5 * (clock(times) > 0.5 + a / 5))
SHAPES = (5, 200), (20, 50), (200, 10)

NULLS = {
    **{f"confounded {n}×{t}": Case(confounded, n, t) for n, t in SHAPES},
    "common factors 20×100": Case(partial(confounded, factor=1.0), 20, 100),
    "random walks 20×50": Case(partial(confounded, phi=1.0), 20, 50),
    "smooth walks 30×80": Case(smooth_walks, 30, 80),
    "entering and leaving 30×60": Case(unbalanced, 30, 60),
    "own slopes 200×10": Case(own_slopes, 200, 10),
    "own curves 200×10": Case(own_curves, 200, 10),
    "own seasons 20×40": Case(own_seasons, 20, 40),
    "own seasons 200×10": Case(own_seasons, 200, 10),
    "seasons in a tenth of 100×40": Case(few_seasons, 100, 40),
    **{f"own breaks {n}×{t}": Case(own_breaks, n, t) for n, t in ((5, 120), (20, 40), (200, 10))},
    "blocks of units 40×50": Case(in_blocks, 40, 50),
    "unlike units 60×30": Case(unlike, 60, 30),
    "common X 20×100": Case(common_price, 20, 100),
    "idle units 8×60": Case(with_idle_units, 8, 60),
    "Granger, X shared in groups 8×60": Case(in_groups, 8, 60, True),
    **{f"Granger {n}×{t}": Case(dynamic, n, t, True) for n, t in (*SHAPES, (2000, 10))},
    "Granger, random walks 20×40": Case(partial(dynamic, phi=1.0), 20, 40, True),
    "Granger, own sizes and trends 200×10": Case(partial(dynamic, spread=1.5), 200, 10, True),
}
STRAINING = {
    "small own breaks 20×40": Case(small_breaks, 20, 40),
    "small own breaks 200×10": Case(small_breaks, 200, 10),
}
LINKS = {
    **{f"slope 0.16, {n}×{t}": Case(partial(confounded, beta=0.16), n, t) for n, t in SHAPES},
    "slopes ±0.25, 10×200": Case(partial(opposite, beta=0.25), 10, 200),
    "slopes ±0.3, 40×50": Case(partial(opposite, beta=0.3), 40, 50),
    "slopes ±0.4, 100×20": Case(partial(opposite, beta=0.4), 100, 20),
    "an episode, 15×96": Case(episode, 15, 96),
    "common X, slope 0.5, 20×100": Case(partial(common_price, beta=0.5), 20, 100),
    "Granger, slope 0.15, 5×200": Case(partial(dynamic, beta=0.15), 5, 200, True),
    "Granger, slope 0.15, 20×50": Case(partial(dynamic, beta=0.15), 20, 50, True),
    "Granger, slope 0.25, 200×10": Case(partial(dynamic, beta=0.25), 200, 10, True),
}
