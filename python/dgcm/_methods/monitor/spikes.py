"""Wild values, drawn in so that they cannot spoil a fit or swamp the evidence."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dgcm._aliases import Array, Bools, Floats

# Values that make up more than this share of a column are its nature, not its faults.
_WILD_SHARE = 0.02
_FEWEST_PEERS = 3
_NEIGHBOURS = 2
_ROWS_PER_CAPPED = 500


def tamed(values: Floats, reach: float) -> Floats:
    """No farther from each column's median, nor from its running median, than `reach` times as
    far as its other values stray. The second catches a spike on a steep trend."""
    values = _fenced(values, np.sort(values, axis=0)[len(values) // 2], reach)
    padded = np.pad(values, ((_NEIGHBOURS, _NEIGHBOURS), (0, 0)), mode="reflect")
    near = np.sort(sliding_window_view(padded, 2 * _NEIGHBOURS + 1, axis=0), axis=-1)
    return _fenced(values, near[..., _NEIGHBOURS], reach)


def _fenced(values: Floats, centres: Floats, reach: float) -> Floats:
    with np.errstate(over="ignore"):
        strays = np.sort(np.abs(values - centres), axis=0)[::-1]
        # Only rows that stray at all are counted, so that rare events are measured by each other.
        peer = np.maximum(_WILD_SHARE * np.count_nonzero(strays, axis=0), _FEWEST_PEERS)
        usual = strays[peer.astype(np.int64), np.arange(values.shape[1])]
        fence = np.where(usual > 0, reach * usual, np.inf)
        return np.asarray(np.clip(values, centres - fence, centres + fence))


def rare_events(values: Floats) -> Bools:
    """The columns that mostly hold one value. Their spikes are all that they have to say."""
    return np.asarray(np.mean(values == np.sort(values, axis=0)[len(values) // 2], axis=0) >= 0.5)


def capped(errors: Floats) -> Floats:
    """In units of their size, with the largest few of each column cut down to the next.

    So few are cut that the mean of a skewed error stays where it was.
    """
    cut = _FEWEST_PEERS - 1 + len(errors) // _ROWS_PER_CAPPED
    cap = np.sort(np.abs(errors), axis=0)[-1 - cut]
    bounded = ratio(np.clip(errors, -cap, cap), cap)
    return ratio(bounded, np.sqrt(np.mean(bounded**2, axis=0)))


def ratio(top: Array | float, bottom: Array | float) -> Floats:
    """Zero where the denominator is."""
    return np.asarray(np.where(bottom > 0, top, 0) / np.where(bottom > 0, bottom, 1))
