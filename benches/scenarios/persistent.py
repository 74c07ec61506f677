"""Series that wander, as prices and levels do. `rho` is the correlation of their shocks."""

from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from .processes import Data, Floats, Scenario, ar_pair, clock, correlate, plus_noise, unit_ar, wave


def shocks(rng: Generator, n: int, rho: float) -> tuple[Floats, Floats]:
    return correlate(*rng.standard_normal((2, n)), rho)


def walks(rng: Generator, n: int, rho: float = 0.0, order: int = 1) -> Data:
    x, y = shocks(rng, n, rho)
    for _ in range(order):
        x, y = x.cumsum(), y.cumsum()
    return x, y, None


def autoregressions(rng: Generator, n: int, phi: float, rho: float = 0.0) -> Data:
    return *ar_pair(rng, n, phi, rho), None


def rolling_sums(rng: Generator, n: int, rho: float = 0.0) -> Data:
    """Like growth on the year before."""
    x, y = (np.convolve(e, np.ones(12), "valid") for e in shocks(rng, n + 11, rho))
    return x, y, None


def confounded_walks(rng: Generator, n: int, rho: float = 0.0) -> Data:
    """They also share a curve in Z, a season and a break."""
    z, (x, y, _) = unit_ar(rng, n, 0.5), walks(rng, n, rho)
    shared = 2 * np.tanh(2 * z) + 2 * wave(n, 12) + 8 * (clock(n) > 0.6)
    return x + shared, y + shared, z


def echo(rng: Generator, n: int, delay: int) -> Data:
    """X repeats a passing shock of Y some rows later, so the two are independent at each time."""
    shock = rng.standard_normal(n + delay)
    x, y = (3 * unit_ar(rng, n, 0.95) for _ in "xy")
    return x + shock[:-delay], y + shock[delay:], None


def faint_echo(rng: Generator, n: int) -> Data:
    """An echo on the edge of being seen, in a series with no memory: the hardest kind."""
    shock = 6.3 / np.sqrt(n) * rng.standard_normal(n + 1)
    return shock[:-1] + rng.standard_normal(n), shock[1:] + 3 * unit_ar(rng, n, 0.95), None


def past_and_future(rng: Generator, n: int) -> Data:
    """X follows the past of Z, and Y its future."""
    z = unit_ar(rng, n + 2, 0.7)
    return z[:-2] + unit_ar(rng, n, 0.9), z[2:] + unit_ar(rng, n, 0.9), z[1:-1]


def oscillator(rng: Generator, n: int) -> Data:
    """A position and its speed, which correlate at every lag but 0."""
    path = lfilter([1], [1, -1.7, 0.85], rng.standard_normal(n + 302))[300:]
    return plus_noise(rng, path[1:-1], path[2:] - path[:-2], None, 0.3)


def slow_trend(rng: Generator, n: int) -> Data:
    """A shared curve under persistent noise."""
    x, y = (15 * np.sin(6 * clock(n)) + unit_ar(rng, n, 0.9) for _ in "xy")
    return x, y, None


def growing_season(rng: Generator, n: int) -> Data:
    """So strong that an autoregression could copy it."""
    mean = (5 + 25 * clock(n)) * wave(n, 12)
    return plus_noise(rng, mean, mean, None)


def slow_factor(rng: Generator, n: int, phi: float) -> Data:
    """A shared random cycle, seen through noise of its own size. The correlation is 0.5."""
    x, y = unit_ar(rng, n, phi) + rng.standard_normal((2, n))
    return x, y, None


def smooth_copy(rng: Generator, n: int) -> Data:
    x = gaussian_filter1d(rng.standard_normal(n + 60), 5)[30:-30]
    return x, x + 0.01 * x.std() * rng.standard_normal(n), None


def campaign(rng: Generator, n: int, lift: float = 0.0) -> Data:
    """X is on or off, in random spells of about 40 rows."""
    x = (rng.random(n) < 1 / 40).cumsum() % 2.0
    return x, lift * x + unit_ar(rng, n, 0.3), None


def five_events(rng: Generator, n: int, jump: float = 0.0) -> Data:
    x = 1.0 * (rng.permutation(n) < 5)
    return x, jump * x + rng.standard_normal(n), None


PERSISTENT_NULLS: dict[str, Scenario] = {
    "twice_integrated": partial(walks, order=2),
    "echo_1": partial(echo, delay=1),
    "echo_3": partial(echo, delay=3),
    **{
        scenario.__name__: scenario
        for scenario in (
            *(rolling_sums, confounded_walks, faint_echo, past_and_future, oscillator),
            *(slow_trend, growing_season, campaign, five_events),
        )
    },
}
PERSISTENT_ALTERNATIVES: dict[str, Scenario] = {
    "ar_0.9_rho_0.3": partial(autoregressions, phi=0.9, rho=0.3),
    "walks_rho_0.3": partial(walks, rho=0.3),
    "twice_integrated_rho_0.3": partial(walks, rho=0.3, order=2),
    "rolling_sums_rho_0.3": partial(rolling_sums, rho=0.3),
    "confounded_walks_rho_0.3": partial(confounded_walks, rho=0.3),
    "slow_factor_0.9": partial(slow_factor, phi=0.9),
    "slow_factor_0.98": partial(slow_factor, phi=0.98),
    "smooth_copy": smooth_copy,
    "campaign_lift_1": partial(campaign, lift=1.0),
    "campaign_lift_5": partial(campaign, lift=5.0),
    "five_events_jump_10": partial(five_events, jump=10.0),
}
