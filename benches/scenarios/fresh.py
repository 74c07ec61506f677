"""True nulls that were written after the method was fixed, and never tuned on."""

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter
from scipy.special import expit

from .processes import (
    Data,
    Floats,
    Scenario,
    ar,
    clock,
    collector,
    correlate,
    covariates,
    plus_noise,
    unit_ar,
    wave,
)

FRESH_NULLS: dict[str, Scenario] = {}
null = collector(FRESH_NULLS)


def garch(rng: Generator, n: int) -> Floats:
    """Returns whose variance reacts more to falls than to rises."""
    returns, variance = np.empty(n), 1.0
    for t, shock in enumerate(rng.standard_t(6, n) / np.sqrt(1.5)):
        returns[t] = np.sqrt(variance) * shock
        variance = 0.04 + (0.03 + 0.14 * (shock < 0)) * returns[t] ** 2 + 0.86 * variance
    return returns


@null
def garch_factor(rng: Generator, n: int) -> Data:
    """Two assets whose betas on one market drift."""
    market = garch(rng, n)
    return (
        (0.5 + clock(n)) * market + garch(rng, n),
        np.cos(3 * clock(n)) * market + garch(rng, n),
        market,
    )


@null
def adoption_curves(rng: Generator, n: int) -> Data:
    """Counts on two S-curves, with fewer at weekends."""
    week = np.where(np.arange(n) % 7 < 5, 1, 0.6)
    x, y = (rng.poisson(week * (5 + 200 * expit(15 * (clock(n) - mid)))) for mid in (0.4, 0.5))
    return x, y, None


@null
def heating_demand(rng: Generator, n: int) -> Data:
    """Both respond to cold and to heat, and temperature has a season."""
    z = 10 + 10 * wave(n, 91.3) + 3 * unit_ar(rng, n, 0.7)
    demand = 0.5 * np.maximum(12 - z, 0) + 0.3 * np.maximum(z - 18, 0)
    return plus_noise(rng, demand, 1.5 * demand, z)


@null
def rainfall(rng: Generator, n: int) -> Data:
    """Mostly dry days, with a wet season."""
    wet = expit(-1 + 1.5 * wave(n, 73))
    x, y = ((rng.random(n) < wet) * rng.gamma(0.8, 2 + 6 * wet) for _ in "xy")
    return x, y, None


@null
def crash_and_recovery(rng: Generator, n: int) -> Data:
    """A sudden fall that heals exponentially, with a burst of noise."""
    since = clock(n) - 0.55
    shock = np.where(since > 0, np.exp(-12 * np.abs(since)), 0)
    x, y = (3 * clock(n) - 12 * shock + (1 + 2 * shock) * unit_ar(rng, n, 0.5) for _ in "xy")
    return x, y, None


@null
def tides(rng: Generator, n: int) -> Data:
    """Two close periods that beat, and a third."""
    level = 4 * wave(n, 12.42) + 1.5 * wave(n, 12, 1) + wave(n, 23.93, 2)
    return plus_noise(rng, level, 0.7 * level, None)


@null
def regime_slopes(rng: Generator, n: int) -> Data:
    """An observed regime switches the slope and the noise."""
    regime, z = 1.0 * (unit_ar(rng, n, 0.95) > 0.3), unit_ar(rng, n, 0.5)
    mean = np.where(regime, 2 - z, 1.5 * z)
    x, y = (mean + (1 + regime) * unit_ar(rng, n, 0.3) for _ in "xy")
    return x, y, np.column_stack([regime, z])


@null
def rounded_ratings(rng: Generator, n: int) -> Data:
    """Five-point scales cut from a drifting latent level."""
    z = unit_ar(rng, n, 0.6)
    x, y, _ = plus_noise(rng, z + 2 * clock(n), z - clock(n), z)
    return np.clip(np.rint(x), -2, 2), np.clip(np.rint(y), -2, 2), z


@null
def sticky_prices(rng: Generator, n: int) -> Data:
    """Two prices that change on about one day in eight, each by itself."""
    x, y = (np.cumsum((rng.random(n) < 0.12) * rng.standard_normal(n)) for _ in "xy")
    return x, y, None


@null
def lagged_with_break(rng: Generator, n: int) -> Data:
    """Yesterday's x against today's y, with correlated shocks, a shared break and a season."""
    shocks = correlate(*rng.standard_normal((2, n + 1)), -0.6)
    shared = 4 * (clock(n + 1) > 0.35) + wave(n + 1, 7)
    x, y = (lfilter([1], [1, -phi], e + shared) for phi, e in zip((0.7, 0.4), shocks, strict=True))
    return x[:-1], y[1:], y[:-1]


@null
def ratio_of_covariates(rng: Generator, n: int) -> Data:
    """Both follow a ratio of two positive covariates, among six."""
    z = np.exp(0.4 * covariates(rng, n, 6))
    return plus_noise(rng, 2 * z[:, 0] / z[:, 1], z[:, 0] / z[:, 1] + z[:, 2], z)


@null
def glitches(rng: Generator, n: int) -> Data:
    """A shared season and trend, and a few wild readings in each sensor."""
    z = ar(rng, n, 0.8)
    mean = 2 * wave(n, 24) + 4 * np.sqrt(clock(n)) + 0.5 * z
    x, y = (mean + unit_ar(rng, n, 0.3) + 40.0 * (rng.random(n) < 0.008) for _ in "xy")
    return x, y, z
