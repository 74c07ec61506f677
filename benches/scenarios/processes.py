"""The pieces that scenarios are built from."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.signal import lfilter

Floats: TypeAlias = NDArray[np.float64]
Data: TypeAlias = tuple[Floats, Floats, Floats | None]
Scenario: TypeAlias = Callable[[Generator, int], Data]

BURN_IN = 300


def clock(n: int) -> Floats:
    return np.arange(1, n + 1) / n


def wave(n: int, period: float, phase: float = 0.0) -> Floats:
    return np.sin(2 * np.pi * np.arange(n) / period + phase)


def ar(rng: Generator, n: int, *phi: float) -> Floats:
    """A Gaussian autoregression with unit innovations."""
    return lfilter([1.0], np.r_[1.0, -np.array(phi)], rng.standard_normal(n + BURN_IN))[BURN_IN:]


def unit_ar(rng: Generator, n: int, phi: float) -> Floats:
    """A Gaussian AR(1) with unit variance."""
    return ar(rng, n, phi) * np.sqrt(1 - phi**2)


def correlate(a: Floats, b: Floats, rho: float) -> tuple[Floats, Floats]:
    return a, rho * a + np.sqrt(1 - rho**2) * b


def ar_pair(rng: Generator, n: int, phi: float, rho: float = 0.0) -> tuple[Floats, Floats]:
    return correlate(ar(rng, n, phi), ar(rng, n, phi), rho)


def covariates(rng: Generator, n: int, count: int) -> Floats:
    return np.column_stack([unit_ar(rng, n, 0.5) for _ in range(count)])


def plus_noise(rng: Generator, x: Floats, y: Floats, z: Floats | None, scale: float = 1.0) -> Data:
    """Adds independent AR(0.3) noise to the two means."""
    return x + scale * unit_ar(rng, len(x), 0.3), y + scale * unit_ar(rng, len(x), 0.3), z


def collector(scenarios: dict[str, Scenario]) -> Callable[[Scenario], Scenario]:
    """A decorator that files each scenario under its name."""
    return lambda scenario: scenarios.setdefault(scenario.__name__, scenario)
