"""Slopes that drift too faintly for the sieve to see any one of them, but show all together."""

from __future__ import annotations

import numpy as np

from dgcm._aliases import Floats
from dgcm._methods.monitor.spikes import ratio
from dgcm._methods.monitor.window import Sieved, is_shared

_CYCLES = 1, 2, 4, 8, 16
_COSINES_PER_CYCLE = 3
_ROWS_PER_TERM = 6
_MOST_TERMS = 400
# Slow cycles are compared with this many times as many faster ones.
_FASTER = 3
_SHOWS = 2.0


def drift_terms(sieved: Sieved) -> Floats:
    """Each covariate times cosines of time, up to the speed at which the slopes still move."""
    rows, covariates = sieved.z.shape
    z = ratio(sieved.z, np.abs(sieved.z).max(axis=0))
    z = z - z.mean(axis=0)
    room = min(rows // _ROWS_PER_TERM, _MOST_TERMS) // (_COSINES_PER_CYCLE * max(covariates, 1))
    spectra = (np.fft.rfft(z * errors[:, None], axis=0) for errors in sieved.errors.T)
    slow = np.array([np.abs(one[1 : (1 + _FASTER) * _CYCLES[-1] + 1]) ** 2 for one in spectra])
    power = ratio(slow, slow.mean(axis=1, keepdims=True)).sum(axis=2)

    def stands_out(cycles: int) -> bool:
        usual = power[:, cycles : (1 + _FASTER) * cycles].mean(axis=1)
        spread = np.sqrt((1 + 1 / _FASTER) / (cycles * covariates))
        return is_shared((ratio(power[:, :cycles].mean(axis=1), usual) - 1) / spread, _SHOWS)

    cycles = max((c for c in _CYCLES if covariates and c <= room and stands_out(c)), default=0)
    orders = np.arange(1, _COSINES_PER_CYCLE * cycles + 1)
    cosines = np.cos(np.pi * np.outer((np.arange(rows) + 0.5) / rows, orders))
    return np.asarray(z[:, :, None] * cosines[:, None, :]).reshape(rows, -1)
