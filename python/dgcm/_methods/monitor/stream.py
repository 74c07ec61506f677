"""The monitor: recent rows, predictions from them, and the evidence so far."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from dgcm import _core
from dgcm._aliases import Data, Floats
from dgcm._checks import checked_int, checks_keywords
from dgcm._data.clock import Clock
from dgcm._methods.monitor.chunks import Layout, read_chunk
from dgcm._methods.monitor.evidence import BlockEvidence, RowEvidence
from dgcm._regression.regressions import fit_each, predict
from dgcm._storage import Plain, Stored
from dgcm._testing.settings import DEFAULT, checked_settings

_BATCH = 32
_LEAST_TRAINING = 96
_MOST_MEMORY = 1_000_000
# Errors below this share of a column's range are rounding noise, and count as zero.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class _State:
    """`recent` ends with the last full batch, and `pending` starts with the rows since."""

    layout: Layout
    recent: Floats
    pending: Floats
    evidence: BlockEvidence | RowEvidence
    n_obs: int = 0
    units: Any = 0.0


class Monitor(Stored):
    """Tests X against Y given Z on a stream, with a p-value that is valid whenever you look.

    Every 32 rows, the sieve is fitted to the rows before them and predicts them. The products of
    its errors are summed over blocks, and compared with an anytime-valid boundary. The result
    does not depend on how rows are split into updates, and memory does not grow.

    Parameters
    ----------
    alpha
        The chance of ever raising a false alarm.
    memory
        How many recent rows the regression learns from.
    independent_rows
        True gives the sequential GCM (arXiv:2311.03343), with no time terms and no blocks. The
        default also allows for drift and serial dependence; that is measured, not proved.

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
    def update(self, x: Data, y: Data, z: Data | None = None) -> Self:
        """Takes the next row, or many. An update that fails leaves the monitor as it was.

        Until the widths are known, give one row of a vector X or Y the shape (1, columns).
        """
        rows, layout = read_chunk(x, y, z, self._state.layout if self._state else None)
        state = self._state or self._start(layout)
        waiting = state.n_obs % _BATCH
        queue = np.concatenate([state.pending[:waiting], rows])
        full = len(queue) - len(queue) % _BATCH
        state = replace(state, n_obs=state.n_obs - waiting)
        for start in range(0, full, _BATCH):
            state = self._advance(state, queue[start : start + _BATCH])
        pending = np.zeros_like(state.pending)
        pending[: len(queue) - full] = queue[full:]
        self._state = replace(state, layout=layout, pending=pending, n_obs=self.n_obs + len(rows))
        return self

    def _to_plain(self) -> Plain:
        return super()._to_plain() | {"state": self._state and asdict(self._state)}

    def _from_plain(self, data: Plain) -> None:
        state = data.pop("state")
        super()._from_plain(data | {"_state": None})
        if state:
            evidence = self._evidence_type().from_plain(state["evidence"])
            parts = {"layout": Layout(**state["layout"]), "evidence": evidence}
            self._state = _State(**state | parts)

    def _evidence_type(self) -> type[RowEvidence | BlockEvidence]:
        return RowEvidence if self.independent_rows else BlockEvidence

    def _start(self, layout: Layout) -> _State:
        x, y, z = layout.widths
        _core.check_size(self.memory, layout.widths, x * y)
        if self.memory < (needed := _core.rows_needed(z)):
            raise ValueError(f"memory must be at least {needed} rows for {z} columns in z")
        evidence = self._evidence_type()()
        return _State(
            layout, np.zeros((self.memory, x + y + z)), np.zeros((_BATCH, x + y + z)), evidence
        )

    def _advance(self, state: _State, batch: Floats) -> _State:
        x, y, z = state.layout.widths
        known = min(state.n_obs, self.memory)
        if known >= max(_LEAST_TRAINING, _core.rows_needed(z)):
            errors = self._errors(state.recent[-known:], batch, x + y)
            # A column's first errors fix its unit, so that no square overflows or vanishes.
            units = np.where(state.units > 0, state.units, np.abs(errors).max(axis=0))
            errors = np.clip(errors / np.where(units > 0, units, 1), -1e50, 1e50)
            state = replace(
                state, units=units, evidence=state.evidence.add(errors[:, :x], errors[:, x:])
            )
        recent = np.concatenate([state.recent[_BATCH:], batch])
        return replace(state, recent=recent, n_obs=state.n_obs + _BATCH)

    def _errors(self, past: Floats, batch: Floats, tested: int) -> Floats:
        """How far the first `tested` columns of `batch` fall from what `past` predicts."""
        time = np.arange(len(past) + _BATCH, dtype=np.float64) * (not self.independent_rows)
        clock = Clock(time[: len(past)], np.arange(len(past)), stamped=False)
        columns, z = list(past.T[:tested]), past[:, tested:]
        fits = fit_each(columns, z, clock, standardize=not self.independent_rows)
        predictions = [predict(fit.models[0], batch[:, tested:], time[len(past) :]) for fit in fits]
        errors = np.nan_to_num(batch[:, :tested] - np.column_stack(predictions))
        noisy = np.abs(errors).max(axis=0) > _ROUNDING * np.ptp(past[:, :tested], axis=0)
        return np.asarray(errors * noisy)
