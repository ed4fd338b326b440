"""Builds a coding session from what a reader finds. Only what may be shared gets into it."""

import posixpath
import re
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from skillyard._files import SKILL_MD
from skillyard._sessions.commands import OMITTED, Command, is_path, read_command
from skillyard._sessions.model import CodingSession, PickedBy, SkillUse, Tokens, ToolCall, Turn
from skillyard._sessions.places import project_of
from skillyard._sessions.results import DONE, OUTPUT_TAIL, command_result, prints_files, tool_error
from skillyard._sessions.signs import note_signs

# A character takes up to four bytes, and by default the registry takes a task of 64 KiB.
_MAX_PROMPT = 16_000
# After a longer silence the agent was waiting for the person, as for a permission.
_LONGEST_STEP = timedelta(minutes=30)
_NO_TIME = datetime.min.replace(tzinfo=UTC)
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.{1,300})$", re.MULTILINE)


@dataclass(slots=True)
class _Waiting:
    call: ToolCall
    command: Command | None = None
    # What the call has used, provided that it succeeds.
    skills: tuple[SkillUse, ...] = ()


class Recorder:
    """Calls and usage have ids. A repeated id counts once, whichever file it comes from."""

    def __init__(self, agent: str, id: str) -> None:
        self.session = CodingSession(agent, id)
        self.remote: str | None = None
        self.models: Counter[str] = Counter()
        self.usage: dict[object, Tokens] = {}
        self._call_ids: set[str] = set()
        self._waiting: dict[str, _Waiting] = {}
        self._skills: dict[str, SkillUse] = {}
        self._edited: set[str] = set()
        self._worked = timedelta()
        self._now: datetime | None = None
        self.is_in_subagent_log = False

    def begin_subagent_log(self) -> None:
        """Marks the rows that follow as a subagent's.

        A subagent's calls join the parent's turns in which they ran, and add nothing to the
        session's duration.
        """
        self.is_in_subagent_log = True

    def advance_clock(self, now: datetime | None, *, was_working: bool) -> None:
        if now is None:
            return
        self.session.started_at = self.session.started_at or now
        if self.is_in_subagent_log or self._now is None:
            self._now = now
        elif now > self._now:
            if was_working and now - self._now < _LONGEST_STEP:
                self._worked += now - self._now
            self._now = now

    def prompt(self, words: str) -> None:
        if words and not self.is_in_subagent_log:
            self.session.turns.append(Turn(_shortened(words), self._now))

    def skill(self, name: str, picked_by: PickedBy, folder: str | None = None) -> None:
        use = self._skills.setdefault(name, SkillUse(name, picked_by))
        use.folder = use.folder or folder

    def shell(self, id: str, source: str, workdir: str | None = None) -> None:
        if id in self._call_ids:
            return
        if source.lstrip().startswith("apply_patch"):
            self.patch(id, source)
            return
        command = read_command(source)
        arguments = {"command": command.text}
        if workdir and workdir != self.session.cwd:
            arguments["workdir"] = workdir
        skills: list[SkillUse] = []
        for each in command.invocations:
            if each.program == "cd":
                workdir = self._absolute(each.words[-1], workdir)
            named = (word for word in each.words if is_path(word) or word.endswith(SKILL_MD))
            paths = [self._absolute(word, workdir) for word in named]
            self.session.paths_used.update(paths)
            skills += _skills_at(paths) if prints_files(each) and "-i" not in each.words else ()
        self._add(id, "shell", arguments, command, tuple(skills))

    def read(self, id: str, path: str) -> None:
        self.session.paths_used.add(absolute := self._absolute(path))
        self._add(id, "read", {"path": path}, skills=_skills_at([absolute]))

    def edit(self, id: str, paths: list[str]) -> None:
        self._edited.update(map(self._absolute, paths))
        self._add(id, "edit", {"paths": paths})

    def patch(self, id: str, patch: str) -> None:
        self.edit(id, _PATCHED_FILE.findall(patch))

    def skill_call(self, id: str, name: str) -> None:
        self._add(id, "skill", {"name": name}, skills=(SkillUse(name, "model"),))

    def other_call(self, id: str, name: str) -> None:
        """Any argument of a tool that we do not know could be a file's contents."""
        self._add(id, name, {})

    def is_command(self, id: str) -> bool:
        return id in self._waiting and self._waiting[id].command is not None

    def exited(self, id: str, exit_code: int, output: str) -> None:
        waiting = self._waiting.get(id)
        if waiting is None or waiting.command is None:
            self.ended(id, failed=exit_code != 0, output=output)
            return
        if len(output) > OUTPUT_TAIL:
            output = output[-OUTPUT_TAIL:].partition("\n")[2]
        failed = (
            note_signs(self.session.signs, waiting.command, exit_code, output) or exit_code != 0
        )
        result = command_result(waiting.command, exit_code, output, failed=failed)
        self._close(id, result, succeeded=not failed)

    def ended(self, id: str, *, failed: bool, output: str = "") -> None:
        self._close(id, tool_error(output) if failed else DONE, succeeded=not failed)

    def declined(self, id: str, words: str) -> None:
        said = f", who said: {_shortened(words)}" if words else ""
        self._close(id, f"Error: Declined by the user{said}", succeeded=False)

    def finish(self) -> CodingSession:
        session = self.session
        session.project = project_of(session.cwd, self.remote)
        session.model = max(self.models, key=self.models.__getitem__, default=None)
        session.tokens = sum(self.usage.values(), Tokens()) if self.usage else None
        if session.duration_seconds is None and self._worked:
            session.duration_seconds = self._worked.total_seconds()
        # Reading a SKILL.md in order to change it is not using the skill.
        session.skills = [
            use for use in self._skills.values() if f"{use.folder}/{SKILL_MD}" not in self._edited
        ]
        if self.is_in_subagent_log:
            for turn in session.turns:
                turn.calls.sort(key=lambda call: call.at or _NO_TIME)
        return session

    def _add(
        self,
        id: str,
        name: str,
        arguments: dict[str, Any],
        command: Command | None = None,
        skills: tuple[SkillUse, ...] = (),
    ) -> None:
        if id not in self._call_ids:
            self._call_ids.add(id)
            self._waiting[id] = _Waiting(ToolCall(name, arguments, self._now), command, skills)
            self._current_turn().calls.append(self._waiting[id].call)

    def _current_turn(self) -> Turn:
        turns = self.session.turns
        if not turns:
            turns.append(Turn(None, self._now))
        if not self.is_in_subagent_log or self._now is None:
            return turns[-1]
        begun = bisect_right(turns, self._now, key=lambda turn: turn.at or _NO_TIME)
        return turns[max(begun - 1, 0)]

    def _close(self, id: str, result: str, *, succeeded: bool) -> None:
        if waiting := self._waiting.pop(id, None):
            waiting.call.result = result
            for use in waiting.skills if succeeded else ():
                self.skill(use.name, use.picked_by, use.folder)

    def _absolute(self, path: str, workdir: str | None = None) -> str:
        parts = (self.session.cwd or "", workdir or "", posixpath.expanduser(path))
        return posixpath.normpath(posixpath.join(*parts).replace("\\", "/"))


def _skills_at(paths: list[str]) -> tuple[SkillUse, ...]:
    folders = [posixpath.dirname(path) for path in paths if path.endswith(f"/{SKILL_MD}")]
    return tuple(SkillUse(posixpath.basename(folder), "model", folder) for folder in folders)


def _shortened(words: str) -> str:
    """The cut falls between words, because half a secret would escape the registry's redaction."""
    if len(words) <= _MAX_PROMPT:
        return words
    start = words[:_MAX_PROMPT]
    return f"{start.rpartition(' ')[0] or start} {OMITTED}"
