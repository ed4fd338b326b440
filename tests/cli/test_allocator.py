import os
import platform
import subprocess
import sys

import pytest

from app.cli import allocator
from app.cli.allocator import ARENAS

# malloc_stats prints a heading for each arena. The module is run by its path, since importing its
# package would load the whole server.
PROGRAM = """
import ctypes, runpy, sys, threading

runpy.run_path(sys.argv[1])["share_arenas"]()
together = threading.Barrier(9)
for _ in range(8):
    threading.Thread(target=lambda: (bytearray(50_000), together.wait())).start()
together.wait()
ctypes.CDLL(None).malloc_stats()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Only glibc has these arenas.")
def test_threads_share_arenas_unless_the_operator_says_otherwise():
    def arenas(**variables):
        others = {name: value for name, value in os.environ.items() if name != "MALLOC_ARENA_MAX"}
        command = [sys.executable, "-c", PROGRAM, allocator.__file__]
        run = subprocess.run(command, env=others | variables, capture_output=True, check=True)
        return run.stderr.count(b"Arena ")

    # Libraries may have started a thread or two when they were imported.
    assert arenas() <= ARENAS + 2 < arenas(MALLOC_ARENA_MAX="8")
