"""Recording the coding sessions in the spool as episodes."""

import fcntl
import json
import time
from contextlib import suppress
from pathlib import Path

from skillyard._clients import Client
from skillyard._hooks import spool
from skillyard._hooks.cache import cached_skill_at
from skillyard._hooks.connections import Json, find_connection, token_of
from skillyard._local.storage import read_json, state_dir, write_private
from skillyard._operations.episodes import record_episode
from skillyard._sessions.bodies import counts_body, shared_body
from skillyard._sessions.read import read_session
from skillyard.errors import RateLimited, ServerError, Unauthenticated, Unreachable

# A refused token is worth another try, since the person can log in again.
_TEMPORARY = (Unreachable, ServerError, RateLimited, Unauthenticated)
_KEEP_SECONDS = 14 * 24 * 3600


def body_for(log: Path, *, shares: bool) -> Json | None:
    """All that is sent about a coding session. None if nothing has been said in it."""
    if not log.is_file() or (session := read_session(log)) is None:
        return None
    # The reader knows a cached skill only by its bare name, but the path also has the namespace.
    session.skills = [use for use in session.skills if not cached_skill_at(use.folder or "")]
    body = shared_body(session) if shares else counts_body(session)
    cached = filter(None, map(cached_skill_at, session.paths_used))
    return body | {"skills_used": sorted({*body["skills_used"], *cached})}


def empty_spool() -> None:
    """Uploads the waiting sessions, unless another uploader holds the lock.

    An uploader that finds the lock taken exits and leaves its entry. So after unlocking, the holder
    looks again for new entries.
    """
    while True:
        with (state_dir() / "upload.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return
            _try_each_entry()
        if not any(entry.suffix == ".new" for entry in spool.entries()):
            return


def _try_each_entry() -> None:
    # A hook may add a session again during its upload. Entries are renamed first, so that deleting
    # an uploaded entry does not delete the new entry.
    for path in spool.entries():
        with suppress(FileNotFoundError):
            if path.suffix == ".new":
                path.replace(path.with_suffix(".tried"))
    unavailable = set()
    for path in (path for path in reversed(spool.entries()) if path.suffix == ".tried"):
        entry = read_json(path)
        registry = (entry.get("agent"), entry.get("cwd"), entry.get("url"))
        try:
            if registry in unavailable:
                continue
            if time.time() - path.stat().st_mtime < _KEEP_SECONDS:
                _send(entry)
        except _TEMPORARY as error:
            _note_failure(error)
            unavailable.add(registry)
            continue
        except Exception as error:  # One log that cannot be sent must not hold up the others.
            _note_failure(error)
        path.unlink(missing_ok=True)


def _send(entry: Json) -> None:
    connection = find_connection(entry["agent"], Path(entry["cwd"]))
    if connection is None or connection["url"] != entry["url"]:
        return
    if not token_of(connection):
        raise Unauthenticated("token_missing", "You are logged out. Run `skillyard login`.")
    shares = entry["shares"] and connection["share_sessions"]
    if body := body_for(Path(entry["log"]), shares=shares):
        with Client(connection["url"], token_of(connection), timeout=30, retries=1) as client:
            client._run(record_episode(entry["id"], connection["namespace"], **body))
        spool.failure_path().unlink(missing_ok=True)


def _note_failure(error: Exception) -> None:
    write_private(spool.failure_path(), json.dumps({"detail": str(error) or repr(error)}))
