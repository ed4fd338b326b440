"""A private record of the versions that a sync on this machine may have put in a folder.

It is written before the skills are, and kept outside the folder. So a later sync recognises those
skills even if this one was killed, or `git pull` has changed the lock file.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from skillyard._local.storage import state_file, write_private
from skillyard._syncing.lock import Locked

_ENTRIES = TypeAdapter(list[Locked])


class Ledger:
    def __init__(self, folder: Path, *purpose: str) -> None:
        self._path = state_file("folders", str(folder.resolve()), *purpose)

    def read(self) -> list[Locked]:
        with suppress(OSError, ValueError):
            return _ENTRIES.validate_json(self._path.read_bytes())
        return []

    def write(self, entries: Iterable[Locked]) -> None:
        # Without a ledger, a sync recognises fewer folders as its own and leaves the rest alone.
        # That is safe, so a failed write is ignored.
        with suppress(OSError):
            write_private(self._path, _ENTRIES.dump_json(list(dict.fromkeys(entries))).decode())

    def note_locked(self, locked: bool) -> None:
        with suppress(OSError):
            if locked:
                write_private(self._path.with_suffix(".locked"), "")
            else:
                self._path.with_suffix(".locked").unlink()

    def keeps_to_lock(self) -> bool:
        """Whether the last sync here was `--locked`, or there has been none."""
        return self._path.with_suffix(".locked").exists() or not self._path.exists()
