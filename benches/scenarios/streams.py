"""Streams on which a misfit that X and Y share would add up. `rho` correlates their noise."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator

from .calendars import US_HOLIDAYS, dates, german_holidays
from .processes import Data, Floats, correlate

Stream = Callable[..., Data]


def around(rng: Generator, mean: Floats, z: Floats | None, rho: float) -> Data:
    e, f = correlate(*rng.standard_normal((2, len(mean))), rho)
    return mean + e, mean + f, z


def on_index(index: pd.DatetimeIndex, data: Data) -> Data:
    return pd.Series(data[0], index), pd.Series(data[1], index), data[2]


def weak_curves(rng: Generator, n: int, rho: float = 0.0) -> Data:
    z = rng.standard_normal((n, 10))
    return around(rng, 0.05 * (z**2 - 1).sum(axis=1), z, rho)


def curves_in_walks(rng: Generator, n: int, rho: float = 0.0) -> Data:
    z, (e, f) = rng.standard_normal((n, 10)), correlate(*rng.standard_normal((2, n)), rho)
    mean = 0.05 * (z**2 - 1).sum(axis=1)
    return mean + e.cumsum(), mean + f.cumsum(), z


def weak_products(rng: Generator, n: int, rho: float = 0.0) -> Data:
    z = rng.standard_normal((n, 5))
    pairs = z.sum(axis=1) ** 2 - (z**2).sum(axis=1)
    return around(rng, 0.035 * pairs + 0.1 * np.sin(3 * z).sum(axis=1), z, rho)


def weak_drifts(rng: Generator, n: int, rho: float = 0.0) -> Data:
    z = rng.standard_normal((n, 6))
    slopes = 0.12 * np.sin(np.arange(n)[:, None] / rng.uniform(50, 200, 6))
    return around(rng, (slopes * z).sum(axis=1), z, rho)


def codes(rng: Generator, n: int, rho: float = 0.0, count: int = 12) -> Data:
    code = rng.integers(count, size=n)
    return around(rng, 3 * rng.standard_normal(count)[code], 202401.0 + code, rho)


def breaks(rng: Generator, n: int, rho: float = 0.0, size: float = 3.0, every: int = 200) -> Data:
    """At random times, with normal sizes."""
    jumps = size * rng.standard_normal(n) * (rng.random(n) < 1 / every)
    return around(rng, jumps.cumsum(), None, rho)


def echo(rng: Generator, n: int, rho: float = 0.0, rows: int = 1) -> Data:
    """For so many `rows`, X repeats a passing shock of Y. At each time the two are independent."""
    shocks = rng.standard_normal(n + rows)
    repeated = np.convolve(shocks[:-1], np.ones(rows), "valid") / np.sqrt(rows)
    e, f = correlate(*rng.standard_normal((2, n)), rho)
    return e.cumsum() + repeated / 2, f.cumsum() + shocks[rows:] / 2, None


def holidays(rng: Generator, n: int, rho: float = 0.0, size: float = 2.0) -> Data:
    t = dates(rng, n)
    mean = -1.0 * (t.day_of_week >= 5) - size * german_holidays(t) + 0.5 * (t.day == 25)
    return on_index(t, around(rng, mean, None, rho))


def office_hours(rng: Generator, n: int, rho: float = 0.0) -> Data:
    """Hourly, across clock changes, and closed on holidays."""
    t = dates(rng, n, "h", "America/New_York")
    working = (t.day_of_week < 5) & ~t.tz_localize(None).normalize().isin(US_HOLIDAYS)
    return on_index(t, around(rng, 4.0 * (working & (t.hour > 7) & (t.hour < 18)), None, rho))


def shared_spike(rng: Generator, n: int, rho: float = 0.0) -> Data:
    z = rng.standard_normal(n)
    x, y, _ = around(rng, z + np.sin(2 * z), z, rho)
    x[n // 10] = y[n // 10] = 1e14
    return x, y, z


STREAMS: dict[str, Stream] = {
    "ten weak curves": weak_curves,
    "ten weak curves in random walks": curves_in_walks,
    "walks with an echo": echo,
    "walks with an echo of five rows": partial(echo, rows=5),
    "weak products and ripples": weak_products,
    "six slopes that drift weakly": weak_drifts,
    "codes like 202401": codes,
    "300 codes": partial(codes, count=300),
    "1,500 codes": partial(codes, count=1500),
    "25,000 codes": partial(codes, count=25_000),
    "a break every 200 rows": breaks,
    "a small break every 200 rows": partial(breaks, size=1.0),
    "a break every 50 rows": partial(breaks, every=50),
    "daily, with holidays": holidays,
    "hourly, with holidays": office_hours,
    "one shared spike": shared_spike,
}
