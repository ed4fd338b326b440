"""What the hooks remember about one coding session. It holds no prompt."""

import fcntl
import json
import os
from contextlib import suppress
from pathlib import Path

from skillyard._hooks.connections import Connection, Json, find_connection
from skillyard._hooks.deadline import Deadline
from skillyard._local.storage import read_json, state_dir, write_private


class Session:
    def __init__(self, id: str, connection: Connection, saved: Json) -> None:
        self.id = id
        self.connection = connection
        self.agent = connection["agent"]
        # The folder in which the session began. It decides the connection, even if the agent later
        # changes folders.
        self.cwd = Path(saved["cwd"])
        self._project: str | None = saved.get("project")
        # Sharing that is turned on later does not reach back to what was said before.
        self.shares: bool = connection["share_sessions"] and saved.get("shares", True)
        # The skills whose text or lessons the model already has.
        self.given: list[str] = saved.get("given", [])
        self.was_told_of_failure: bool = saved.get("was_told_of_failure", False)
        self.start_timed_out_at: float = saved.get("start_timed_out_at", 0.0)
        self.agent_pid: str = saved.get("agent_pid", "")

    @property
    def project(self) -> str:
        """Empty outside any project. Asking git is slow, so a session does it only once."""
        if self._project is None:
            from skillyard._sessions.places import project_of

            self._project = project_of(str(self.cwd), None) or ""
        return self._project

    def save(self) -> None:
        saved = {
            "cwd": str(self.cwd),
            "project": self._project,
            "shares": self.shares,
            "given": self.given,
            "was_told_of_failure": self.was_told_of_failure,
            "start_timed_out_at": self.start_timed_out_at,
            "agent_pid": self.agent_pid,
        }
        write_private(sessions_folder() / f"{self.id}.json", json.dumps(saved))


def sessions_folder() -> Path:
    return state_dir() / "coding-sessions"


def sessions_of(agent_pid: int) -> list[str]:
    """The ids of the sessions that this agent process has run, the most recently active first."""
    heard_at = {}
    for path in sessions_folder().glob("*.json"):
        with suppress(OSError):
            if read_json(path).get("agent_pid") == str(agent_pid):
                heard_at[path.stem] = path.stat().st_mtime_ns
    return sorted(heard_at, key=heard_at.__getitem__, reverse=True)


def open_session(agent: str, id: str, cwd: Path, deadline: Deadline) -> Session | None:
    """None if the agent is not connected here. The session stays locked until this process ends,
    because an agent may run several hooks at once."""
    path = sessions_folder() / f"{id}.json"
    cwd = Path(read_json(path).get("cwd") or cwd.resolve())
    if (connection := find_connection(agent, cwd)) is None:
        return None
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    lock = os.open(path.with_suffix(".lock"), os.O_RDWR | os.O_CREAT, 0o600)
    deadline.run(lambda: fcntl.flock(lock, fcntl.LOCK_EX))
    return Session(id, connection, {"cwd": cwd} | read_json(path))
