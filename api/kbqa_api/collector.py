"""Garbage collection in the processes that kbqa owns."""

import atexit
import gc


def collect_seldom() -> None:
    """The collector would otherwise walk the imported modules over and over, and once more at the exit."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
