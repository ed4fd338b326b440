"""Claude Code's messages, which its own log and its headless output have in common."""

import re
from pathlib import PureWindowsPath

from skillyard._sessions.model import Tokens
from skillyard._sessions.prompts import persons_words, slash_command
from skillyard._sessions.recorder import Recorder
from skillyard._sessions.rows import Row, number, string, texts_of, time_of

# The "model" of messages that Claude Code writes by itself, such as errors from the API.
NO_MODEL = "<synthetic>"

_EDITORS = {"Write", "Edit", "MultiEdit", "NotebookEdit"}
_COMMON_NAMES = {"Grep": "search", "Glob": "search", "Task": "subagent", "Agent": "subagent"}
_NOT_FROM_THE_PERSON = ("isMeta", "isSynthetic", "isCompactSummary", "isVisibleInTranscriptOnly")
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\n?")
_SKILL_FOLDER = re.compile(r"Base directory for this skill: (.+)")
_INTERRUPTED = "[Request interrupted by user"
_DECLINED = "The user doesn't want to "
_IN_BACKGROUND = "Command running in background"


class MessageReader:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        # A slash command is a turn only if the model answers it, which `/exit` and `/model` skip.
        self._command: tuple[str, str] | None = None
        self._last_skill: str | None = None

    def read(self, row: Row, *, from_subagent: bool) -> None:
        content = row["message"]["content"]
        blocks = [each for each in content if isinstance(each, dict)] if content else []
        results = [block for block in blocks if block.get("type") == "tool_result"]
        is_reply = row["type"] == "assistant"
        self._recorder.advance_clock(time_of(row), was_working=is_reply or bool(results))
        if is_reply:
            self._read_reply(row["message"], blocks, from_subagent=from_subagent)
        elif results:
            for block in results:
                self._read_result(block)
        else:
            self._read_user_texts(row, texts_of(content), from_subagent=from_subagent)

    def _read_reply(self, message: Row, blocks: list[Row], *, from_subagent: bool) -> None:
        model = string(message.get("model"))
        if model == NO_MODEL:
            return
        if not from_subagent:
            self._begin_command_turn()
            self._recorder.models.update([model] if model else [])
        for block in blocks:
            if block.get("type") in ("tool_use", "server_tool_use", "mcp_tool_use"):
                self._read_call(block)
        if usage := message.get("usage"):
            # One message takes several rows, and only the last has all of its output tokens.
            key, tokens = message.get("id") or object(), _tokens(usage)
            if tokens.output >= self._recorder.usage.get(key, tokens).output:
                self._recorder.usage[key] = tokens

    def _read_call(self, block: Row) -> None:
        id, name, given = str(block["id"]), string(block.get("name")) or "tool", block.get("input")
        given = given if isinstance(given, dict) else {}
        path = string(given.get("file_path") or given.get("notebook_path"))
        if name == "Bash":
            self._recorder.shell(id, string(given.get("command")) or "")
        elif name == "Read":
            self._recorder.read(id, path or "")
        elif name in _EDITORS:
            self._recorder.edit(id, [path] if path else [])
        elif name == "Skill" and (skill := string(given.get("skill") or given.get("command"))):
            self._last_skill = skill.lstrip("/")
            self._recorder.skill_call(id, self._last_skill)
        else:
            self._recorder.other_call(id, _COMMON_NAMES.get(name, name))

    def _read_result(self, block: Row) -> None:
        id, text = str(block.get("tool_use_id")), "\n".join(texts_of(block.get("content")))
        failed = bool(block.get("is_error"))
        if failed and text.startswith((_DECLINED, _INTERRUPTED)):
            self._recorder.declined(id, persons_words([text.partition("the user said:\n")[2]]))
        elif failed and (found := _EXIT_CODE.match(text)):
            self._recorder.exited(id, int(found[1]), text[found.end() :])
        elif not failed and self._recorder.is_command(id) and not text.startswith(_IN_BACKGROUND):
            self._recorder.exited(id, 0, text)
        else:
            self._recorder.ended(id, failed=failed, output=text)

    def _read_user_texts(self, row: Row, texts: list[str], *, from_subagent: bool) -> None:
        first = texts[0] if texts else ""
        if found := _SKILL_FOLDER.match(first):
            self._read_skill_folder(found[1].strip())
        elif from_subagent or not _is_from_the_person(row):
            return
        elif first.startswith(_INTERRUPTED):
            self._recorder.session.signs.interrupted = True
        elif command := next(filter(None, map(slash_command, texts)), None):
            self._command = command
        elif first.startswith("<local-command-"):
            self._command = None
        elif words := persons_words(texts):
            self._command = None
            # An accepted plan comes back as a prompt that holds the plan's whole file.
            self._recorder.prompt(
                "\n".join(words.split("\n")[:3]) if "planContent" in row else words
            )

    def _read_skill_folder(self, folder: str) -> None:
        if self._command:
            self._recorder.skill(self._command[0], "person", folder)
        else:
            self._recorder.skill(self._last_skill or PureWindowsPath(folder).name, "model", folder)
        self._last_skill = None

    def _begin_command_turn(self) -> None:
        if self._command:
            self._recorder.prompt("/{} {}".format(*self._command).strip())
            self._command = None


def _is_from_the_person(row: Row) -> bool:
    origin = row.get("origin")
    is_human = not isinstance(origin, dict) or origin.get("kind") == "human"
    return is_human and not any(row.get(flag) for flag in _NOT_FROM_THE_PERSON)


def _tokens(usage: Row) -> Tokens:
    names = ("input", "output", "cache_read_input", "cache_creation_input")
    return Tokens(*(number(usage.get(f"{name}_tokens")) for name in names))
