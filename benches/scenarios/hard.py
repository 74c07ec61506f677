"""True nulls of the awkward kinds that users bring."""

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from .processes import Data, Scenario, ar, clock, collector, covariates, plus_noise, unit_ar, wave

HARD_NULLS: dict[str, Scenario] = {}
null = collector(HARD_NULLS)


@null
def poisson(rng: Generator, n: int) -> Data:
    """Counts with a log-linear rate in Z and time."""
    z = unit_ar(rng, n, 0.6)
    return (
        rng.poisson(np.exp(0.5 + 0.6 * z + clock(n))),
        rng.poisson(np.exp(1 + 0.5 * z - clock(n))),
        z,
    )


@null
def epidemic_counts(rng: Generator, n: int) -> Data:
    """Overdispersed counts sharing three sharp epidemic waves."""
    m = 2 + sum(
        a * np.exp(-0.5 * ((clock(n) - c) / 0.03) ** 2)
        for a, c in [(60, 0.2), (150, 0.55), (90, 0.8)]
    )
    return (
        rng.poisson(m * rng.gamma(20, 1 / 20, n)),
        rng.poisson(0.3 * m * rng.gamma(20, 1 / 20, n)),
        None,
    )


@null
def rare_events(rng: Generator, n: int) -> Data:
    """Two binary series with about 3% ones."""
    z = unit_ar(rng, n, 0.6)
    p = expit(-3.6 + 0.5 * z)
    return 1.0 * (rng.random(n) < p), 1.0 * (rng.random(n) < p), z


@null
def lognormal(rng: Generator, n: int) -> Data:
    """Lognormal series, multiplicative in Z."""
    z = unit_ar(rng, n, 0.5)
    x, y, z = plus_noise(rng, 0.5 * z, 0.5 * z, z)
    return np.exp(x), np.exp(y), z


@null
def drifting_season(rng: Generator, n: int) -> Data:
    """A period-12 cycle whose amplitude grows from 1 to 5."""
    z = unit_ar(rng, n, 0.5)
    m = (1 + 4 * clock(n)) * wave(n, 12) + z
    return plus_noise(rng, m, m, z)


@null
def december_peak(rng: Generator, n: int) -> Data:
    """Monthly sales with a one-month spike each year."""
    m = 5.0 * (np.arange(n) % 12 == 11) + 3 * clock(n)
    return plus_noise(rng, m, m, None)


@null
def weekend(rng: Generator, n: int) -> Data:
    """A shared weekend effect that Z does not flag."""
    z = unit_ar(rng, n, 0.5)
    m = z - 3.0 * (np.arange(n) % 7 >= 5)
    return plus_noise(rng, m, m, z)


@null
def six_breaks(rng: Generator, n: int) -> Data:
    """Six shared level shifts of 3 to 4 sd."""
    z = unit_ar(rng, n, 0.5)
    m = (
        z
        + np.array([0, 3, -1, 2, 6, 3, 0])[
            np.searchsorted([0.12, 0.3, 0.41, 0.6, 0.72, 0.9], clock(n))
        ]
    )
    return plus_noise(rng, m, m, z)


@null
def negative_ar(rng: Generator, n: int) -> Data:
    """Both errors are AR(-0.8)."""
    z = unit_ar(rng, n, 0.5)
    return z + ar(rng, n, -0.8), z + ar(rng, n, -0.8), z


@null
def seasonal_ar(rng: Generator, n: int) -> Data:
    """Independent seasonal autoregressions, 0.8 at lag 12."""
    phi = [0] * 11 + [0.8]
    return ar(rng, n, *phi), ar(rng, n, *phi), None


@null
def interpolated(rng: Generator, n: int) -> Data:
    """Series seen every tenth step and linearly interpolated."""
    knots = np.arange(0, n + 10, 10)
    x, y = (np.interp(np.arange(n), knots, ar(rng, len(knots), 0.3)) for _ in range(2))
    return x, y, None


@null
def categorical_z(rng: Generator, n: int) -> Data:
    """Z is an integer code for ten categories with arbitrary effects."""
    z = rng.integers(0, 10, n)
    m = rng.normal(0, 1.5, 10)[z]
    return plus_noise(rng, m, m, z)


@null
def collinear_z(rng: Generator, n: int) -> Data:
    """Z holds a near-duplicate, an exact duplicate and an exact sum."""
    a, b = covariates(rng, n, 2).T
    z = np.c_[a, a + 0.01 * rng.standard_normal(n), 1.8 * a + 32, b, a + b]
    return plus_noise(rng, a + np.tanh(b), a - b, z)


@null
def heavy_z_square(rng: Generator, n: int) -> Data:
    """Z is t(3) and acts through its square."""
    z = rng.standard_t(3, n)
    return plus_noise(rng, 0.5 * z**2, 0.3 * z**2, z)


@null
def threshold_z(rng: Generator, n: int) -> Data:
    """Both means jump by 3 sd when Z crosses a threshold."""
    z = unit_ar(rng, n, 0.5)
    return plus_noise(rng, 3.0 * (z > 0.5), 3.0 * (z > 0.5), z)


@null
def near_deterministic_both(rng: Generator, n: int) -> Data:
    """X and Y are smooth functions of Z and time plus noise of sd 0.01."""
    z = unit_ar(rng, n, 0.5)
    return plus_noise(
        rng, np.exp(0.5 * z) * (1 + clock(n)), (z + 0.3 * z**2) * (1 + clock(n)), z, 0.01
    )


@null
def nonlinear_interaction(rng: Generator, n: int) -> Data:
    """Both means depend on the length of a wind vector given by its components."""
    z = covariates(rng, n, 2)
    m = 3 * np.hypot(*z.T)
    return plus_noise(rng, m, m, z)


@null
def twenty_z(rng: Generator, n: int) -> Data:
    """Twenty covariates, each with a small linear effect."""
    z = covariates(rng, n, 20)
    m = 0.3 * z.sum(1)
    return plus_noise(rng, m, m, z)


@null
def thirty_categories(rng: Generator, n: int) -> Data:
    z = rng.integers(30, size=n)
    mean = rng.normal(0, 1.5, 30)[z]
    return plus_noise(rng, mean, mean, z)


@null
def monthly_spike(rng: Generator, n: int) -> Data:
    """Its power is spread over so many harmonics that none stands out."""
    mean = 4.0 * (np.arange(n) % 30 == 7)
    return plus_noise(rng, mean, mean, None)


@null
def saturating_sum(rng: Generator, n: int) -> Data:
    z = covariates(rng, n, 4)
    return plus_noise(rng, 4 * np.tanh(z.sum(axis=1)), 4 * np.tanh(z.sum(axis=1)), z)


@null
def precise_square(rng: Generator, n: int) -> Data:
    """A law of physics, measured well."""
    z = rng.standard_t(5, n)
    return plus_noise(rng, z**2, z**2, z, 0.001)
