"""True nulls that strain the method, kept so that the docs can say by how much."""

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from .processes import Data, Scenario, clock, collector, correlate, covariates, plus_noise, wave

STRAINING_NULLS: dict[str, Scenario] = {}
null = collector(STRAINING_NULLS)


@null
def sawtooth(rng: Generator, n: int) -> Data:
    """A season with a sharp edge and a period that is not a whole number of rows."""
    mean = 4 * (np.arange(n) % 25.3) / 25.3
    return plus_noise(rng, mean, mean, None)


@null
def square_wave(rng: Generator, n: int) -> Data:
    """Likewise, switching on and off."""
    mean = 2.0 * (wave(n, 30.44) > 0)
    return plus_noise(rng, mean, mean, None)


@null
def twelve_breaks(rng: Generator, n: int) -> Data:
    """Breaks at random times, some only a few rows apart."""
    mean = np.cumsum(rng.choice([-3, 3], 13))[np.searchsorted(np.sort(rng.random(12)), clock(n))]
    return plus_noise(rng, mean, mean, None)


@null
def folded_sum(rng: Generator, n: int) -> Data:
    """A kink along a sum of three covariates, none of which shows a slope."""
    z = covariates(rng, n, 3)
    return plus_noise(rng, np.abs(z.sum(axis=1)), np.abs(z.sum(axis=1)), z)


@null
def near_unit_root_predictor(rng: Generator, n: int) -> Data:
    """Yesterday's valuation ratio against today's return, with shocks correlated at -0.9."""
    a, b = correlate(*rng.standard_normal((2, n + 1)), -0.9)
    return lfilter([1], [1, -0.98], a)[:-1], b[1:], None


@null
def median_of_five(rng: Generator, n: int) -> Data:
    """Folds along ten planes in five dimensions, which take thousands of rows to learn."""
    z = covariates(rng, n, 5)
    mean = 1.5 * np.median(z, axis=1)
    return plus_noise(rng, mean, mean, z)
