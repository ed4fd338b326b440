"""Postgres's log: bounded in size, and the source of our error messages."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from app.errors import SetupError
from app.settings import MIB

MAX_BYTES = 5 * MIB
_COMPLAINT = re.compile(r"(?:FATAL: +|PANIC: +|error: |LOG: +(?=invalid value|unrecognized))(.+)")


@dataclass(frozen=True)
class Log:
    path: Path

    def open(self) -> IO[bytes]:
        return self.path.open("ab")

    def size(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    def rotate(self) -> None:
        # Postgres keeps the file open, so it is copied and truncated instead of being renamed.
        if self.size() > MAX_BYTES:
            shutil.copyfile(self.path, self.path.with_suffix(".log.1"))
            os.truncate(self.path, 0)

    def failure(self, what: str, *, since: int) -> SetupError:
        text = self.path.read_bytes()[since:].decode(errors="replace")
        # Our own pings during start-up are logged as "the database system is ...", and are not the
        # cause.
        complaints = [line for line in _COMPLAINT.findall(text) if "database system is" not in line]
        cause = (complaints or text.strip().splitlines()[-1:] or ["no message"])[0]
        return SetupError(f"{what}: {cause}. Fix that and try again; the log is {self.path}.")
