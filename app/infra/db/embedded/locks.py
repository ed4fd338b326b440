"""File locks. The kernel drops them when their holder dies, so none is ever stale."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def hold_for_child(path: Path, mode: int = fcntl.LOCK_EX) -> Iterator[int]:
    """Takes the lock without ever unlocking it, so that a child with the descriptor keeps it."""
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        fcntl.flock(descriptor, mode)
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def hold(path: Path, mode: int = fcntl.LOCK_EX) -> Iterator[None]:
    """Keep the lock for the block and no longer, even if the process forks meanwhile."""
    with hold_for_child(path, mode) as descriptor:
        try:
            yield
        finally:
            fcntl.flock(descriptor, fcntl.LOCK_UN)


def is_held(path: Path) -> bool:
    try:
        with hold(path, fcntl.LOCK_EX | fcntl.LOCK_NB):
            return False
    except BlockingIOError:
        return True
