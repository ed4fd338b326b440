"""The work that hooks leave to a detached process. No prompt waits for its imports."""

import json
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from skillyard._clients import Client
from skillyard._hooks import cache
from skillyard._hooks.connections import find_connection, token_of
from skillyard._hooks.session import sessions_folder
from skillyard._local.storage import write_private
from skillyard._syncing.run import refresh
from skillyard.errors import SkillyardError

_KEEP_UNUSED_SECONDS = 30 * 24 * 3600


def _upload(agent: str) -> None:
    from skillyard._hooks.upload import empty_spool  # `_sync` starts sooner without it.

    empty_spool()
    _prune()


def _sync(agent: str, cwd: str, *folders: str) -> None:
    if connection := find_connection(agent, Path(cwd)):
        with Client(connection["url"], token_of(connection), timeout=20, retries=1) as client:
            for folder in folders:
                with suppress(SkillyardError, OSError):
                    refresh(client, Path(folder))


def _fetch(agent: str, cwd: str, skill: str) -> None:
    if connection := find_connection(agent, Path(cwd)):
        cache.fetch(connection, json.loads(skill))


def _self_test(agent: str) -> None:
    """`connect --check` runs this to see that a hook can start, and can keep its state."""
    write_private(sessions_folder() / "self-test", "")
    print("ok")


def _prune() -> None:
    for path in (*sessions_folder().glob("*"), *cache.cache_folder().glob("*")):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEEP_UNUSED_SECONDS:
                (shutil.rmtree if path.is_dir() else Path.unlink)(path)


ACTIONS: dict[str, Callable[..., None]] = {
    "upload": _upload,
    "sync": _sync,
    "fetch": _fetch,
    "self-test": _self_test,
}
