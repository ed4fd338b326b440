"""Finding the logs of coding sessions among the paths of an import, and reading them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from skillyard._local.uploads import is_skill_file
from skillyard._sessions.lookup import Log, LogFinder, recognise
from skillyard._sessions.model import CodingSession
from skillyard._sessions.read import read_sessions
from skillyard._sources.items import Refusal
from skillyard._sources.paths import Sources, holds_skills
from skillyard.errors import InvalidInput

_MAX_LINES_NAMED = 5


@dataclass
class Logs:
    # A subagent's log is read with its parent's, so it is listed only if the parent's is gone.
    logs: list[Log] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    finder: LogFinder = field(default_factory=LogFinder)
    refusals: list[Refusal] = field(default_factory=list)

    def read(self, log: Log) -> list[CodingSession] | Refusal:
        try:
            sessions = list(read_sessions(log, self.finder))
        except InvalidInput as error:
            return Refusal(str(log.path), error.code, error.detail)
        except OSError as error:
            return Refusal(str(log.path), "unreadable_file", str(error))
        if damaged := [line for session in sessions for line in session.damaged_lines]:
            more = len(damaged) - _MAX_LINES_NAMED
            named = ", ".join(damaged[:_MAX_LINES_NAMED]) + (f" and {more} more" * (more > 0))
            self.warnings.append(f"Passed over damaged or oversized lines: {named}.")
        return sessions


def separate_logs(sources: Sources) -> tuple[Sources, Logs]:
    """The sources that hold skills or episodes, and the logs in all the others."""
    found, others = Logs(), []
    holders: list[Path] = []
    logs: dict[Path, Log] = {}
    for label, path in sources.paths:
        if here := _logs_at(path.resolve(), found):
            holders.append(path.resolve())
            logs |= {log.path: log for log in here}
        else:
            others.append((label, path))
    for log in logs.values():
        if (parent := found.finder.parent_of(log)) is None:
            found.logs.append(log)
        elif parent.path not in logs:
            found.warnings.append(f"{log.path} is a subagent's log. Import {parent.path} instead.")
    found.refusals = [
        Refusal(str(path), "unreadable_file", cause)
        for path, cause in found.finder.unreadable.items()
        if any(map(path.is_relative_to, holders))
    ]
    return replace(sources, paths=others), found


def _logs_at(path: Path, found: Logs) -> list[Log]:
    if not path.is_dir():
        log = None if is_skill_file(path) else recognise(path)
        return [log] if log else []
    logs = _logs_under(path, found.finder)
    if not holds_skills(path):
        return list(logs)
    # Someone who imports the skills of `~/.claude` has not chosen to share their prompts.
    if log := next(logs, None):
        top = path / log.path.relative_to(path).parts[0]
        found.warnings.append(
            f"{path} holds skills, so the logs of coding sessions in it were not sent. "
            f"To send them, import {top}."
        )
    return []


def _logs_under(folder: Path, finder: LogFinder) -> Iterator[Log]:
    for each in sorted({path.parent for path in folder.rglob("*.jsonl*")}):
        yield from finder.logs_in(each)
