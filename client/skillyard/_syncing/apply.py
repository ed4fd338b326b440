"""Carrying out a plan, one whole folder at a time."""

import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from skillyard._local.install import install, sweep, uninstall
from skillyard._local.memory import find_memory, refresh_memory
from skillyard._local.receipts import Receipt, write_receipt
from skillyard._local.withdrawn import move_aside
from skillyard._operations.pulling import download
from skillyard._syncing.ledger import Ledger
from skillyard._syncing.lock import identity
from skillyard._syncing.plan import Step
from skillyard._syncing.wanted import check_digest, get_usable
from skillyard.errors import Conflict, IntegrityError, LocalChanges, NotFound, SkillyardError

if TYPE_CHECKING:
    from skillyard import Client

_IN_FLIGHT = 4
_STAGING_TAG = "sync-"


def apply(
    client: "Client", folder: Path, steps: Sequence[Step], ledger: Ledger, *, memory: bool
) -> list[Step]:
    """Carry out the steps, and return them with failures. The caller holds `alone_in(folder)`."""
    ledger.write(entry for step in steps for entry in (step.before, step.locks) if entry)
    sweep(folder, tag=_STAGING_TAG, older_than=0)

    def make_room(step: Step) -> Step:
        try:
            return _make_room(folder / step.skill.name, step)
        except (OSError, LocalChanges) as error:
            return _failed(step, error)

    def attempt(step: Step) -> Step:
        try:
            _fill(client, folder / step.skill.name, step, memory=memory)
        except (OSError, IntegrityError, LocalChanges, NotFound) as error:
            return _failed(step, error)
        return step

    # Removals need no network, so they come first. A later failure then cannot leave a harmful
    # skill in place.
    steps = [make_room(step) for step in steps]
    done = [step for step in steps if step.action == "removed"]
    pool = ThreadPoolExecutor(_IN_FLIGHT)
    try:
        done += pool.map(attempt, (step for step in steps if step.action != "removed"))
    finally:
        pool.shutdown(cancel_futures=True)
    ledger.write(step.locks for step in done if step.locks)
    return done


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    """Lock the folder against other syncs. Where the system has no file locks, two syncs may run at
    once, but each skill's folder is still replaced whole."""
    folder.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                detail = f"Another sync or export is at work in {folder}. Try again when it ends."
                raise Conflict("folder_busy", detail) from None
        yield
    finally:
        os.close(descriptor)


def _failed(step: Step, error: SkillyardError | OSError) -> Step:
    return replace(step, action="failed", locks=step.before, detail=None, error=error)


def _make_room(path: Path, step: Step) -> Step:
    if step.moves_aside:
        moved = f"moved with your changes to {move_aside(path)}"
        detail = f"{step.detail}, and {moved}" if step.detail else f"the old version was {moved}"
        return replace(step, found={}, detail=detail)
    if step.action != "removed" and not step.evicts:
        return step
    uninstall(path, holding=step.found, keeping=step.keeping, tag=_STAGING_TAG)
    if step.keeping:
        # The user's own files stay in the folder. An empty receipt marks them as added files, so
        # that the skill can later be installed beside them again.
        write_receipt(path, Receipt(identity(step.skill.ref), "", {}))
        if step.detail:
            step = replace(step, detail=f"{step.detail}; your own files stay in {path}")
    return replace(step, found={path: step.found[path] for path in step.keeping})


def _fill(client: "Client", path: Path, step: Step, *, memory: bool) -> None:
    if step.action in ("installed", "updated") or (
        step.action == "unchanged" and (memory or find_memory(path))
    ):
        version = get_usable(client, step.skill.ref, even_if_merged=True)
        check_digest(version, step.skill)
        if step.action != "unchanged":
            files = client._run(download(version))
            written = install(
                files, path, replacing=step.found, keeping=step.keeping, tag=_STAGING_TAG
            )
            write_receipt(path, Receipt(identity(version.ref), version.digest, written))
        # The skill is installed by now, so a failure to write its lessons must not fail the step.
        with suppress(OSError):
            refresh_memory(path, version, wanted=memory)
