"""True nulls whose shared mean is a function of Z that no short list of terms draws."""

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from .processes import Data, Scenario, clock, collector, covariates, plus_noise, wave

CONFOUNDED_NULLS: dict[str, Scenario] = {}
null = collector(CONFOUNDED_NULLS)


def shared(rng: Generator, mean: np.ndarray, z: np.ndarray | None, size: float = 2.0) -> Data:
    mean = size * mean / mean.std()
    return plus_noise(rng, mean, mean, z)


def layer(rng: Generator, z: np.ndarray, width: int) -> np.ndarray:
    return z @ rng.normal(0, z.shape[1] ** -0.5, (z.shape[1], width)) + rng.normal(0, 0.5, width)


@null
def rectified_network(rng: Generator, n: int) -> Data:
    z = covariates(rng, n, 4)
    return shared(rng, np.maximum(layer(rng, z, 12), 0) @ rng.standard_normal(12), z)


@null
def network_among_idle(rng: Generator, n: int) -> Data:
    """Three covariates matter, and seven do not."""
    z = covariates(rng, n, 10)
    return shared(rng, np.tanh(1.5 * layer(rng, z[:, :3], 15)) @ rng.standard_normal(15), z)


@null
def hills(rng: Generator, n: int) -> Data:
    z = covariates(rng, n, 3)
    distances = ((z[:, None] - rng.standard_normal((8, 3))) ** 2).sum(axis=2)
    return shared(rng, np.exp(-distances / 2) @ rng.standard_normal(8), z)


@null
def largest_of_four(rng: Generator, n: int) -> Data:
    z = covariates(rng, n, 4)
    return shared(rng, z.max(axis=1), z, 1.5)


@null
def distance(rng: Generator, n: int) -> Data:
    z = covariates(rng, n, 4)
    return shared(rng, np.hypot(z[:, 0] - z[:, 1], z[:, 2] - z[:, 3]), z, 1.5)


@null
def friedman(rng: Generator, n: int) -> Data:
    """Friedman's first function (1991)."""
    z = rng.random((n, 5))
    a, b, c, d, e = z.T
    return shared(rng, 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e, z, 4.9)


@null
def steep_network(rng: Generator, n: int) -> Data:
    """An odd function, so no pair of covariates shows an interaction."""
    z = covariates(rng, n, 5)
    return shared(rng, np.tanh(z @ rng.normal(0, 0.8, (5, 30))) @ rng.standard_normal(30), z, 1.5)


@null
def twenty_kinks(rng: Generator, n: int) -> Data:
    z = covariates(rng, n, 20)
    return shared(rng, np.abs(z - rng.normal(0, 0.5, 20)).sum(axis=1), z)


@null
def seasonal_slope(rng: Generator, n: int) -> Data:
    z = covariates(rng, n, 1)
    return shared(rng, wave(n, 19.5) * z[:, 0], z, 1.0)


@null
def heavy_squares(rng: Generator, n: int) -> Data:
    """Measured precisely, so that the least misfit would show."""
    z = rng.standard_t(4, (n, 3))
    return shared(rng, (z**2).sum(axis=1), z, 100.0)


@null
def rough_season(rng: Generator, n: int) -> Data:
    """Ten cycles of a pattern as jagged as a random walk."""
    steps = rng.standard_normal(n // 10)
    return shared(rng, np.resize(np.cumsum(steps - steps.mean()), n), None)


@null
def twenty_five_curves(rng: Generator, n: int) -> Data:
    z = covariates(rng, n, 25)
    return shared(rng, np.sin(1.3 * z + rng.uniform(0, 2 * np.pi, 25)).sum(axis=1), z)


@null
def twelve_drifting_slopes(rng: Generator, n: int) -> Data:
    z = covariates(rng, n, 12)
    slopes = np.sin(2 * np.pi * (clock(n)[:, None] * rng.uniform(0.3, 1.2, 12) + rng.random(12)))
    return shared(rng, (slopes * z).sum(axis=1), z, 1.5)


@null
def wandering_slope(rng: Generator, n: int) -> Data:
    z = covariates(rng, n, 2)
    slope = lfilter([n**-0.5], [1, -1], rng.standard_normal(n))
    return shared(rng, (1 + slope) * z[:, 0] + z[:, 1], z, 3.0)


@null
def multiplicative(rng: Generator, n: int) -> Data:
    z = covariates(rng, n, 3)
    mean = np.exp(z @ [0.4, -0.3, 0.2] + clock(n) + 0.3 * np.sin(np.pi * np.arange(n) / 6))
    x, y = mean * np.exp(0.15 * rng.standard_normal((2, n)))
    return x, y, z


@null
def logistic(rng: Generator, n: int) -> Data:
    z = covariates(rng, n, 4)
    x, y = 1.0 * (rng.logistic(size=(2, n)) < z @ [2, -2, 1.5, 1] + 2 * clock(n) - 1)
    return x, y, z


@null
def postcodes(rng: Generator, n: int) -> Data:
    """A numeric code with an effect of its own at each value, and four rows for each."""
    code = rng.integers(n // 4, size=n)
    return shared(rng, rng.standard_normal(n)[code], 10_000.0 + 7 * code[:, None], 1.0)


@null
def common_and_rare_codes(rng: Generator, n: int) -> Data:
    """Likewise, with a few values on most rows and most values on one."""
    code = np.minimum(rng.zipf(1.2, n), n) - 1
    return shared(rng, rng.standard_normal(n)[code], 1.0 * code[:, None], 1.0)
