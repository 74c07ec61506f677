"""Figures of plain data. Matplotlib is an extra, so this loads only when something is drawn."""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ImportError("plots need matplotlib; install it, or dgcm's 'plot' extra") from error
