"""Bringing synced skills up to date when a coding session starts."""

import os
from contextlib import suppress
from pathlib import Path

from skillyard._agents import CLAUDE_CODE, skills_folders
from skillyard._hooks import spool, wording
from skillyard._hooks.connections import Json, call
from skillyard._hooks.deadline import Deadline
from skillyard._hooks.installed import installed_skills
from skillyard._hooks.launcher import spawn
from skillyard._hooks.session import Session
from skillyard._local.memory import find_memory
from skillyard._local.storage import set_aside_folder

# A withdrawn skill must be gone before the model can load it, so the start waits for the sync.
# It does so only if the registry has just answered quickly.
_QUICK_ANSWER_SECONDS = 0.4
_SYNC_SECONDS = 4.0


def on_start(event: Json, session: Session, deadline: Deadline) -> Json:
    before, aside_before = installed_skills(session), _set_aside(session)
    synced = False
    if event.get("source") in ("compact", "clear"):
        session.given = []  # The agent has dropped what hooks added to the conversation.
    if event.get("source") != "compact":
        synced = _sync(session)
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


def _sync(session: Session) -> bool:
    folders = [
        str(folder)
        for folder in skills_folders(session.agent, session.cwd)
        if _mentions(folder / "skillyard.lock", session.connection["url"])
    ]
    if not folders:
        return False
    is_quick = False
    with suppress(OSError):
        Deadline(_QUICK_ANSWER_SECONDS).run(lambda: call(session.connection, "/v1/whoami"))
        is_quick = True
    pid = spawn("sync", session.agent, str(session.cwd), *folders)
    if is_quick:
        with suppress(TimeoutError):
            Deadline(_SYNC_SECONDS).run(lambda: os.waitpid(pid, 0))
    return is_quick


def _mentions(lock: Path, url: str) -> bool:
    """A quick test of whether a folder follows this registry. The sync makes the exact one."""
    with suppress(OSError):
        return lock.is_file() and url.encode() in lock.read_bytes()
    return False
