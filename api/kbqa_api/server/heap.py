"""Keeps the C heap small. It changes the whole process, so it is for `kbqa serve` and not for the library."""

import ctypes
import platform

_M_ARENA_MAX = -8


def share_one_arena() -> None:
    """glibc gives each thread an arena, and what a question frees in one is of no use to the others."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
