"""Progress callbacks for long computations."""

from collections.abc import Callable

ProgressCallback = Callable[[float], None]
"""Receives the completed fraction, from 0 to 1. It may raise to cancel the computation."""


def ignore_progress(fraction: float) -> None:
    """No-op progress callback."""
