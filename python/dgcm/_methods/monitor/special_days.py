"""Days of the calendar on which both X and Y have stood out, over all the years so far.

A window may hold a holiday once or not at all, which is too seldom for the sieve to learn it.
Such days are set aside, whatever their hours look like.
"""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from dgcm._aliases import Bools, Floats
from dgcm._methods.monitor.spikes import rare_events, ratio
from dgcm._methods.monitor.window import Sieved

# By the name of a code, for each of its levels: the days seen, and each column's errors on them.
Tallies: TypeAlias = dict[str, Floats]

_LEVELS = 512
# The squared standard errors by which a level must stand out, on both sides.
_STANDS_OUT = 4.0
_MOST_FROM_ONE_DAY = 4.0


def special_rows(
    past: Tallies, sieved: Sieved, errors: Floats, split: int, leaving: int
) -> tuple[Bools, Tallies]:
    """The rows to set aside; and the tallies with the `leaving` rows. X has `split` columns."""
    if (calendar := sieved.calendar) is None:
        return np.zeros(len(errors), dtype=bool), past
    days = calendar.days
    starts = np.flatnonzero(np.diff(days, prepend=-1))
    means = np.add.reduceat(errors, starts) / np.diff(starts, append=len(days))[:, None]
    means = ratio(means, np.sqrt(np.mean(means**2, axis=0)))
    means *= ~rare_events(sieved.values)
    entries = np.c_[np.ones(len(starts)), np.clip(means, -_MOST_FROM_ONE_DAY, _MOST_FROM_ONE_DAY)]

    special, tallies = np.zeros(len(starts), dtype=bool), dict(past)
    for code in (code for code in calendar.codes if code.kind == "days"):
        layer, day = np.nonzero(code.levels >= 0)
        level, leaves = code.levels[layer, day], starts[day] < leaving
        settled = past.get(code.name, np.zeros((_LEVELS, entries.shape[1]))).copy()
        np.add.at(settled, level[leaves], entries[day[leaves]])
        tallies[code.name], whole = settled, settled.copy()
        np.add.at(whole, level[~leaves], entries[day[~leaves]])
        x, y = np.split(ratio(whole[:, 1:] ** 2, whole[:, :1]), [split], axis=1)
        special[day[(_stands_out(x) & _stands_out(y))[level]]] = True
    return special[days], tallies


def _stands_out(scores: Floats) -> Bools:
    return np.asarray(scores.max(axis=1) > _STANDS_OUT + 2 * np.log(scores.shape[1]))
