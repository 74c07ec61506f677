"""The monitor: the rows that it holds, when it looks at them, and what it keeps of them."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from dgcm import _core
from dgcm._aliases import Data
from dgcm._checks import checked_int, checks_keywords
from dgcm._methods.monitor.basis import Basis
from dgcm._methods.monitor.chunks import Layout, read_chunk
from dgcm._methods.monitor.drifts import drift_terms
from dgcm._methods.monitor.evidence import BlockEvidence, RowEvidence
from dgcm._methods.monitor.long_run import LongRun, refined
from dgcm._methods.monitor.repeats import beyond_codes
from dgcm._methods.monitor.rows import Rows
from dgcm._methods.monitor.special_days import Tallies, special_rows
from dgcm._methods.monitor.window import sieve
from dgcm._storage import Plain, Stored
from dgcm._testing.settings import DEFAULT, checked_settings

_LEAST_TRAINING = 96
_MOST_MEMORY = 1_000_000
# The monitor looks again when the stream has grown by this share, within these limits of rows.
_GROWTH = 1 / 8
_SHORTEST_WAIT = 32
_LONGEST_WAIT = 4096


@dataclass(frozen=True)
class _State:
    """`recent` starts with the last rows up to the last look, and `pending` with the rows since.

    Of the stream's rows, the first `looked` had come by that look, and the first `counted` are in
    the evidence for good.
    """

    layout: Layout
    recent: Rows
    pending: Rows
    evidence: BlockEvidence | RowEvidence
    n_obs: int = 0
    looked: int = 0
    counted: int = 0
    long_run: LongRun | None = None
    tallies: Tallies = field(default_factory=dict)
    repeats: Any = 0.0


class Monitor(Stored):
    """Tests X against Y given Z on a stream, with a p-value that is valid whenever you look.

    The sieve is fitted to the recent rows, and a second regression learns fainter effects from all
    rows so far. The products of their errors are compared with an anytime-valid boundary. The
    result does not depend on how rows are split into updates, and memory does not grow.

    The p-value moves each time the stream has grown by an eighth: after 32 rows at least, and
    `memory` rows at most.

    Parameters
    ----------
    alpha
        The chance of ever raising a false alarm.
    memory
        How many rows are kept from one fit of the sieve to the next.
    independent_rows
        True gives the sequential GCM (arXiv:2311.03343), with no drift and no blocks. The default
        also allows for drift, breaks and serial dependence; that is measured, not proved.

    Examples
    --------
    >>> x, noise = np.random.default_rng(0).standard_normal((2, 2000))
    >>> Monitor().update(x, 0.5 * x + noise).reject
    True
    """

    _kind = "Monitor"

    @checks_keywords
    def __init__(
        self, alpha: float = DEFAULT.alpha, *, memory: int = 1000, independent_rows: bool = False
    ) -> None:
        self.alpha = checked_settings(alpha=alpha).alpha
        self.memory = checked_int("memory", memory, _LEAST_TRAINING, _MOST_MEMORY)
        self.independent_rows = bool(independent_rows)
        self._state: _State | None = None

    @property
    def n_obs(self) -> int:
        """The rows seen so far."""
        return self._state.n_obs if self._state else 0

    @property
    def pvalue(self) -> float:
        """The anytime-valid p-value. It never rises, and allows for every pair of columns."""
        return float(self._state.evidence.pvalue) if self._state else 1.0

    @property
    def reject(self) -> bool:
        """Whether dependence has been found. Once true, it stays true."""
        return self.pvalue <= self.alpha

    def __repr__(self) -> str:
        verdict = "dependence found" if self.reject else "no dependence found so far"
        return f"Monitor({self.n_obs} rows, p = {self.pvalue:.3g}: {verdict})"

    @checks_keywords
    def update(self, x: Data, y: Data, z: Data | None = None, *, time: Any = None) -> Self:
        """Takes the next row, or many. An update that fails leaves the monitor as it was.

        Dates come from a pandas index or from `time`, and must increase. Until the widths are
        known, give one row of a vector X or Y the shape (1, columns).
        """
        rows, layout = read_chunk(x, y, z, time, self._state.layout if self._state else None)
        state = self._state or self._start(layout)
        queue = state.pending[: state.n_obs - state.looked].then(rows)
        while len(queue) >= (wait := self._wait(state.looked)):
            state, queue = self._look(state, queue[:wait]), queue[wait:]
        pending = queue.padded(min(self.memory, _LONGEST_WAIT))
        self._state = replace(state, layout=layout, pending=pending, n_obs=self.n_obs + len(rows))
        return self

    def _to_plain(self) -> Plain:
        return super()._to_plain() | {"state": self._state and asdict(self._state)}

    def _from_plain(self, data: Plain) -> None:
        state = data.pop("state")
        super()._from_plain(data | {"_state": None})
        if state:
            types = {"layout": Layout, "recent": Rows, "pending": Rows, "long_run": LongRun}
            types["evidence"] = self._evidence_type()
            parts = {name: kind(**state[name]) for name, kind in types.items() if state[name]}
            self._state = _State(**state | parts)

    def _evidence_type(self) -> type[RowEvidence | BlockEvidence]:
        return RowEvidence if self.independent_rows else BlockEvidence

    def _start(self, layout: Layout) -> _State:
        x, y, z = layout.widths
        _core.check_size(self.memory, layout.widths, x * y)
        if self.memory < (needed := _core.rows_needed(z)):
            raise ValueError(f"memory must be at least {needed} rows for {z} columns in z")
        nothing = Rows.undated(np.empty((0, x + y + z)))
        return _State(layout, nothing.padded(self.memory), nothing, self._evidence_type()())

    def _wait(self, looked: int) -> int:
        """The rows from one look to the next, which depend on nothing but the count."""
        return min(max(int(_GROWTH * looked), _SHORTEST_WAIT), self.memory, _LONGEST_WAIT)

    def _look(self, state: _State, new: Rows) -> _State:
        held = min(state.looked, self.memory)
        window = state.recent[:held].then(new)
        if held >= max(_LEAST_TRAINING, _core.rows_needed(state.layout.widths[2])):
            state = self._weigh(state, window, held)
        recent = window[-self.memory :].padded(self.memory)
        return replace(state, recent=recent, looked=state.looked + len(new))

    def _weigh(self, state: _State, window: Rows, held: int) -> _State:
        """Independent rows are predicted, and counted once. Otherwise each row is fitted with
        those after it, which show the breaks, and is counted for good as it leaves the window."""
        x, y, z = state.layout.widths
        first, leaving = state.looked - held, max(len(window) - self.memory, 0)
        start = max(state.counted - first, held if self.independent_rows else 0)
        stop = len(window) if self.independent_rows else max(start, leaving)

        sieved = sieve(window, x + y, held if self.independent_rows else None)
        left, begin, end = map(int, np.searchsorted(sieved.rows, [leaving, start, stop]))
        drifts = sieved.z[:, :0] if self.independent_rows else drift_terms(sieved)
        errors, free, long_run = refined(
            state.long_run, sieved, drifts, Basis.of(z, self.memory), left
        )
        special, tallies = special_rows(state.tallies, sieved, errors, x, left)
        clear, repeats = beyond_codes(state.repeats, sieved.z, errors, x, left)
        evidence = state.evidence
        if self.independent_rows and long_run.has_new_coded_column(state.long_run):
            # The rows counted so far have the codes' effects in their errors.
            evidence = RowEvidence(evidence.pvalue)
        evidence = evidence.add(errors[:, :x], errors[:, x:], ~special, begin, end, free, clear)
        return replace(
            state,
            evidence=evidence,
            counted=first + stop,
            long_run=long_run,
            tallies=tallies,
            repeats=repeats,
        )
