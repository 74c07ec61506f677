"""Exceptions and warnings, and what the core's errors become."""

from __future__ import annotations

import copyreg
from collections.abc import Iterator
from contextlib import contextmanager

from dgcm import _core


class UntestableError(ValueError):
    """The data cannot answer this hypothesis. Tables and graphs report it and carry on."""

    __module__ = "dgcm"


class NoNoiseWarning(UserWarning):
    """X or Y is constant, or is determined by Z and time, so the p-value is 1."""

    __module__ = "dgcm"


class NoNoiseError(UntestableError):
    """A column of X or Y is constant, or is determined by Z and time."""

    def __init__(self, message: str, variable: object = None) -> None:
        super().__init__(message)
        self.variable = variable


@contextmanager
def data_errors_as_untestable() -> Iterator[None]:
    """Goes around calls that hand the core data. Its other errors keep their kind."""
    try:
        yield
    except _core.DataError as error:
        raise UntestableError(str(error)) from None


def _store_as(public: type[Exception], private: type[Exception]) -> None:
    """A private exception is pickled as the public one that users catch."""
    copyreg.pickle(private, lambda error: (public, error.args))


_store_as(UntestableError, NoNoiseError)
_store_as(ValueError, _core.LimitError)
_store_as(ValueError, _core.OptionError)
