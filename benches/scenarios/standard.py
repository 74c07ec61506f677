"""The paper's designs, common nulls, and alternatives."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy import exp, pi, sin
from numpy.random import Generator
from scipy.signal import lfilter

from dgcm import simulate

from .processes import BURN_IN, Data, Floats, Scenario, ar, ar_pair, clock, correlate, unit_ar


def design1(rng: Generator, n: int, rho: simulate.Curve = 0.0, k: int = 2) -> Data:
    return simulate.correlated_errors(n, rho, k, rng=rng)


def design2(rng: Generator, n: int, beta: float = 0.0, k: int = 2) -> Data:
    return simulate.additive_effect(n, beta, k, rng=rng)


def unconditional(rng: Generator, n: int) -> Data:
    return *simulate.unconditional(n, rng=rng), None


def persistent(rng: Generator, n: int, phi: float, rho: float = 0.0) -> Data:
    z = ar(rng, n, 0.7)
    e, f = ar_pair(rng, n, phi, rho)
    return np.tanh(z) * (1 + clock(n)) + e, sin(z) + f, z


def stochastic_volatility(rng: Generator, n: int, rho: float = 0.0) -> Data:
    scale = exp(0.25 * ar(rng, n, 0.97))
    z = scale * rng.standard_t(5, n)
    e, f = correlate(*rng.standard_t(4, (2, n)), rho)
    return 0.6 * z + scale * e, (0.3 + 0.5 * clock(n)) * z + scale * f, z


def variance_burst(rng: Generator, n: int, rho: float = 0.0) -> Data:
    scale = np.where((clock(n) > 0.4) & (clock(n) < 0.55), 5.0, 1.0)
    z = ar(rng, n, 0.5)
    e, f = ar_pair(rng, n, 0.3, rho)
    return z + scale * e, z + scale * f, z


def shared_mean(mean: Callable[[Floats, Floats], Floats], covariates: int = 1) -> Scenario:
    """x and y share the mean function ``mean(z, u)`` and nothing else."""

    def scenario(rng: Generator, n: int) -> Data:
        z = np.column_stack([ar(rng, n, 0.5) for _ in range(covariates)]).squeeze()
        e, f = ar_pair(rng, n, 0.3)
        shared = mean(z, clock(n))
        return shared + e, shared + f, z

    return scenario


def trends(rng: Generator, n: int) -> Data:
    u = clock(n)
    z = ar(rng, n, 0.5) + 5 * u
    e, f = ar_pair(rng, n, 0.3)
    return 20 * u**2 + z + e, 10 * exp(u) - z + f, z


def cointegrated(rng: Generator, n: int) -> Data:
    z = rng.standard_normal(n).cumsum()
    e, f = ar_pair(rng, n, 0.3)
    return z + e, 2 * z + f, z


def random_walks(rng: Generator, n: int) -> Data:
    x, y = rng.standard_normal((2, n)).cumsum(axis=1)
    return x, y, None


def lagged(rng: Generator, n: int, own_past: bool) -> Data:
    """Yesterday's x against today's y; only same-day shocks are correlated."""
    a, b = correlate(*rng.standard_normal((2, n + BURN_IN + 2)), 0.7)
    x, y = lfilter([1], [1, -0.9], a)[BURN_IN:], lfilter([1], [1, -0.5], b)[BURN_IN:]
    return x[1:-1], y[2:], np.column_stack([y[1:-1], x[:-2]]) if own_past else y[1:-1]


def other_units(rng: Generator, n: int) -> Data:
    x, y, z = design2(rng, n)
    return 1e6 + 1e3 * x, 1e-4 * y - 7, 273.15 + 100 * z


def shrinking(scenario: Callable[..., Data], name: str, size_at_1000: float) -> Scenario:
    """An effect that falls as 1/sqrt(n), so power is about the same at every n."""
    return lambda rng, n: scenario(rng, n, **{name: size_at_1000 * (1000 / n) ** 0.5})


def scale_follows_z(rng: Generator, n: int, rho: float) -> Data:
    z = rng.standard_normal(n)
    e, f = correlate(*rng.standard_normal((2, n)), rho)
    return z + np.exp(z) * e, z + np.exp(z) * f, z


def sign_flips(rng: Generator, n: int, rho: float) -> Data:
    return design1(rng, n, lambda u: rho * np.sign(sin(4 * pi * u)))


NULLS = {
    "design1": design1,
    "design1_k4": partial(design1, k=4),
    "design2_k1": partial(design2, k=1),
    "design2_k4": partial(design2, k=4),
    "unconditional": unconditional,
    "other_units": other_units,
    "white_errors": partial(persistent, phi=0.0),
    "ar_0.8_errors": partial(persistent, phi=0.8),
    "ar_0.95_errors": partial(persistent, phi=0.95),
    "random_walks": random_walks,
    "stochastic_volatility": stochastic_volatility,
    "variance_burst": variance_burst,
    "trends": trends,
    "cointegrated": cointegrated,
    "square": shared_mean(lambda z, u: z * z),
    "level_shift": shared_mean(lambda z, u: z + 3 * (u > 0.45)),
    "slope_break": shared_mean(lambda z, u: z * np.sign(u - 0.45)),
    "seasonal": shared_mean(lambda z, u: z + 2 * sin(2 * pi * np.arange(len(u)) / 12)),
    "interaction": shared_mean(lambda z, u: z[:, 0] * z[:, 1], covariates=2),
    "eight_covariates": shared_mean(
        lambda z, u: np.tanh(z[:, :3]).sum(axis=1) * (1 + u), covariates=8
    ),
    "lagged": partial(lagged, own_past=False),
    "lagged_own_past": partial(lagged, own_past=True),
}

ALTERNATIVES = {
    "design1_rho_0.3": partial(design1, rho=0.3),
    "design1_rho_0.9": partial(design1, rho=0.9),
    "design2_beta_0.3": partial(design2, beta=0.3),
    "weak_design1": shrinking(design1, "rho", 0.15),
    "weak_white": shrinking(partial(persistent, phi=0.0), "rho", 0.1),
    "weak_stochastic_volatility": shrinking(stochastic_volatility, "rho", 0.15),
    "weak_variance_burst": shrinking(variance_burst, "rho", 0.15),
    "weak_scale_follows_z": shrinking(scale_follows_z, "rho", 0.11),
    "sign_flips": shrinking(sign_flips, "rho", 0.3),
    "late_episode": partial(design1, rho=lambda u: 0.8 * ((u > 0.6) & (u < 0.7))),
    "early_episode": partial(design1, rho=lambda u: 0.8 * (u < 0.1)),
}


def uncorrelated(response: Callable[[Floats, Floats, Floats], Floats]) -> Scenario:
    """Y's error is ``response(e, f, z)``, which depends on X's error e without correlating."""

    def scenario(rng: Generator, n: int) -> Data:
        z, e, f = ar(rng, n, 0.5), unit_ar(rng, n, 0.3), unit_ar(rng, n, 0.3)
        return np.tanh(z) * (1 + clock(n)) + e, sin(z) + response(e, f, z), z

    return scenario


NONLINEAR_ALTERNATIVES = {
    "through_square": uncorrelated(lambda e, f, z: f + 0.25 * e**2),
    "through_scale": uncorrelated(lambda e, f, z: f * (1 + 0.5 * np.abs(e))),
    "sign_of_z": uncorrelated(lambda e, f, z: 0.25 * np.sign(z) * e + np.sqrt(1 - 0.25**2) * f),
}
