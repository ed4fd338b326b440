from collections.abc import Collection, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from skillyard._refs import SkillRef
from skillyard._syncing.apply import alone_in, apply
from skillyard._syncing.ledger import Ledger
from skillyard._syncing.lock import EVERY, LOCK_NAME, Lock, Locked, identity
from skillyard._syncing.plan import Planner, Step
from skillyard._syncing.wanted import as_locked, files_of, is_withdrawn, served_now
from skillyard.errors import Conflict, InvalidInput

if TYPE_CHECKING:
    from skillyard import Client


@dataclass(frozen=True)
class Options:
    add: Sequence[SkillRef] = ()
    drop: Sequence[SkillRef] = ()
    memory: bool | None = None
    """None keeps the lock's choice."""
    locked: bool = False
    force: bool = False
    dry_run: bool = False
    switch_registry: bool = False


@dataclass(frozen=True)
class Outcome:
    steps: list[Step]
    warnings: list[str]


def sync(client: "Client", folder: Path, options: Options) -> Outcome:
    if not (options.add or (folder / LOCK_NAME).exists()):
        raise InvalidInput(
            "nothing_to_sync",
            f"{folder} has no {LOCK_NAME} yet. Name the skills to follow, or a whole namespace, "
            "as in --namespace default.",
        )
    with nullcontext() if options.dry_run else alone_in(folder):
        saved, ledger = Lock.read(folder), Ledger(folder, "sync")
        # A user who deletes the lock takes over the skills' folders, so none then counts as ours.
        ours = [*saved.skills, *ledger.read()] if saved else []
        new = [ref for ref in options.add if not (saved and str(ref) in saved.follow)]
        lock = _revised(saved or Lock(registry=client.url), client.url, options)
        wanted = as_locked(client, lock) if options.locked else served_now(client, lock, new=new)
        wanted.leave_out_harmful()
        dropped = {entry.name for entry in ours if not _follows(lock, entry)} - wanted.withdrawn
        steps = _planner(client, options.force, dropped).plan(folder, wanted.skills, ours)
        if not options.dry_run:
            lock.save(folder)
            ledger.note_locked(options.locked)
            steps = apply(client, folder, steps, ledger, memory=lock.memory)
            if not options.locked:
                # A skill that harms this principal is not installed. Colleagues share the lock and
                # may still want the skill, so its entry stays.
                entries = [*wanted.harmful, *(step.locks for step in steps if step.locks)]
                by_name = {entry.name: entry for entry in entries}
                lock.skills = [by_name[name] for name in sorted(by_name)]
                lock.save(folder)
    return Outcome(steps, wanted.warnings)


def refresh(client: "Client", folder: Path) -> Outcome:
    """The sync that the start hook runs in the background.

    A committed lock is the team's choice of versions. So newer versions are installed only if this
    machine has synced the folder before, and last did so without `--locked`.
    """
    locked = Ledger(folder, "sync").keeps_to_lock()
    return sync(client, folder, Options(locked=locked))


def export(client: "Client", folder: Path, namespace: str, *, force: bool) -> Outcome:
    """A sync of one namespace that leaves nothing in the folder but the skills' own files."""
    if (folder / LOCK_NAME).exists():
        raise Conflict("folder_synced", f"`sync` looks after {folder}. Export somewhere else.")
    everything = SkillRef.parse(f"{namespace}/{EVERY}")
    wanted = served_now(client, Lock(registry=client.url, follow=[str(everything)]))
    with alone_in(folder):
        ledger = Ledger(folder, "export", client.url, namespace)
        steps = _planner(client, force).plan(folder, wanted.skills, ledger.read())
        return Outcome(apply(client, folder, steps, ledger, memory=False), wanted.warnings)


def _planner(client: "Client", force: bool, dropped: Collection[str] = ()) -> Planner:
    files, withdrawn = cache(partial(files_of, client)), cache(partial(is_withdrawn, client))
    return Planner(files, withdrawn, force, dropped)


def _revised(lock: Lock, url: str, options: Options) -> Lock:
    if lock.registry != url and not options.switch_registry:
        raise Conflict(
            "other_registry",
            f"This folder follows {lock.registry}, and you are using {url}. Log in to that one "
            "if you trust it, or follow this one with --switch-registry.",
        )
    lock.registry = url
    if options.memory is not None:
        lock.memory = options.memory
    for ref in options.drop:
        lock.drop(ref)
    for ref in options.add:
        lock.add(ref)
    return lock


def _follows(lock: Lock, entry: Locked) -> bool:
    followed = {identity(SkillRef.parse(one)) for one in lock.follow}
    skill = identity(entry.ref)
    return skill not in lock.exclude and bool({skill, f"{entry.namespace}/{EVERY}"} & followed)
