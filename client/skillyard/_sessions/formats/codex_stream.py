"""The output of `codex exec --json`. It names neither the prompt, the model nor the folder."""

import shlex
from contextlib import suppress

from skillyard._sessions.commands import unwrapped
from skillyard._sessions.formats.codex_log import codex_tokens
from skillyard._sessions.recorder import Recorder
from skillyard._sessions.rows import Row, string

_OTHER_CALLS = ("mcp_tool_call", "collab_tool_call", "web_search", "todo_list")


class CodexStreamReader:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._started_on_line = 0

    def read(self, line: int, row: Row) -> None:
        kind = row.get("type")
        if kind == "thread.started":
            self._started_on_line = line
        elif kind == "turn.completed":
            # It is the thread's total so far.
            self._recorder.usage = {"total": codex_tokens(row["usage"])}
        elif kind in ("item.started", "item.completed"):
            # A resumed thread numbers its items from zero again.
            id = f"{self._started_on_line}:{row['item']['id']}"
            self._read_call(id, row["item"])
            if kind == "item.completed":
                self._read_result(id, row["item"])

    def _read_call(self, id: str, item: Row) -> None:
        kind = item.get("type") or item.get("item_type")
        if kind == "command_execution":
            source = item["command"]
            with suppress(ValueError):
                if (words := shlex.split(source)) and (inner := unwrapped(words)) == words[-1]:
                    source = inner
            self._recorder.shell(id, source)
        elif kind == "file_change":
            self._recorder.edit(id, [str(change["path"]) for change in item["changes"]])
        elif kind in _OTHER_CALLS:
            name = string(item.get("tool")) or kind
            self._recorder.other_call(id, "subagent" if name == "spawn_agent" else name)

    def _read_result(self, id: str, item: Row) -> None:
        if isinstance(code := item.get("exit_code"), int):
            self._recorder.exited(id, code, string(item.get("aggregated_output")) or "")
        else:
            self._recorder.ended(id, failed=item.get("status") in ("failed", "declined"))
