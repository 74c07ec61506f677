"""Networks of series with known links."""

import numpy as np
from numpy import exp, pi, sin
from numpy.random import Generator
from scipy.signal import lfilter

from .processes import Floats, clock


def drifting_network(
    rng: Generator, n: int, d: int, max_lag: int = 3, drift: bool = True
) -> tuple[Floats, set[tuple[int, int, int]]]:
    """A lagged network of d series and its true (source, target, lag) cross links.

    With ``drift``, link strengths wander, a third of the links saturate, and all
    series share a wandering mean, a season and a burst of variance. Without it the
    system is a stationary linear VAR.
    """
    links = set()
    while len(links) < d:
        source, target = sorted(rng.choice(d, 2, replace=False).tolist())
        links.add((source, target, int(rng.integers(1, max_lag + 1))))
    u = clock(n)
    data = rng.standard_normal((n, d))
    if drift:
        data *= 1 + 2 * exp(-(((u - rng.uniform(0.2, 0.8)) / 0.06) ** 2))[:, None]
        data += np.outer(sin(2 * pi * (u + rng.random())), rng.uniform(0.5, 1.5, d))
        data += np.outer(sin(2 * pi * np.arange(n) / 24), rng.uniform(0.3, 1.0, d))
    for target in range(d):
        for source, _, lag in sorted(link for link in links if link[1] == target):
            cause = np.r_[np.zeros(lag), data[:-lag, source]]
            strength = rng.choice([-1, 1]) * rng.uniform(0.2, 0.4)
            if drift:
                strength = strength * (1 + 0.8 * sin(2 * pi * (u + rng.random())))
                cause = 2 * np.tanh(cause) if rng.random() < 1 / 3 else cause
            data[:, target] += strength * cause
        data[:, target] = lfilter([1], [1, -rng.uniform(0.2, 0.7)], data[:, target])
    order = rng.permutation(d)
    shuffled = np.empty_like(data)
    shuffled[:, order] = data
    return shuffled, {(int(order[s]), int(order[t]), lag) for s, t, lag in links}
