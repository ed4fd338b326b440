"""`connect --check`: finding out why an agent gets no skills, or its use is not recorded."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skillyard._agents import CODEX, claude_home
from skillyard._clients import Client
from skillyard._connecting import wording
from skillyard._connecting.codex_trust import trust_statuses
from skillyard._connecting.entries import config_files
from skillyard._connecting.manage import project_of
from skillyard._hooks import spool
from skillyard._hooks.connections import Connection, find_connection, token_of
from skillyard._hooks.launcher import launcher_path
from skillyard._hooks.main import DEADLINE_SECONDS
from skillyard._local.storage import read_json, state_dir
from skillyard.errors import InvalidInput, SkillyardError, Unauthenticated


@dataclass(frozen=True)
class Check:
    subject: str
    ok: bool
    detail: str


def run_checks(agent: str, cwd: Path) -> list[Check]:
    if (connection := find_connection(agent, cwd)) is None:
        remedy = f"Not installed for this folder. Run `skillyard connect {agent} --install`."
        return [Check("install", False, remedy)]
    return [
        *_files(connection),
        _launcher(connection),
        *_registry(connection),
        _codex_trust(cwd) if agent == CODEX else _claude_hooks_enabled(cwd),
        _uploads(),
    ]


def _reinstall(connection: Connection) -> str:
    project = " --project" * bool(connection["project"])
    return f"`skillyard connect {connection['agent']} --install{project}`"


def _files(connection: Connection) -> Iterator[Check]:
    for file in config_files(connection["agent"], project_of(connection)):
        try:
            text = file.read()
            ok = file.installed(text) == text
            lacks = f" lacks some of our entries. Run {_reinstall(connection)}."
            yield Check("config", ok, f"{file.path}{'' if ok else lacks}")
        except InvalidInput as error:
            yield Check("config", False, error.detail)


def _launcher(connection: Connection) -> Check:
    command = ["/bin/sh", str(launcher_path()), "self-test", connection["agent"]]
    with suppress(OSError, subprocess.TimeoutExpired):
        if subprocess.run(command, capture_output=True, timeout=60).stdout == b"ok\n":
            return Check("launcher", True, str(launcher_path()))
    cause = (
        f"{launcher_path()} fails: Python or Skillyard has moved, or {state_dir()} is read-only."
    )
    return Check("launcher", False, f"{cause} Run {_reinstall(connection)}.")


def _registry(connection: Connection) -> Iterator[Check]:
    try:
        with Client(connection["url"], token_of(connection), timeout=10, retries=0) as client:
            me = client.whoami()
            client.get_namespace(connection["namespace"])
            started = time.monotonic()
            client.search("check that search answers", limit=1)
            seconds = time.monotonic() - started
    except Unauthenticated as error:
        remedy = "" if "skillyard login" in error.detail else "Run `skillyard login`."
        if connection["token"]:
            remedy = f"Run {_reinstall(connection)} with a new one."
        yield Check(
            "token", False, f"{connection['url']} refuses the token. {error} {remedy}".strip()
        )
    except SkillyardError as error:
        yield Check("registry", False, error.detail)
    else:
        timing = f"A search took {seconds:.2f} s, and a prompt waits {DEADLINE_SECONDS} s."
        yield Check("registry", seconds < DEADLINE_SECONDS, f"{connection['url']}. {timing}")
        yield Check("token", True, wording.acts_as(me))


def _codex_trust(cwd: Path) -> Check:
    statuses = trust_statuses(cwd)
    if statuses is None:
        cause = "`codex app-server` did not run, so it is not known whether Codex trusts the hooks."
    elif not statuses:
        cause = (
            "Codex sees none of the hooks. Its hooks are off, or it does not trust this project."
        )
    elif others := sorted(set(statuses) - {"trusted", "managed"}):
        cause = f"Codex skips the hooks, because they are {' or '.join(others)}."
    else:
        return Check("trust", True, "Codex trusts the hooks.")
    return Check("trust", False, f"{cause} {wording.HOW_TO_TRUST}")


def _claude_hooks_enabled(cwd: Path) -> Check:
    by_precedence = (
        cwd / ".claude/settings.local.json",
        cwd / ".claude/settings.json",
        claude_home() / "settings.json",
    )
    for path in by_precedence:
        if disabled := read_json(path).get("disableAllHooks"):
            return Check("hooks", False, f"`disableAllHooks` is set in {path}. Remove it.")
        if disabled is False:
            break
    return Check("hooks", True, "No user or project setting turns them off.")


def _uploads() -> Check:
    waiting = f"Coding sessions that wait to be sent: {len({one.stem for one in spool.entries()})}."
    if failure := read_json(spool.failure_path()).get("detail"):
        return Check("uploads", False, f"{waiting} The last attempt failed: {failure}")
    return Check("uploads", True, waiting)
