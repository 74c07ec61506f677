"""Graphs with same-time links, tables without any link, and pairs with or without a direction."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator

from .calendars import US_HOLIDAYS, dates
from .processes import BURN_IN, Floats, ar, clock, wave

Links = set[tuple[int, int, int]]
Noise = Callable[[Generator, int], Floats]


def normal(rng: Generator, n: int) -> Floats:
    return rng.standard_normal(n)


def skewed(rng: Generator, n: int) -> Floats:
    return rng.exponential(size=n) - 1


def heavy(rng: Generator, n: int) -> Floats:
    return rng.standard_t(4, n) / np.sqrt(2)


def uniform(rng: Generator, n: int) -> Floats:
    return rng.uniform(-1, 1, n) * np.sqrt(3)


def drifting(rng: Generator, n: int) -> Floats:
    return normal(rng, n) * np.exp(0.6 * np.sin(2 * np.pi * (clock(n) + rng.random())))


_BENDS = np.abs, np.sin, np.cos, lambda x: 2 * np.tanh(x), lambda x: np.maximum(x, 0)


def structural(
    rng: Generator, n: int = 600, d: int = 6, noise: Noise = normal, bent: bool = False,
    seasonal: bool = False,
) -> tuple[Floats, Links]:  # fmt: skip
    """1.3 links a series at the lags 0 to 2, without feedback. If `bent`, the lagged ones are
    curves; if `seasonal`, a trend, a season and a break drive every series."""
    pairs = [(source, target) for target in range(d) for source in range(target)]
    chosen = rng.choice(len(pairs), round(1.3 * d), replace=False)
    links = {(*pairs[k], int(rng.integers(3))) for k in chosen}
    rows = n + BURN_IN
    data = np.column_stack([noise(rng, rows) for _ in range(d)])
    for target in range(d):
        if seasonal:
            shapes = clock(rows) ** 2, wave(rows, 12, rng.random()), clock(rows) > 0.7
            data[:, target] += rng.uniform(0.5, 1.5, 3) @ np.array(shapes)
        for source, _, lag in sorted(link for link in links if link[1] == target):
            cause = np.roll(data[:, source], lag)
            cause = 1.5 * _BENDS[rng.integers(len(_BENDS))](cause) if bent and lag else cause
            data[:, target] += rng.choice([-1, 1]) * rng.uniform(0.25, 0.5) * cause
        memory = rng.uniform(0, 0.7)
        for t in range(1, rows):
            data[t, target] += memory * data[t - 1, target]
    order = rng.permutation(d)
    return data[BURN_IN:, np.argsort(order)], {
        (int(order[s]), int(order[t]), k) for s, t, k in links
    }


def joint_drivers(rng: Generator, n: int = 600) -> tuple[Floats, Links]:
    """Two series follow the same function of three drivers, a row apart, and not each other."""
    a, b, c = (ar(rng, n, 0.5) for _ in range(3))
    joint = a * b + np.sin(a + c) + np.abs(b - c)
    followers = [np.roll(joint, lag) + normal(rng, n) for lag in (1, 2)]
    return np.column_stack([a, b, c, *followers]), {(s, 2 + k, k) for s in range(3) for k in (1, 2)}


def drifting_driver(rng: Generator, n: int = 600) -> tuple[Floats, Links]:
    """Likewise for one driver whose effect wanders and breaks."""
    driver = ar(rng, n, 0.5)
    slope = 1 + np.sin(5 * np.pi * clock(n)) * 0.7 - (clock(n) > 0.6)
    followers = [slope * np.roll(driver, lag) + ar(rng, n, 0.3) for lag in (1, 2)]
    return np.column_stack([driver, *followers]), {(0, 1, 1), (0, 2, 2)}


STRUCTURES: dict[str, Callable[[Generator], tuple[Floats, Links]]] = {
    "normal shocks": structural,
    "skewed shocks": partial(structural, noise=skewed),
    "heavy tails": partial(structural, noise=heavy),
    "drifting variances": partial(structural, noise=drifting),
    "curved links": partial(structural, bent=True),
    "trend, season and break": partial(structural, seasonal=True),
    "curved and seasonal": partial(structural, bent=True, seasonal=True),
    "200 rows": partial(structural, n=200),
    "drivers that act jointly": joint_drivers,
    "a driver whose effect wanders": drifting_driver,
}


def _six(series: Callable[[], Floats]) -> Floats:
    return np.column_stack([series() for _ in range(6)])


def sharing_seasons(rng: Generator, n: int) -> Floats:
    shared = 5 * clock(n) ** 2 + 2 * wave(n, 12) + wave(n, 7)
    return _six(lambda: rng.uniform(0.5, 1.5) * shared + ar(rng, n, 0.5))


def sharing_holidays(rng: Generator, n: int = 1461) -> pd.DataFrame:
    t = dates(rng, n)
    shared = (
        4 * clock(n) ** 2 + wave(n, 365.25) - 2 * (t.day_of_week >= 5) - 4 * t.isin(US_HOLIDAYS)
    )
    return pd.DataFrame(_six(lambda: rng.uniform(0.5, 1.5) * shared + ar(rng, n, 0.5)), t)


def sharing_breaks(rng: Generator, n: int = 600) -> Floats:
    shared = sum(rng.choice([-2, 2]) * (clock(n) > rng.uniform(0.1, 0.9)) for _ in range(2))
    return _six(lambda: rng.uniform(0.5, 1.5) * shared + ar(rng, n, 0.5))


def sharing_volatility(rng: Generator, n: int = 600) -> Floats:
    scale = np.exp(0.2 * ar(rng, n, 0.95))
    return _six(lambda: scale * heavy(rng, n))


EMPTY: dict[str, Callable[[Generator], Floats | pd.DataFrame]] = {
    "a trend and two seasons, 300 rows": partial(sharing_seasons, n=300),
    "a trend and two seasons, 1,000 rows": partial(sharing_seasons, n=1000),
    "a trend, seasons and holidays, four years": sharing_holidays,
    "two breaks": sharing_breaks,
    "clustered volatility": sharing_volatility,
    "nothing, as random walks": lambda rng: _six(lambda: normal(rng, 600).cumsum()),
    "nothing, as slow levels under noise": lambda rng: _six(
        lambda: 0.3 * ar(rng, 600, 0.97) + normal(rng, 600)
    ),
}


def pair(
    rng: Generator, noise: Noise = normal, effect: Callable[[Floats], Floats] = lambda x: 0.7 * x
) -> Floats:
    """The first column moves the second at the same time."""
    cause = noise(rng, 1000)
    return np.column_stack([cause, effect(cause) + noise(rng, 1000)])


def with_memory(rng: Generator, shocks_only: bool) -> Floats:
    """The first column's value moves the second, or else only their shocks are correlated."""
    data = pair(rng)
    for t in range(1, len(data)):
        past = 0.6 * data[t - 1]
        data[t] += past + np.array([0, 0 if shocks_only else 0.7 * past[0]])
    return data


PAIRS: dict[str, Callable[[Generator], Floats]] = {
    "normal shocks": pair,
    "normal shocks, one volatility": lambda rng: (
        pair(rng) * np.exp(0.2 * ar(rng, 1000, 0.95))[:, None]
    ),
    "correlated shocks, with memory": partial(with_memory, shocks_only=True),
    "a cause with memory": partial(with_memory, shocks_only=False),
    "skewed shocks": partial(pair, noise=skewed),
    "heavy tails": partial(pair, noise=heavy),
    "uniform shocks": partial(pair, noise=uniform),
    "drifting variances": partial(pair, noise=drifting),
    "a drifting slope": partial(pair, effect=lambda x: (0.3 + clock(len(x))) * x),
    "a saturating effect": partial(pair, effect=lambda x: 2 * np.tanh(2 * x)),
    "a convex effect": partial(pair, effect=lambda x: x + 0.4 * x**2),
}
