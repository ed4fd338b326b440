"""Keeping a worker's memory near what it uses."""

import ctypes
import os
import platform

ARENAS = 2
_M_ARENA_MAX = -8


def share_arenas() -> None:
    """Limits glibc's malloc arenas. Call it before any thread starts.

    glibc gives each thread an arena, up to eight for each core, and an arena never shrinks below
    its peak. Only `worker` calls this: it would cost `serve` about a tenth of its searches a
    second.
    """
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, ARENAS)
