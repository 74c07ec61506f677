"""A test that may be looked at after every batch."""

from dgcm._monitor.stream import Monitor

__all__ = ["Monitor"]
