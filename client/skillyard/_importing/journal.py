"""What an unfinished import has done, so that the next run need not send it again.

It only saves time: a lost or damaged journal leads to the same result.
"""

import json
from contextlib import suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path


@dataclass
class Outcome:
    key: str
    """Identifies the item: where it comes from, and all that is sent for it."""
    source: str
    namespace: str
    name: str
    version: int
    status: str
    repairs: list[str]
    flags: list[str]
    """Why `--approve` leaves it pending: the rules of its blocking findings, or a risky hold."""
    widens: bool


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._earlier: dict[str, Outcome] = {}
        self._file: FileIO | None = None
        with suppress(OSError), path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError, TypeError):
                    outcome = Outcome(**json.loads(line))
                    self._earlier[outcome.key] = outcome
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._file = FileIO(path, "a")

    def recall(self, key: str) -> Outcome | None:
        return self._earlier.get(key)

    def record(self, outcome: Outcome) -> None:
        # The newline comes first, to end a line that a kill cut short.
        if self._file:
            with suppress(OSError):
                self._file.write(b"\n" + json.dumps(vars(outcome)).encode())

    def close(self, *, finished: bool) -> None:
        with suppress(OSError):
            if self._file:
                self._file.close()
            if finished:
                self._path.unlink()
