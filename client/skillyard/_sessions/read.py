"""From the path of a log to the coding session that it records."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from skillyard._sessions.formats.claude_log import ClaudeLogReader
from skillyard._sessions.formats.claude_stream import ClaudeStreamReader
from skillyard._sessions.formats.codex_log import CodexLogReader
from skillyard._sessions.formats.codex_stream import CodexStreamReader
from skillyard._sessions.lookup import Form, Log, LogFinder, log_starting_with, recognise
from skillyard._sessions.model import CodingSession
from skillyard._sessions.recorder import Recorder
from skillyard._sessions.rows import Row, read_rows

# What a reader raises when a row of a known type lacks the fields of that type.
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)


class _Reader(Protocol):
    def read(self, line: int, row: Row) -> None: ...


def read_session(path: Path) -> CodingSession | None:
    """The coding session that is writing to this log. None if nothing was said in it."""
    log = recognise(path.absolute())
    sessions = list(read_sessions(log, LogFinder())) if log else []
    return sessions[-1] if sessions else None


def read_sessions(log: Log, finder: LogFinder) -> Iterator[CodingSession]:
    """A file holds several if logs were joined, or if headless agents appended to it."""
    for part, recorder in _read_parts(log):
        # Older versions of Claude Code begin a resumed log with a copy, under the earlier id.
        original = log.path.with_stem(part.id) if part.id.replace("-", "").isalnum() else log.path
        if part.form is Form.CLAUDE_LOG and original != log.path and original.is_file():
            continue
        if part.form in (Form.CLAUDE_LOG, Form.CODEX_LOG):
            for subagent in finder.subagents_of(part):
                recorder.begin_subagent_log()
                reader = _reader_for(subagent, recorder)
                for line, row in read_rows(subagent.path):
                    _feed(reader, recorder, subagent, line, row)
        if part.parent_id and not part.is_review:
            # A model wrote these prompts, and may have quoted files in them.
            for turn in recorder.session.turns:
                turn.prompt = None
        if recorder.session.turns or recorder.usage:
            yield recorder.finish()


def _read_parts(log: Log) -> list[tuple[Log, Recorder]]:
    parts: dict[str, tuple[Log, Recorder, _Reader]] = {}
    part, copied_ids = log, set()
    for line, row in read_rows(log.path):
        if row and log.parent_id is None and (named := log_starting_with(log.path, row)):
            if named.form is log.form and named.parent_id is None and named.id not in copied_ids:
                part = named
            # A Codex fork repeats its parent's first row, which begins no other session.
            copied_ids.add(named.forked_from_id)
        if part.id not in parts:
            is_claude = part.form in (Form.CLAUDE_LOG, Form.CLAUDE_STREAM)
            recorder = Recorder("claude-code" if is_claude else "codex", part.id)
            parts[part.id] = part, recorder, _reader_for(part, recorder)
        _, recorder, reader = parts[part.id]
        _feed(reader, recorder, log, line, row)
    return [(part, recorder) for part, recorder, _ in parts.values()]


def _reader_for(log: Log, recorder: Recorder) -> _Reader:
    match log.form:
        case Form.CLAUDE_LOG:
            return ClaudeLogReader(recorder, log.path, is_subagent=log.parent_id is not None)
        case Form.CLAUDE_STREAM:
            return ClaudeStreamReader(recorder)
        case Form.CODEX_LOG:
            return CodexLogReader(recorder)
        case Form.CODEX_STREAM:
            return CodexStreamReader(recorder)


def _feed(reader: _Reader, recorder: Recorder, log: Log, line: int, row: Row | None) -> None:
    try:
        if row is not None:
            reader.read(line, row)
            return
    except _MALFORMED:
        pass
    recorder.session.damaged_lines.append(f"{log.path}:{line}")
