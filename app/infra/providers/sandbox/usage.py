"""Measuring a running sandbox from outside, for the totals that no rlimit covers.

A cgroup would do this exactly, but an ordinary user or a container is seldom given one.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from app.infra.providers.sandbox.model import Limit, SandboxLimits
from app.settings import KIB

# A socket's kernel buffer counts towards no process's memory, so each socket is charged this
# default size.
_SOCKET_BYTES = 208 * KIB
_FIGURE = re.compile(rb"^(\w+):\s+(\d+) kB$", re.MULTILINE)


class Meter:
    def __init__(self, first_pid: int) -> None:
        """Raises OSError if the sandbox cannot be watched."""
        self._root = Path(f"/proc/{first_pid}/root")
        self._files_at_start = self._files()
        self._sockets_at_start = self._sockets()

    def exceeded(self, limits: SandboxLimits) -> Limit | None:
        with suppress(OSError):  # The sandbox has just ended.
            if self._files() - self._files_at_start > limits.files:
                return "files"
            sockets = self._sockets() - self._sockets_at_start
            room = limits.memory_bytes - sockets * _SOCKET_BYTES
            processes = [path for path in (self._root / "proc").iterdir() if path.name.isdigit()]
            # The quick measure counts a shared page once for each process, so it can only be too
            # high. The slow, exact one is taken only if the quick one is over the limit.
            if all(
                sum(_memory(process, exact=exact) for process in processes) > room
                for exact in (False, True)
            ):
                return "memory"
        return None

    def _files(self) -> int:
        usage = os.statvfs(self._root / "tmp")
        return usage.f_files - usage.f_ffree

    def _sockets(self) -> int:
        return int((self._root / "proc/1/net/sockstat").read_text().split()[2])


def _memory(process: Path, *, exact: bool) -> int:
    # The main thread may have ended while others go on, so the figures are read from any live
    # thread.
    with suppress(OSError):
        for thread in (process / "task").iterdir():
            status = _figures(thread / "status")
            if b"RssAnon" in status:
                shares = _figures(thread / "smaps_rollup") if exact else {}
                resident = shares.get(b"Pss_Anon", status[b"RssAnon"])
                return resident + status.get(b"VmSwap", 0) + status.get(b"VmPTE", 0)
    return 0


def _figures(file: Path) -> dict[bytes, int]:
    try:
        return {name: int(size) * KIB for name, size in _FIGURE.findall(file.read_bytes())}
    except OSError:
        return {}
