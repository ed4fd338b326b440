"""The coding sessions that wait to be uploaded. An entry points to the agent's log, and holds
none of its text."""

import json
from contextlib import suppress
from pathlib import Path

from skillyard._hooks.session import Session
from skillyard._local.storage import state_dir, write_private

MAX_ENTRIES = 200


def spool_folder() -> Path:
    return state_dir() / "spool"


def failure_path() -> Path:
    """The file that says why the last upload failed, for `connect --check`."""
    return state_dir() / "last-upload-failure.json"


def add(session: Session, log: str) -> None:
    """Every upload covers the whole log so far, so a session needs only one entry."""
    entry = {
        "agent": session.agent,
        "id": session.id,
        "cwd": str(session.cwd),
        "log": log,
        "url": session.connection["url"],
        "shares": session.shares,
    }
    write_private(spool_folder() / f"{session.id}.new", json.dumps(entry))
    for oldest in entries()[:-MAX_ENTRIES]:
        oldest.unlink(missing_ok=True)


def entries() -> list[Path]:
    """Oldest first. Those that end in `.tried` have had an attempt."""
    found = []
    for path in spool_folder().glob("*.*"):
        with suppress(FileNotFoundError):
            found.append((path.stat().st_mtime, path))
    return [path for _, path in sorted(found)]
