"""Recognising a log by its first rows, and finding the logs of its subagents."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice
from pathlib import Path

from skillyard._sessions.rows import Row, read_rows, string
from skillyard.errors import InvalidInput

_LOG_NAME = re.compile(r"\.jsonl(\.(gz|xz|bz2))?$")
_DAY_FOLDER = re.compile(r"/\d{4}/\d\d/\d\d$")
_ROWS_TO_RECOGNISE = 200
# A log in which nothing was said can hold these rows alone.
_CLAUDE_BOOKKEEPING = ("summary", "file-history-snapshot")


class Form(Enum):
    CLAUDE_LOG = auto()
    CLAUDE_STREAM = auto()
    CODEX_LOG = auto()
    CODEX_STREAM = auto()


@dataclass(frozen=True)
class Log:
    path: Path
    form: Form
    id: str
    # Set for a subagent's log.
    parent_id: str | None = None
    forked_from_id: str | None = None
    # Codex runs the person's `/review` as a subagent.
    is_review: bool = False


def recognise(path: Path) -> Log | None:
    """None for a file of any other kind."""
    found = None
    for _, row in islice(read_rows(path), _ROWS_TO_RECOGNISE):
        if row is None:
            continue
        if row.keys() & {"steps", "messages", "body", "text", "task"} and "sessionId" not in row:
            break  # It is a skill or an episode.
        if row.get("type") in _CLAUDE_BOOKKEEPING:
            found = found or Log(path, Form.CLAUDE_LOG, path.stem)
        elif log := log_starting_with(path, row):
            found = log
            # Only the rows of the conversation say whether they are a subagent's.
            if log.form is not Form.CLAUDE_LOG or "isSidechain" in row:
                break
    return found


def log_starting_with(path: Path, row: Row) -> Log | None:
    match row:
        case {"type": str(), "sessionId": str(id), "isSidechain": True, "agentId": str(agent)}:
            return Log(path, Form.CLAUDE_LOG, f"{id}-{agent}", parent_id=id)
        case {"type": str(), "sessionId": str(id)}:
            return Log(path, Form.CLAUDE_LOG, id)
        case {"type": "system" | "user" | "assistant" | "result", "session_id": str(id)}:
            return Log(path, Form.CLAUDE_STREAM, id)
        case {"type": "thread.started", "thread_id": str(id)}:
            return Log(path, Form.CODEX_STREAM, id)
        case {"type": "session_meta", "payload": {"id": str(id)}}:
            meta = row["payload"]
            forked_from = string(meta.get("forked_from_id"))
            is_review = meta.get("source") == {"subagent": "review"}
            return Log(path, Form.CODEX_LOG, id, _codex_parent(meta), forked_from, is_review)
        case {"id": str(id), "timestamp": str(), "instructions": _}:
            return Log(path, Form.CODEX_LOG, id)
    return None


def _codex_parent(meta: Row) -> str | None:
    match meta.get("source"):
        case {"subagent": {"thread_spawn": {"parent_thread_id": str(parent)}}}:
            return parent
    return string(meta.get("parent_thread_id"))


class LogFinder:
    """Caches each folder's logs, so one finder should serve a whole import."""

    def __init__(self) -> None:
        # The files that might be logs, with the reason why they could not be read.
        self.unreadable: dict[Path, str] = {}
        self._by_folder: dict[Path, list[Log]] = {}
        self._days: dict[Path, list[Path]] = {}

    def logs_in(self, folder: Path) -> list[Log]:
        if folder not in self._by_folder:
            self._by_folder[folder] = logs = []
            for path in sorted(folder.glob("*.jsonl*")):
                try:
                    if _LOG_NAME.search(path.name) and path.is_file() and (log := recognise(path)):
                        logs.append(log)
                except (OSError, InvalidInput) as error:
                    self.unreadable[path] = str(error)
        return self._by_folder[folder]

    def subagents_of(self, log: Log) -> list[Log]:
        """The logs of this log's subagents, and of their subagents at any depth."""
        folder = log.path.parent
        if log.form is Form.CLAUDE_LOG:
            own = folder / log.path.name.partition(".")[0] / "subagents"
            folders = [folder, *sorted(own.glob("**/"))]
        else:
            folders = [day for day in self._days_around(folder) if day >= folder]
        candidates = [each for each in self._of_form(log, folders) if each.parent_id]
        family = {log.id: log}
        while new := {c.id: c for c in candidates if c.parent_id in family and c.id not in family}:
            family |= new
        return list(family.values())[1:]

    def parent_of(self, log: Log) -> Log | None:
        if log.parent_id is None:
            return None
        folder = log.path.parent
        if log.form is Form.CLAUDE_LOG:
            above = (each for each in log.path.parents if each.name == "subagents")
            folders = [folder, *(each.parent.parent for each in above)]
        else:
            folders = [day for day in reversed(self._days_around(folder)) if day <= folder]
        return next(
            (each for each in self._of_form(log, folders) if each.id == log.parent_id), None
        )

    def _of_form(self, log: Log, folders: list[Path]) -> Iterable[Log]:
        return (
            each for folder in folders for each in self.logs_in(folder) if each.form is log.form
        )

    def _days_around(self, folder: Path) -> list[Path]:
        """Codex files a log under the day that it began, which may be later for a subagent."""
        if not _DAY_FOLDER.search(folder.as_posix()):
            return [folder]
        root = folder.parents[2]
        if root not in self._days:
            self._days[root] = sorted(root.glob("*/*/*/"))
        return self._days[root]
