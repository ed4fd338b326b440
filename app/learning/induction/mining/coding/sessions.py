"""Reduce a coding session to the project's own commands, and how each of them ended."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from app.episodes.steps import Step
from app.learning.induction.mining.cleaning import error_of, is_talk
from app.learning.induction.mining.coding.shell import Command, Line, Place, read_line
from app.learning.induction.mining.coding.vocabulary import is_everyday, may_edit
from app.learning.induction.mining.words import name_words, word_set

# Claude Code's shell stays in the folder that a command went to. Codex starts afresh each time.
_KEEPS_ITS_FOLDER = {"claude-code": True, "codex": False}
_SHELL_TOOLS = word_set("shell bash sh terminal exec execute command cmd")
_EDITORS = word_set("edit editor write patch replace")
_FILE_TOOLS = _EDITORS | word_set("read file grep glob search")
# The agent's own program answered, and the command never ran.
_NOT_RUN = re.compile(r"Error: (Declined by|Permission to use|Sibling tool call|InputValidation)")
# Importing a session writes this result if a test or a linter failed but a pipe hid its exit code.
_CHECK_FAILED = "Error: A check failed"
_OUTSIDE = ("/", "~", "$", "..", "-", "…")
_MAX_ERROR_LINES = 15
_MAX_ERROR_LINE = 300

Outcome = Literal["passed", "failed", "unknown"]


@dataclass(frozen=True, slots=True)
class Use:
    """One command of one step."""

    position: int
    turn: int
    # How many steps before it may have changed a file.
    edits: int
    words: tuple[str, ...]
    place: Place
    outcome: Outcome
    # Whether its step failed, through this command or another.
    step_failed: bool
    # The end of what that step said.
    errors: tuple[str, ...]


@dataclass(frozen=True, slots=True, eq=False)
class CodingSession:
    id: int
    project: str | None
    owner: int
    uses: list[Use]


def is_coding_session(agent: str | None, steps: Sequence[Step]) -> bool:
    """True for the agents that we know, and for any that mostly works with a shell and files."""
    if agent in _KEEPS_ITS_FOLDER:
        return True
    acts = [step for step in steps if not is_talk(step)]
    coding = sum(bool(_line_of(step)) or _is_tool(step, _FILE_TOOLS) for step in acts)
    return coding > len(acts) / 2 and any(map(_line_of, acts))


def read_session(
    id: int, project: str | None, owner: int, agent: str | None, steps: Sequence[Step]
) -> CodingSession:
    uses: list[Use] = []
    written: set[str] = set()
    turn, subtask, edits, folder = 0, None, 0, "."
    for position, step in enumerate(steps):
        if step.subtask not in (None, subtask):
            turn, subtask = turn + 1, step.subtask
        if _is_tool(step, _EDITORS):
            edits += 1
            written.update(_file_names(step))
        if not (source := _line_of(step)) or _NOT_RUN.match(step.result or ""):
            continue
        line = read_line(source, Place(posixpath.normpath(_argument(step, "workdir") or folder)))
        for command in line.commands:
            words = _without_detours(command.words)
            if _is_the_projects(command, words, written):
                outcome = _outcome(command, line, step)
                failed = error_of(step) is not None
                errors = _error_lines(step) if failed else ()
                uses.append(
                    Use(position, turn, edits, words, command.place, outcome, failed, errors)
                )
            edits += may_edit(words)
        edits += line.writes_files
        if _KEEPS_ITS_FOLDER.get(agent or ""):
            folder = _folder_after(line, folder)
    return CodingSession(id, project, owner, uses)


def _line_of(step: Step) -> str:
    if not _is_tool(step, _SHELL_TOOLS) or isinstance(step.action, str):
        return ""
    given = step.action.arguments.get("command") or step.action.arguments.get("cmd")
    if isinstance(given, list):
        return shlex.join(map(str, given))
    return given if isinstance(given, str) else ""


def _is_tool(step: Step, names: frozenset[str]) -> bool:
    return not isinstance(step.action, str) and not names.isdisjoint(name_words(step.action.name))


def _argument(step: Step, name: str) -> str:
    value = None if isinstance(step.action, str) else step.action.arguments.get(name)
    return value if isinstance(value, str) else ""


def _file_names(step: Step) -> list[str]:
    paths = None if isinstance(step.action, str) else step.action.arguments.get("paths")
    named = [_argument(step, "path"), _argument(step, "file_path")]
    return [posixpath.basename(str(path)) for path in (paths if isinstance(paths, list) else named)]


def _without_detours(words: tuple[str, ...]) -> tuple[str, ...]:
    return ("git", *words[3:]) if words[:3] == ("git", "-C", ".") else words


def _is_the_projects(command: Command, words: tuple[str, ...], written: set[str]) -> bool:
    """A script that the session wrote, or a command run elsewhere, is not the project's way."""
    if command.takes_input or command.place.folder.startswith(_OUTSIDE) or is_everyday(words):
        return False
    scripts = words[:2] if re.fullmatch(r"python[\d.]*|node|(ba)?sh", words[0]) else words[:1]
    return not any(posixpath.basename(word) in written for word in scripts)


def _outcome(command: Command, line: Line, step: Step) -> Outcome:
    """A step has one exit code, so it seldom shows how each of its commands ended."""
    if step.result is None or step.result == "Done" or line.hides_failures:
        return "unknown"
    if error_of(step) is None:
        return "unknown" if command.is_piped else "passed"
    is_alone = all(other is command or other.words[0] == "echo" for other in line.commands)
    is_heard = not command.is_piped or step.result.startswith(_CHECK_FAILED)
    got_there = not re.search(r"\b(cd|source):", step.result)
    return "failed" if is_alone and is_heard and got_there else "unknown"


def _error_lines(step: Step) -> tuple[str, ...]:
    lines = (step.result or "").splitlines()
    said = [line for line in lines if not re.match(r"Error: (Exit code|A check failed)", line)]
    return tuple(line[:_MAX_ERROR_LINE] for line in said[-_MAX_ERROR_LINES:])


def _folder_after(line: Line, before: str) -> str:
    """The shell's folder after a line has run.

    The agent's shell returns to the project's root if it leaves the project. A repeated `cd x`
    gives the folder `x/x`, which is taken as a sign that the shell had been reset too.
    """
    folder = line.place.folder
    return "." if folder.startswith(_OUTSIDE) or folder == f"{before}/{before}" else folder
