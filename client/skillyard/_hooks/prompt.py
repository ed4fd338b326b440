"""Giving each prompt the skills that fit it."""

import json
import os
import re
import time
from pathlib import Path

from skillyard._agents import CODEX
from skillyard._hooks import cache, wording
from skillyard._hooks.connections import Json, call
from skillyard._hooks.deadline import Deadline
from skillyard._hooks.installed import installed_skills, lessons_of
from skillyard._hooks.launcher import spawn
from skillyard._hooks.session import Session

MAX_SKILLS = 2
# Claude Code cuts a hook's context at 10,000 characters, and Codex at 10,000 bytes.
CONTEXT_LIMIT = 9_900
# Room for what `wording` adds to the registry's text, apart from the path of the cache.
_OWN_WORDS = 250 + 450 * MAX_SKILLS
_LESSONS_BYTES = 2_000
_QUERY_BYTES = 8_192
_MAX_NAMES = 2_000
# A person picks a skill with `/name` at the start in Claude Code, and with `$name` in Codex.
_PICKED = re.compile(r"(?:\A/|\$)([\w-]+)")
# Claude Code submits these as prompts when background work ends.
_NOT_THE_PERSONS = ("<task-notification>",)
# If the start hook has just timed out, the person has already waited for the registry once. A
# prompt within this time therefore gets the shorter deadline below.
_JUST_STARTED_SECONDS = 3.0
_AFTER_SLOW_START_SECONDS = 0.3


def on_prompt(event: Json, session: Session, deadline: Deadline) -> Json:
    query = event["prompt"].strip().encode(errors="replace")[:_QUERY_BYTES].decode(errors="ignore")
    if not query or query.startswith(_NOT_THE_PERSONS):
        return {}
    if time.time() - session.start_timed_out_at < _JUST_STARTED_SECONDS:
        deadline = Deadline(_AFTER_SLOW_START_SECONDS)
    installed = installed_skills(session)
    picked = [name for name in _PICKED.findall(query) if name in installed][:MAX_SKILLS]
    parts = [_new_lessons(session, installed[name]) for name in picked]
    room = CONTEXT_LIMIT - _OWN_WORDS - MAX_SKILLS * len(os.fsencode(cache.cache_folder()))
    room -= len("".join(parts).encode())
    message = None
    try:
        reply = deadline.run(lambda: _search(session, query, list(installed), room))
        if skills := reply["results"]:
            files = [
                _files_of(skill, session, deadline) for skill in skills if skill.get("package")
            ]
            parts += reply["prompt"], *files, wording.how_to_report(session.id)
            message = wording.skills_given(skills)
            session.given += [wording.identity(skill) for skill in skills]
    except (OSError, ValueError, LookupError, TypeError) as error:
        if not session.was_told_of_failure:
            message = wording.failure(session.connection, error)
            session.was_told_of_failure = True
    return wording.hook_output("UserPromptSubmit", parts, message)


def on_skill_loaded(event: Json, session: Session, deadline: Deadline) -> Json:
    """Claude Code's Skill tool loads only SKILL.md, so add the lessons beside it."""
    folder = installed_skills(session).get(event["tool_input"]["skill"].removeprefix("/"))
    return wording.hook_output("PostToolUse", [_new_lessons(session, folder)] if folder else [])


def _new_lessons(session: Session, folder: Path) -> str:
    """The lessons of an installed skill, or "" if the model has had them already.

    The agent loads this skill by itself, so it is marked as given and later prompts leave it out.
    """
    if any(name.rpartition("/")[2] == folder.name for name in session.given):
        return ""
    session.given.append(folder.name)
    return lessons_of(folder, _LESSONS_BYTES)


def _search(session: Session, query: str, installed: list[str], room: int) -> Json:
    request = {
        "q": query,
        "limit": MAX_SKILLS,
        "episode": session.id,
        "project": session.project,
        "expects_outcome": False,
        "installed": installed[:_MAX_NAMES],
        "exclude": session.given[-_MAX_NAMES:],
        "max_chars": room,
    }
    if session.agent == CODEX:
        request["max_tokens"] = room // 4
    return dict(json.loads(call(session.connection, "/v1/search", request)))


def _files_of(skill: Json, session: Session, deadline: Deadline) -> str:
    """Fetch the files that the prompt does not hold, and tell the model where they are."""
    folder = cache.folder_for(skill)
    try:
        deadline.run(lambda: cache.fetch(session.connection, skill))
    except TimeoutError:
        wanted = {key: skill[key] for key in ("namespace", "name", "version", "package")}
        spawn("fetch", session.agent, str(session.cwd), json.dumps(wanted))
        return wording.files_coming(skill, folder)
    except Exception:  # The skill's text is still of use, whatever is wrong with its download.
        return wording.files_missing(skill)
    return wording.files_at(skill, folder)
