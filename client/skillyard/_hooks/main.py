"""The launcher calls this with an action and an agent, and the agent's event on standard input."""

import json
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from skillyard._hooks import prompt, spool, start
from skillyard._hooks.connections import Json, adopt_saved_environment
from skillyard._hooks.deadline import Deadline
from skillyard._hooks.launcher import spawn
from skillyard._hooks.session import Session, open_session
from skillyard._quick_http import has_proxy

# Python's own start-up comes on top of this deadline, and a prompt should wait under a second.
DEADLINE_SECONDS = 0.75
_SESSION_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}")


def main() -> None:
    """Always exits with 0. Agents show any other code on every prompt, and 2 blocks the prompt."""
    deadline = Deadline(DEADLINE_SECONDS)
    try:
        config_home, action, agent, *arguments = sys.argv[1:]
        adopt_saved_environment(config_home)
        if action not in _HANDLERS or has_proxy():
            import site

            from skillyard._start_up import tune_for_a_short_life

            tune_for_a_short_life()
            # The launcher starts Python without site-packages, to save time. Background actions and
            # requests through a proxy need packages such as httpx.
            site.main()
        _dispatch(action, agent, arguments, deadline)
        sys.stdout.flush()
    except BaseException as error:
        print(f"skillyard: {error!r}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)  # A request that missed the deadline may still be running in a thread.


def _dispatch(action: str, agent: str, arguments: list[str], deadline: Deadline) -> None:
    if action in _HANDLERS:
        _handle(_HANDLERS[action], agent, deadline, *arguments)
    elif action == "mcp":
        from skillyard._hooks import mcp_bridge

        mcp_bridge.serve(agent)
    else:
        from skillyard._hooks import background

        background.ACTIONS[action](agent, *arguments)


def _handle(
    handler: Callable[[Json, Session, Deadline], Json],
    agent: str,
    deadline: Deadline,
    agent_pid: str = "",
) -> None:
    event = json.loads(sys.stdin.buffer.read().decode(errors="replace"))
    # A subagent's events carry its parent's session id, and its log is read with the parent's.
    if event.get("agent_id") or not _SESSION_ID.fullmatch(event["session_id"]):
        return
    if session := open_session(agent, event["session_id"], Path(event.get("cwd") or "."), deadline):
        with suppress(OSError):  # A full disk must not cost the prompt its skills.
            if log := event.get("transcript_path"):
                spool.add(session, log)
        session.agent_pid = agent_pid
        output = handler(event, session, deadline)
        with suppress(OSError):
            session.save()
        if output:
            print(json.dumps(output))


def _on_stop(event: Json, session: Session, deadline: Deadline) -> Json:
    spawn("upload", session.agent)
    return {}


_HANDLERS = {
    "start": start.on_start,
    "prompt": prompt.on_prompt,
    "skill": prompt.on_skill_loaded,
    "stop": _on_stop,
}
