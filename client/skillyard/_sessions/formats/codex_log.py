"""Codex's own log, `~/.codex/sessions/YEAR/MONTH/DAY/rollout-*.jsonl`."""

import posixpath
import re
from datetime import datetime, timedelta

from skillyard._sessions.commands import unwrapped
from skillyard._sessions.model import Tokens
from skillyard._sessions.prompts import persons_words
from skillyard._sessions.recorder import Recorder
from skillyard._sessions.results import OUTPUT_TAIL
from skillyard._sessions.rows import Row, number, parse, string, texts_of, time_of

_SHELL_TOOLS = {"exec_command", "shell", "shell_command", "container.exec", "local_shell"}
_COUNTS = ("input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens")
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
_STILL_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_REFUSED = re.compile(r"[\w ]{0,30}\b(failed|rejected|aborted|unsupported call)\b")
_PICKED_SKILL = re.compile(r"<skill>\s*<name>(.+)</name>\s*<path>(.+)</path>")
# Without turn ids, the rows that a fork writes within this time are taken for the copy.
_COPYING_TIME = timedelta(seconds=1)


def codex_tokens(usage: Row) -> Tokens:
    """Codex counts cached tokens as part of its input."""
    read = number(usage.get("cached_input_tokens"))
    written = number(usage.get("cache_write_input_tokens"))
    fresh = number(number(usage.get("input_tokens")) - read - written)
    return Tokens(fresh, number(usage.get("output_tokens")), read, written)


class CodexLogReader:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._history = _CopiedHistory()
        self._totals: Row | None = None
        # A slow command answers later, through `write_stdin` calls that name its process.
        self._running: dict[str, tuple[str, str | None]] = {}
        self._polled: dict[str, str] = {}

    def read(self, line: int, row: Row) -> None:
        # The oldest versions write their items bare, after a first row with no type.
        kind = row.get("type") or ("session_meta" if "id" in row else None)
        item = row.get("payload", row)
        if not isinstance(item, dict):
            return
        if kind == "session_meta":
            self._read_meta(item, time_of(row))
        elif self._history.holds(item, time_of(row)):
            self._totals = (item.get("info") or {}).get("total_token_usage") or self._totals
        elif kind == "turn_context":
            if (model := string(item.get("model"))) and not self._recorder.is_in_subagent_log:
                self._recorder.models[model] += 1
        elif kind == "event_msg":
            self._read_event(item, line)
        elif kind == "response_item" or "payload" not in row:
            is_input = item.get("role") in ("user", "developer")
            self._recorder.advance_clock(time_of(row), was_working=not is_input)
            self._read_item(item, line)

    def _read_meta(self, meta: Row, at: datetime | None) -> None:
        self._history.note_meta(meta, at)
        recorder = self._recorder
        recorder.session.cwd = recorder.session.cwd or string(meta.get("cwd"))
        recorder.remote = recorder.remote or string((meta.get("git") or {}).get("repository_url"))

    def _read_event(self, event: Row, line: int) -> None:
        kind = event.get("type")
        if kind == "token_count" and event.get("info"):
            self._read_usage(event["info"], line)
        elif kind == "turn_aborted" and event.get("reason") == "interrupted":
            self._recorder.session.signs.interrupted |= not self._recorder.is_in_subagent_log
        elif kind == "exec_command_end":
            self._read_command_end(str(event.get("call_id")), event)
        elif kind == "item_completed" and event["item"].get("type") == "CommandExecution":
            self._read_command_end(str(event["item"].get("id")), event["item"])

    def _read_usage(self, info: Row, line: int) -> None:
        """Totals are repeated, start again on some resumes, and start above zero in a fork."""
        totals, before = info["total_token_usage"], self._totals
        self._totals = totals
        if before and number(totals.get("input_tokens")) >= number(before.get("input_tokens")):
            usage = {key: number(totals.get(key)) - number(before.get(key)) for key in _COUNTS}
        elif before or self._history.is_fork:
            usage = info.get("last_token_usage") or totals
        else:
            usage = totals
        self._recorder.usage[self._history.thread_id, line] = codex_tokens(usage)

    def _read_command_end(self, id: str, event: Row) -> None:
        """If a command was never polled, or a script started it, only this event has its result."""
        if event.get("source") in ("user_shell", "unified_exec_interaction"):
            return
        if isinstance(event.get("command"), list):
            self._recorder.shell(id, unwrapped(event["command"]))
        output = string(event.get("aggregated_output"))
        if isinstance(code := event.get("exit_code"), int) and (output or code == 0):
            was_typed_into = (id, None) in self._running.values()
            self._recorder.exited(id, code, "" if was_typed_into else output or "")

    def _read_item(self, item: Row, line: int) -> None:
        kind = str(item.get("type"))
        id = str(item.get("call_id") or item.get("id") or (self._history.thread_id, line))
        if kind == "message" and item.get("role") == "user":
            self._read_user_message(item)
        elif kind.endswith("_call"):
            self._read_call(id, string(item.get("name")) or kind.removesuffix("_call"), item)
        elif kind.endswith("_output"):
            self._read_output(id, item.get("output"))

    def _read_user_message(self, message: Row) -> None:
        texts = texts_of(message.get("content"))
        for found in filter(None, map(_PICKED_SKILL.match, texts)):
            self._recorder.skill(found[1], "person", posixpath.dirname(found[2]))
        metadata = message.get("internal_chat_message_metadata_passthrough") or {}
        kinds = metadata.get("content_item_kinds") or ["user.text"]
        if any(kind.startswith("user.") or kind == "unknown" for kind in kinds):
            self._recorder.prompt(persons_words(texts))

    def _read_call(self, id: str, name: str, item: Row) -> None:
        given = item.get("arguments") or item.get("action")
        given = (parse(given) if isinstance(given, str) else given) or {}
        if name in _SHELL_TOOLS:
            command = given.get("cmd") or given.get("command")
            source = unwrapped(command) if isinstance(command, list) else string(command) or ""
            self._recorder.shell(id, source, string(given.get("workdir")))
        elif name == "apply_patch":
            self._recorder.patch(id, string(item.get("input") or given.get("input")) or "")
        else:
            self._recorder.other_call(id, "subagent" if name == "spawn_agent" else name)
        if name == "write_stdin" and (process := str(given.get("session_id"))) in self._running:
            self._polled[id] = process
            if given.get("chars"):
                # What was typed may have printed a file, so none of the output is kept.
                self._running[process] = self._running[process][0], None

    def _read_output(self, id: str, output: object) -> None:
        text = "\n".join(texts_of(output.get("content") if isinstance(output, dict) else output))
        heading, body = _split_output(text)
        earlier: str | None = ""
        if (process := self._polled.pop(id, None)) in self._running:
            self._recorder.ended(id, failed=False)
            id, earlier = self._running[process]
        so_far = None if earlier is None else earlier + body
        if exited := _EXIT_CODE.search(heading):
            self._running.pop(process or "", None)
            self._recorder.exited(id, int(exited[1]), so_far or "")
        elif running := _STILL_RUNNING.search(heading):
            self._running[running[1]] = id, so_far and so_far[-2 * OUTPUT_TAIL :]
        elif process is None:
            self._recorder.ended(id, failed=_REFUSED.match(text) is not None, output=text)


def _split_output(text: str) -> tuple[str, str]:
    """The lines in which Codex says how a command ended, and what the command printed."""
    match parse(text) if text.startswith("{") else None:
        case {"output": str(body), "metadata": {"exit_code": int(code)}}:
            return f"Exit code: {code}", body
    heading, _, body = text.partition("\nOutput:\n")
    return heading, body


class _CopiedHistory:
    """Older versions begin a fork with a copy of the parent's log, its `session_meta` included."""

    def __init__(self) -> None:
        self.thread_id = ""
        self.is_fork = False
        self._began: datetime | None = None
        self._is_copying = self._has_turn_ids = False

    def note_meta(self, meta: Row, at: datetime | None) -> None:
        if not self.thread_id:
            self.thread_id, self._began = str(meta.get("id")), at
            self.is_fork = bool(meta.get("forked_from_id"))
        elif meta.get("id") != self.thread_id:
            self.is_fork = self._is_copying = True

    def holds(self, item: Row, at: datetime | None) -> bool:
        if item.get("type") == "task_started" and self.is_fork and string(item.get("turn_id")):
            # Both ids are UUIDs of version 7, which sort by the time that they were made.
            self._is_copying, self._has_turn_ids = item["turn_id"] < self.thread_id, True
        elif self._is_copying and not self._has_turn_ids and at and self._began:
            self._is_copying = at - self._began < _COPYING_TIME
        return self._is_copying
