"""Keeping a worker's memory near what it uses."""

import ctypes
import os
import platform

ARENAS = 2
_M_ARENA_MAX = -8


def share_arenas() -> None:
    """Call before threads start.

    glibc gives each thread an arena, up to eight a core, and each arena keeps the most that it ever
    held. `serve` leaves that alone: sharing costs it about a tenth of its searches a second.
    """
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, ARENAS)
