"""What to do with each skill's folder. Nothing here writes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from skillyard._digest import Manifest, digest_of
from skillyard._local.install import snapshot
from skillyard._local.receipts import read_receipt
from skillyard._syncing.lock import Locked, identity
from skillyard.errors import SkillyardError

Action = Literal["installed", "updated", "removed", "unchanged", "kept", "skipped", "failed"]


@dataclass(frozen=True)
class Step:
    action: Action
    skill: Locked
    """The version that the folder should hold, or else the one that it held."""
    found: Manifest
    locks: Locked | None
    """The folder's entry in the lock, after this step."""
    before: Locked | None = None
    """Its entry if the step fails."""
    detail: str | None = None
    out_of_step: bool = False
    error: SkillyardError | OSError | None = None


def plan(
    folder: Path,
    wanted: Mapping[str, Locked],
    ours: Iterable[Locked],
    *,
    force: bool,
    dropped: Collection[str] = (),
) -> list[Step]:
    """`ours` is all that we may have put there, and `dropped` what is no longer followed."""
    known = defaultdict(list)
    for entry in ours:
        known[entry.name].append(entry)
    steps = []
    for name in sorted(wanted.keys() | known.keys()):
        target, had = wanted.get(name), known[name]
        try:
            step = _decide(folder / name, target, had, force=force, dropped=name in dropped)
        except OSError as error:
            step = Step("failed", target or had[0], {}, next(iter(had), None), error=error)
        if step:
            steps.append(step)
    return steps


def _decide(
    path: Path, target: Locked | None, had: list[Locked], *, force: bool, dropped: bool
) -> Step | None:
    skill = target or had[0]
    found = snapshot(path)
    if not found:
        return Step("installed", target, found, target) if target else None

    receipt = read_receipt(path)
    pulled = receipt if receipt and receipt.manifest == found else None
    digest = pulled.digest if pulled else digest_of(found)
    if target and digest == target.digest:
        return Step("unchanged", target, found, target, target)

    intact = next((entry for entry in had if entry.digest == digest), None)
    before = intact or next(iter(had), None)
    if intact or (pulled and pulled.skill == identity(skill.ref)) or (force and had):
        if target:
            return Step("updated", target, found, target, before)
        reason = "no longer followed" if dropped else "no longer served"
        return Step("removed", before or skill, found, None, before, reason)

    if before is None:
        detail = "something else has its folder; move that away to get it"
        return Step("skipped", skill, found, None, detail=detail, out_of_step=True)
    if target == before:
        return Step("kept", skill, found, before, detail="it has local edits")
    if dropped and not target:
        return Step("kept", skill, found, None, detail="it has local edits, and is now yours")
    held = "so it is not updated" if target else "but is no longer served, and may be harmful"
    detail = f"it has local edits, {held}; --force discards them"
    return Step("kept", skill, found, before, detail=detail, out_of_step=True)
