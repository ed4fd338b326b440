"""Claude Code's own log, `~/.claude/projects/PROJECT/SESSION.jsonl`."""

from pathlib import Path

from skillyard._sessions.formats.claude_messages import NO_MODEL, MessageReader
from skillyard._sessions.prompts import persons_words
from skillyard._sessions.recorder import Recorder
from skillyard._sessions.rows import Row, read_rows, string, texts_of, time_of


class ClaudeLogReader:
    def __init__(self, recorder: Recorder, path: Path, *, is_subagent: bool) -> None:
        self._recorder = recorder
        self._messages = MessageReader(recorder)
        self._is_subagent = is_subagent
        self._last_copied_line = 0 if is_subagent else _last_copied_line(path)
        self._seen: set[str] = set()
        self._costs: dict[object, float] = {}

    def read(self, line: int, row: Row) -> None:
        kind = row.get("type")
        if kind == "progress" and row["data"].get("type") == "agent_progress":
            # Some versions repeat a subagent's messages here, and keep no file of them.
            if line > self._last_copied_line and "message" in row["data"].get("message", ()):
                self._messages.read(row["data"]["message"], from_subagent=True)
        elif kind == "cost-state":
            self._read_cost(row)
        elif kind in ("user", "assistant", "attachment") and self._is_new(line, row):
            session = self._recorder.session
            session.cwd = session.cwd or string(row.get("cwd"))
            if kind == "attachment":
                self._read_attachment(row.get("attachment"))
            else:
                is_inline_subagent = bool(row.get("isSidechain")) and not self._is_subagent
                self._messages.read(row, from_subagent=is_inline_subagent)

    def _is_new(self, line: int, row: Row) -> bool:
        """Compaction and resuming can write a row a second time."""
        if uuid := row.get("uuid"):
            if uuid in self._seen:
                return False
            self._seen.add(uuid)
        return line > self._last_copied_line and "forkedFrom" not in row

    def _read_attachment(self, attachment: object) -> None:
        """What the person types while the agent works arrives as an attachment."""
        match attachment:
            case {"type": "queued_command", "commandMode": "prompt", "prompt": prompt}:
                self._recorder.prompt(persons_words(texts_of(prompt)))

    def _read_cost(self, row: Row) -> None:
        # A fork's total includes an unknown share for what it copied, so a fork gets no cost.
        if not self._last_copied_line and not self._recorder.is_in_subagent_log:
            self._costs[row.get("startTime")] = float(row["totalCostUSD"])
            self._recorder.session.cost_usd = sum(self._costs.values())


def _last_copied_line(path: Path) -> int:
    """A fork begins with a copy of another log. Returns the line of the last copied reply, or 0.

    A copied reply is marked, or is older than the log, or answers a request that the log lacks.
    """
    began = None
    certain = without_request = 0
    for line, row in read_rows(path):
        if row is None:
            continue
        began = began or time_of(row)
        if row.get("type") == "api-request":
            return max(certain, without_request)
        if row.get("type") != "assistant":
            continue
        if "forkedFrom" in row or (began and (time_of(row) or began) < began):
            certain = line
        elif "requestRef" in row:
            without_request = line
        elif not (isinstance(row.get("message"), dict) and row["message"].get("model") == NO_MODEL):
            break
    return certain
