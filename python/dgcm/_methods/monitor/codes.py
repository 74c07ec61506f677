"""Covariates that are codes for more categories than one window can learn."""

from __future__ import annotations

import numpy as np

from dgcm._aliases import Bools, Floats
from dgcm._methods.monitor.spikes import capped, ratio
from dgcm._methods.monitor.window import Sieved, is_shared, memory_of, whitened

_MOST_CODES = 512
# The sieve may take up this many, and so hide that they matter.
_HIDDEN_CODES = 128
# A needless term for each code costs little, so the evidence may be slight.
_SHOWS = 1.5
# To drop known codes is to count rows that hold their effects, so that takes more.
_STILL_SHOWS = 0.0


def updated(codes: Floats, sieved: Sieved) -> tuple[Floats, Bools]:
    """The codes that have a term, each as a covariate's number and a value; and the rows whose
    every code has one. New codes go at the end, and then in place of those that the window lacks.
    """
    z, known = sieved.z[: sieved.trained], set(map(tuple, codes.tolist()))
    # Persistent errors are alike wherever a covariate lingers.
    errors = whitened(errors := capped(sieved.errors), memory_of(errors))
    coded = [i for i, one in enumerate(sieved.z.T) if _is_coded(one, errors, i in codes[:, 0])]
    present = [(i, value) for i in coded for value in np.unique(z[:, i]).tolist()]

    new = np.array([code for code in present if code not in known]).reshape(-1, 2)
    room = _MOST_CODES - len(codes)
    idle = np.flatnonzero(~indicators(codes, z).any(axis=0))[: len(new[room:])]
    codes = np.concatenate([codes, new[:room]])
    codes[idle] = new[room : room + len(idle)]
    return codes, indicators(codes[np.isin(codes[:, 0], coded)], sieved.z).sum(axis=1) == len(coded)


def _is_coded(column: Floats, errors: Floats, was_coded: bool) -> bool:
    """Whether rows with the same value have errors that are alike."""
    values, level, counts = np.unique(column, return_inverse=True, return_counts=True)
    if was_coded and len(values) <= _HIDDEN_CODES:
        return True
    if 2 * len(values) > len(column) and (values != np.round(values)).any():
        return False
    sums = np.zeros((len(counts), errors.shape[1]))
    np.add.at(sums, level, errors)
    sizes = np.mean(errors**2, axis=0)
    alike = np.sum(sums**2, axis=0) - len(errors) * sizes
    scores = ratio(alike, sizes * np.sqrt(2.0 * counts @ (counts - 1)))
    return is_shared(scores, _STILL_SHOWS if was_coded else _SHOWS)


def indicators(codes: Floats, z: Floats) -> Bools:
    return np.asarray(z[:, codes[:, 0].astype(np.int64)] == codes[:, 1])
