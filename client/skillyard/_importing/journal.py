"""What an unfinished import has done, so that the next attempt need not send it again.

The journal only saves time. A lost or damaged one leads to the same result, so errors are ignored.
"""

import json
from contextlib import suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path


@dataclass
class Outcome:
    key: str
    """A hash of the item's source and content, so that an edited item is sent again."""
    source: str
    namespace: str
    name: str
    version: int
    status: str
    repairs: list[str]
    flags: list[str]
    """Why `--approve` leaves it pending: the rules of its blocking findings, or a risky hold."""
    widens: bool
    unserved: str | None = None
    """Why agents will not get it even once it is approved."""


class Journal:
    def __init__(self, path: Path | None) -> None:
        """With no path, it keeps nothing."""
        self._path = path
        self._earlier: dict[str, Outcome] = {}
        self._file: FileIO | None = None
        if path is None:
            return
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
        # A killed import can leave half a line, so each entry starts with a newline.
        if self._file:
            with suppress(OSError):
                self._file.write(b"\n" + json.dumps(vars(outcome)).encode())

    def close(self, *, finished: bool) -> None:
        with suppress(OSError):
            if self._file:
                self._file.close()
            if finished and self._path:
                self._path.unlink()
