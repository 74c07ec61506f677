"""Results that hold the user's labels of time."""

from __future__ import annotations

from typing import Any, ClassVar

from dgcm._aliases import Array
from dgcm._data.exports import plain_times, restored_times
from dgcm._data.frames import to_stamps
from dgcm._storage import Plain, Stored


class WithTimes(Stored):
    """Stores the user's labels of time, which the attributes in `_times` hold, as plain data."""

    _times: ClassVar[tuple[str, ...]]

    def _to_plain(self) -> Plain:
        return super()._to_plain() | {n: plain_times(getattr(self, n)) for n in self._times}

    def _from_plain(self, data: Plain) -> None:
        super()._from_plain(data | {n: restored_times(data[n]) for n in self._times if n in data})


def on_axis(times: Any) -> Array:
    """Many labels as the numbers or dates that a plot can place."""
    return to_stamps(times, "times").labels
