"""Consecutive rows of a stream, with their dates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dgcm._aliases import Array, Floats


@dataclass(frozen=True, eq=False)
class Rows:
    """`values` has x, y and z side by side; `dates`, each row's instant and local time, or NaT."""

    values: Floats
    dates: Array

    @classmethod
    def undated(cls, values: Floats) -> Rows:
        return cls(values, np.full((len(values), 2), "NaT", dtype="datetime64[us]"))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Array | slice) -> Rows:
        return Rows(self.values[rows], self.dates[rows])

    def then(self, later: Rows) -> Rows:
        return Rows(
            np.concatenate([self.values, later.values]), np.concatenate([self.dates, later.dates])
        )

    def padded(self, length: int) -> Rows:
        """With blank rows after them, so that what is stored has one size."""
        return self.then(Rows.undated(np.zeros((length - len(self), self.values.shape[1]))))
