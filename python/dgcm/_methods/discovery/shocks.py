"""What the shocks of two linked series say about which one moves the other.

A cause is independent of the noise that its effect adds. With normal shocks of a steady size, that
holds for a line in either direction. Otherwise it holds in one at most.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dgcm._aliases import Floats

# In units of chi-square: a gap that chance hardly opens, a misfit beyond doubt, and a plain change.
_CHANCE = 10.0
_MISFIT = 20.0
_CHANGED = 25.0
# A line is not ruled out while its reverse misfits this many times more.
_WORSE = 3.0
# The standard errors by which one direction's shocks must be further from normal.
_SURE = 3.0
# By how much a curve must lower the log of the residual variance more than its reverse does.
_BETTER_CURVE = 0.08
# The mean of log cosh for a standard normal, and the weights of Hyvärinen's (1998) approximation
# to the negentropy.
_NORMAL_LOG_COSH, _TAILS, _SKEW = 0.37457, 79.047, 7.4129

Line = tuple[Floats, Floats]


class Shocks(NamedTuple):
    """What its other parents leave of a series, and its own standardised level."""

    values: Floats
    level: Floats


def lean(first: Shocks, second: Shocks, weights: Floats, waves: Floats) -> int:
    """1 if the first moves the second, -1 if the reverse, and 0 if that is unclear."""
    x, y, root = first.values, second.values, np.sqrt(weights)
    lines = _cause_and_noise(x * root, y * root), _cause_and_noise(y * root, x * root)
    misfits = [_misfit(*line) for line in lines]
    curve = _left_by_curve(second, x) - _left_by_curve(first, y)
    if min(misfits) > max(_MISFIT, max(misfits) / _WORSE):
        return _beyond(curve, 2 * _BETTER_CURVE)
    by_shape = _by_shape(*lines)
    # A bent effect is far from normal too, and would pass for the cause.
    if by_shape * (misfits[0] - misfits[1]) > 0 or by_shape * curve < -_BETTER_CURVE:
        by_shape = 0
    return _beyond(by_shape + _by_change(_cause_and_noise(x, y), _cause_and_noise(y, x), waves), 0)


def _by_shape(forward: Line, backward: Line) -> int:
    """Mixing makes shocks more normal, so the true cause and noise are the least so."""
    ratios = sum(map(_negentropy, forward)) - sum(map(_negentropy, backward))
    gain, error = 2 * np.sum(ratios), 2 * np.std(ratios) * np.sqrt(len(forward[0]))
    return _beyond(float(gain), max(_CHANCE, _SURE * float(error)))


def _negentropy(values: Floats) -> Floats:
    """Its mean is the estimate, and its spread is each row's influence on that."""
    bell = np.exp(-(values**2) / 2)
    tails, skew = np.logaddexp(values, -values) - np.log(2) - _NORMAL_LOG_COSH, values * bell
    total = np.zeros(len(values))
    for weight, form, slope in (
        (_TAILS, tails, np.tanh(values)),
        (_SKEW, skew, (1 - values**2) * bell),
    ):
        # The values were standardised, which takes back part of each row's influence.
        own = form - slope.mean() * values - np.mean(slope * values) * (values**2 - 1) / 2
        total += weight * form.mean() * (2 * own - form.mean())
    return total


def _by_change(forward: Line, backward: Line, waves: Floats) -> int:
    """One change in the true direction shows as three in the other, so the fewer changes win.

    A slope must be among them: a scale that both series share says nothing.
    """
    changes = [np.minimum(_changes(*line, waves), _CHANGED) for line in (forward, backward)]
    way = _beyond(changes[1].sum() - changes[0].sum(), _CHANCE)
    return way * bool(max(one[-1] for one in changes) > _MISFIT)


def _changes(cause: Floats, noise: Floats, waves: Floats) -> list[float]:
    """How clearly the cause's size, the noise's size and the slope change over time."""
    flat = waves - waves.mean(axis=1, keepdims=True)
    parts = [flat * (np.abs(one) - np.abs(one).mean()) for one in (cause, noise)]
    parts.append((waves - (waves @ cause**2 / len(cause))[:, None]) * cause * noise)
    return [_chi_square(part) for part in parts]


def _misfit(cause: Floats, noise: Floats) -> float:
    """How far the two depend on each other, through the skew and tails of either."""
    return _chi_square(np.vstack([_bends(cause) * noise, _bends(noise) * cause]))


def _left_by_curve(cause: Shocks, effect: Floats) -> float:
    """The log of the share of variance left by a slope that varies with the cause's level."""
    values = cause.values / cause.values.std()
    basis = np.column_stack([np.ones(len(values)), *(values * cause.level**k for k in range(3))])
    left = effect - basis @ np.linalg.lstsq(basis, effect, rcond=None)[0]
    return float(np.log(max(left.var() / effect.var(), 1e-12)))


def _cause_and_noise(cause: Floats, effect: Floats) -> Line:
    cause, effect = (cause - cause.mean()) / cause.std(), effect - effect.mean()
    noise = effect - cause * (cause @ effect) / len(cause)
    return cause, noise / noise.std()


def _bends(values: Floats) -> Floats:
    """An odd and an even function of standardised values, less their lines."""
    forms = np.array([np.tanh(2 * values), np.sqrt(values**2 + 0.25)])
    forms -= forms.mean(axis=1, keepdims=True)
    return np.asarray(forms - np.outer(forms @ values / len(values), values))


def _chi_square(moments: Floats) -> float:
    """For rows whose means are zero if all is well."""
    total = moments.sum(axis=1)
    return float(total @ np.linalg.lstsq(moments @ moments.T, total, rcond=None)[0])


def _beyond(value: float, bar: float) -> int:
    return int(value > bar) - int(value < -bar)
