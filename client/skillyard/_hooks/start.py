"""Bringing synced skills up to date when a coding session starts."""

import os
import time
from contextlib import suppress
from pathlib import Path

from skillyard._agents import CLAUDE_CODE, skills_folders
from skillyard._hooks import spool, wording
from skillyard._hooks.connections import Json
from skillyard._hooks.deadline import Deadline
from skillyard._hooks.installed import installed_skills
from skillyard._hooks.launcher import spawn
from skillyard._hooks.session import Session
from skillyard._hooks.withdrawn import remove_withdrawn
from skillyard._local.memory import find_memory
from skillyard._local.storage import read_json
from skillyard._local.withdrawn import set_aside_folder

# The first prompt may follow at once. With a registry that hangs, this and
# `prompt._AFTER_SLOW_START_SECONDS` together stay under a second.
_ANSWER_SECONDS = 0.5


def on_start(event: Json, session: Session, deadline: Deadline) -> Json:
    before, aside_before = installed_skills(session), _set_aside(session)
    synced = False
    if event.get("source") in ("compact", "clear"):
        session.given = []  # The agent has dropped what hooks added to the conversation.
    if event.get("source") != "compact":
        synced = _sync(session, deadline)
        if any(entry.stem != session.id for entry in spool.entries()):
            spawn("upload", session.agent)
    after = installed_skills(session)
    with_lessons = [path for folder in after.values() if (path := find_memory(folder))]
    output = wording.hook_output(
        "SessionStart",
        [wording.lessons_exist(with_lessons)] if with_lessons else [],
        wording.skills_removed(before.keys() - after.keys(), _set_aside(session) - aside_before),
    )
    if synced and session.agent == CLAUDE_CODE:
        specific = output.setdefault("hookSpecificOutput", {"hookEventName": "SessionStart"})
        specific["reloadSkills"] = True
    return output


def _set_aside(session: Session) -> set[Path]:
    folders = map(set_aside_folder, skills_folders(session.agent, session.cwd))
    return {path for folder in folders for path in folder.glob("*")}


def _sync(session: Session, deadline: Deadline) -> bool:
    """Returns whether any folder is synced. A sync that misses the deadline goes on by itself."""
    locks = {
        folder: lock
        for folder in skills_folders(session.agent, session.cwd)
        if (lock := _read_lock(folder)).get("registry") == session.connection["url"]
    }
    if not locks:
        return False
    # Withdrawn skills are removed before the sync starts. The removal compares each folder with
    # `locks`, so a version that the sync had just installed would look like local edits.
    has_answered = _remove_withdrawn(session, locks)
    pid = spawn("sync", session.agent, str(session.cwd), *map(str, locks))
    if has_answered:
        with suppress(TimeoutError):
            deadline.run(lambda: os.waitpid(pid, 0))
    return True


def _remove_withdrawn(session: Session, locks: dict[Path, Json]) -> bool:
    """Returns whether the registry answered. If not, the next prompt tells the person why."""
    try:
        remove_withdrawn(session.connection, _locked_skills(locks), Deadline(_ANSWER_SECONDS))
    except TimeoutError:
        session.start_timed_out_at = time.time()
        return False
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False
    return True


def _read_lock(folder: Path) -> Json:
    path = folder / "skillyard.lock"
    return read_json(path) if path.is_file() else {}


def _locked_skills(locks: dict[Path, Json]) -> dict[Path, Json]:
    """The lock's entry for each skill's folder.

    A lock may come with a cloned project and hold unsafe names. So paths come from listing the
    folder, and are never built from those names.
    """
    skills: dict[Path, Json] = {}
    for folder, lock in locks.items():
        entries = {entry["name"]: entry for entry in lock.get("skills", [])}
        skills |= {path: entries[path.name] for path in folder.iterdir() if path.name in entries}
    return skills
