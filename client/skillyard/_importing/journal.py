"""What an unfinished import has done, so that the next attempt need not send it again.

The journal only saves time. A lost or damaged one leads to the same result, so errors are ignored.
"""

import json
from contextlib import suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path

from skillyard._clients import AsyncClient
from skillyard._local.storage import state_file
from skillyard._sources.paths import Sources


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
    """Why `--approve` leaves the version pending: its blocking findings' rules, or a risky hold."""
    widens: bool
    unserved: str | None = None
    """Why agents will not get it even once it is approved."""


class Journal:
    def __init__(self, path: Path | None) -> None:
        """With no path, the journal records nothing."""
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

    def recall(self, key: str) -> Outcome | None:
        return self._earlier.get(key)

    def record(self, outcome: Outcome) -> None:
        # A killed import can leave half a line, so each entry starts with a newline.
        if self._path:
            with suppress(OSError):
                if self._file is None:
                    self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
                    self._file = FileIO(self._path, "a")
                self._file.write(b"\n" + json.dumps(vars(outcome)).encode())

    def close(self, *, finished: bool) -> None:
        with suppress(OSError):
            if self._file:
                self._file.close()
            if finished and self._path:
                self._path.unlink()


async def open_journal(client: AsyncClient, sources: Sources) -> Journal:
    # A new registry at the same URL must not inherit the journal, so the journal's name includes
    # the time at which the oldest namespace was made.
    founded = min([space.created_at async for space in client.list_namespaces()], default=0)
    given = [label if label == "stdin" else str(path.resolve()) for label, path in sources.paths]
    return Journal(state_file("imports", client.url, str(founded), sources.namespace, given))
