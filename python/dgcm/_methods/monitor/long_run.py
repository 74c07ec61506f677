"""A regression on every row so far, kept as sums of products.

An effect too faint for the sieve to see in one window leaves the same misfit in X and in Y, window
after window, and that adds up to a false link. This regression learns it. It is least squares on
fixed terms, beside the sieve's terms, which have their own coefficients in each window.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from dgcm._aliases import Floats
from dgcm._methods.monitor import codes
from dgcm._methods.monitor.basis import Basis, knots_of
from dgcm._methods.monitor.spikes import capped, ratio
from dgcm._methods.monitor.window import Sieved, memory_of, whitened

# A covariate has moved once this share of a window lies beyond its knots.
_MOVED = 0.2
_CHANGED = 0.5
_LEAST_FREE = 0.1
# In rows. A code's effect may be of any size, so it is all but free.
_CODE_RIDGE = 0.01
# The ridge that predicts best shrinks X and Y alike, so this many times less is used.
_UNDERSMOOTHING = 4.0
_MOST_MEMORY = 0.99
# A prediction with this many times the noise of a row rests on next to nothing.
_MOST_LEVERAGE = 4.0
_COLLINEAR = 1e-11


@dataclass(frozen=True, eq=False)
class LongRun:
    """Sums over the rows that have left the window: of terms times terms, and times errors.

    The terms are those of the basis at `knots`, and then one for each of `codes`. `effects` are
    the coefficients that the sums imply. The errors are in the last window's `unit`.
    """

    knots: Floats
    codes: Floats
    gram: Floats
    moments: Floats
    effects: Floats
    unit: Floats | float = 0.0

    def has_new_coded_column(self, past: LongRun | None) -> bool:
        return past is not None and not np.isin(self.codes[:, 0], past.codes[:, 0]).all()


def refined(
    past: LongRun | None, sieved: Sieved, local: Floats, basis: Basis, leaving: int
) -> tuple[Floats, float, LongRun]:
    """The sieve's errors without the long-run effects; the share of the rows that the fits left
    free; and the sums with the `leaving` rows.

    The `local` terms, like the sieve's, are fitted anew in each window.
    """
    trained = sieved.trained
    known, covered = codes.updated(past.codes if past else np.empty((0, 2)), sieved)
    sums, terms, ridges = _carried(past, sieved, basis, known)
    own = np.column_stack([sieved.terms, local])
    # Fitted to persistent errors, needless terms would add noise that drowns their shocks.
    memory = np.clip(memory_of(sieved.errors).min(), 0, _MOST_MEMORY) * (trained == len(terms))
    shock = np.sqrt(np.mean(whitened(sieved.errors[:trained], memory) ** 2, axis=0))
    levels = own, terms, ratio(sieved.errors, shock)
    # A row whose code has no term would pass its effect on to the others, in X and Y alike.
    usable = covered & (np.roll(covered, 1) | (memory == 0))
    own, terms, errors = (whitened(one, memory) * usable[:, None] for one in levels)
    inverse = _inverse_root(own[:trained])
    of_terms, of_errors = (
        inverse @ (inverse.T @ (own[:trained].T @ a[:trained])) for a in (terms, errors)
    )
    terms, errors = terms - own @ of_terms, errors - own @ of_errors

    old, held = slice(leaving), slice(leaving, trained)
    gram = sums.gram + terms[old].T @ terms[old]
    moments = sums.moments + terms[old].T @ errors[old]
    whole = gram + terms[held].T @ terms[held]
    now = _solve(whole, moments + terms[held].T @ errors[held], ridges)
    if trained == len(errors):
        now = now + sums.effects * _change(errors - terms @ now, terms @ sums.effects)
    errors = shock * (levels[2] - levels[1] @ now - levels[0] @ (of_errors - of_terms @ now))
    effects = _solve(gram, moments, ridges) if leaving else sums.effects
    shares = 1 / (np.diag(whole) + ridges)
    fixed = len(ridges) - len(known)
    # Codes spend only their own rows, and a row that is all spent has no error left to weigh.
    kept = np.maximum(1 - codes.indicators(known, sieved.z) @ shares[fixed:], 0) * covered
    covered[:trained] &= kept[:trained] > _LEAST_FREE
    if trained == len(errors):
        # Each other term spends the part of a row that this window is of its sum.
        spent = (np.diag(whole) - np.diag(sums.gram))[:fixed] @ shares[:fixed] + inverse.shape[1]
        free = max(float(ratio(kept @ kept, kept.sum()) - spent / trained), _LEAST_FREE)
        errors = errors * covered[:, None]
    else:
        leverages = np.column_stack([(own @ inverse) ** 2, terms**2 * shares])
        covered &= leverages.sum(axis=1) < _MOST_LEVERAGE
        free = _unshared(leverages[trained:][covered[trained:]])
        errors = capped(errors * covered[:, None]) * np.sqrt(covered.mean())
    return errors, free, replace(sums, gram=gram, moments=moments, effects=effects)


def _unshared(leverages: Floats) -> float:
    """Rows that one fit predicts share its errors. This much of the variance of their products'
    sum is their own, given each row's leverage in each term."""
    own = np.sum((1 + leverages.sum(axis=1)) ** 2)
    shared = np.sum(leverages.sum(axis=0) ** 2) - np.sum(leverages**2)
    return float(own / (own + shared)) if own else 1.0


def _change(errors: Floats, learnt: Floats) -> Floats:
    """By what share the effects have faded, grown or turned since they were `learnt`.

    Slight changes are left alone: they would only shrink noisy estimates, in X and Y alike.
    """
    change = ratio(np.sum(learnt * errors, axis=0), np.sum(learnt**2, axis=0))
    return np.where(np.abs(change) > _CHANGED, change, 0)


def _carried(
    past: LongRun | None, sieved: Sieved, basis: Basis, known: Floats
) -> tuple[LongRun, Floats, Floats]:
    """The sums that still hold; and this window's terms, with their ridges."""
    z, knots = sieved.z, knots_of(sieved.z)
    moved = np.ones(len(knots), dtype=bool)
    if past and past.gram.any():
        moved = np.mean((z < past.knots[:, 0]) | (z > past.knots[:, -1]), axis=0) > _MOVED
        knots = np.where(moved[:, None], knots, past.knots)
    terms, ridges = basis.terms(z, knots, sieved.calendar)
    fixed, size = len(ridges), len(ridges) + len(known)
    gram, (moments, effects) = np.zeros((size, size)), np.zeros((2, size, sieved.errors.shape[1]))
    # The basis changes its size only when a stream gains or loses its dates, or its hours.
    if past and (held := len(past.gram)) == fixed + len(past.codes):
        # A large effect would not be removed whole if it were learnt in units that vary.
        scale = np.where(np.minimum(past.unit, sieved.unit) > 0, ratio(past.unit, sieved.unit), 1)
        gram[:held, :held] = past.gram
        moments[:held], effects[:held] = scale * past.moments, scale * past.effects
        replaced = fixed + np.flatnonzero((known[: held - fixed] != past.codes).any(axis=1))
        stale = np.concatenate([basis.uses(moved), replaced])
        # The rows that have left still hold these terms' effects, so they are fitted out first.
        ridged = gram[np.ix_(stale, stale)] + _CODE_RIDGE * np.eye(len(stale))
        onto = np.linalg.solve(ridged, gram[stale]).T
        gram, moments = gram - onto @ gram[stale], moments - onto @ moments[stale]
        gram[stale] = gram[:, stale] = moments[stale] = effects[stale] = 0
    terms = np.column_stack([terms, codes.indicators(known, z)])
    ridges = np.concatenate([ridges, np.full(len(known), _CODE_RIDGE)])
    return LongRun(knots, known, gram, moments, effects, sieved.unit), terms, ridges


def _solve(gram: Floats, moments: Floats, ridges: Floats) -> Floats:
    """Terms with one ridge are of a kind. Where a kind shows effects, its ridge gives way."""
    _, kind = np.unique(ridges, return_inverse=True)
    sizes = np.diag(gram)
    beyond_chance = np.bincount(kind, np.mean(moments**2, axis=1) - sizes)
    variances = ratio(beyond_chance, np.bincount(kind, sizes**2))[kind]
    ridges = 1 / np.clip(_UNDERSMOOTHING * variances, 1 / ridges, 1 / _CODE_RIDGE)
    return np.asarray(np.linalg.solve(gram + np.diag(ridges), moments), dtype=np.float64)


def _inverse_root(terms: Floats) -> Floats:
    """What turns `terms` into orthonormal columns with the same span."""
    gram = terms.T @ terms
    scales = ratio(np.ones(len(gram)), np.sqrt(np.diag(gram)))
    sizes, axes = np.linalg.eigh(gram * np.outer(scales, scales))
    kept = sizes > _COLLINEAR * sizes.max(initial=0)
    return np.asarray(scales[:, None] * axes[:, kept] / np.sqrt(sizes[kept]))
