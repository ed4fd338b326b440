"""What to do with each skill's folder. Nothing here writes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from skillyard._digest import Manifest
from skillyard._files import SKILL_MD
from skillyard._local.changes import Holding
from skillyard._local.install import snapshot
from skillyard._syncing.holdings import FilesOf, recognise
from skillyard._syncing.lock import Locked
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
    """The folder's entry in the lock if the step fails."""
    detail: str | None = None
    out_of_step: bool = False
    error: SkillyardError | OSError | None = None
    keeping: frozenset[str] = frozenset()
    """The files that the user added, which stay where they are."""
    moves_aside: bool = False
    """Whether the whole folder first moves to where no agent loads it."""
    evicts: bool = False
    """Whether the old version is withdrawn, and so goes even if the new one cannot be had."""


@dataclass(frozen=True)
class Planner:
    files_of: FilesOf
    is_withdrawn: Callable[[Locked], bool]
    force: bool
    dropped: Collection[str] = ()
    """The folders whose skills are no longer followed."""

    def plan(
        self, folder: Path, wanted: Mapping[str, Locked], ours: Iterable[Locked]
    ) -> list[Step]:
        """The step for each skill's folder. `ours` has every version that we may have installed."""
        known = defaultdict(list)
        for entry in dict.fromkeys(ours):
            known[entry.name].append(entry)
        steps = []
        for name in sorted(wanted.keys() | known.keys()):
            target, had = wanted.get(name), known[name]
            try:
                step = self._decide(folder / name, target, had)
            except OSError as error:
                step = Step("failed", target or had[0], {}, next(iter(had), None), error=error)
            if step:
                steps.append(step)
        return steps

    def _decide(self, path: Path, target: Locked | None, had: list[Locked]) -> Step | None:
        found = snapshot(path)
        if not found:
            return Step("installed", target, found, target) if target else None
        held = recognise(path, found, had, target, self.files_of)
        exact = (entry for entry in had if held and entry.digest == held.digest)
        before = next(exact, next(iter(had), None))
        step = self._change(target, before, found)
        if held and (not held.has_edits or (self.force and had)):
            if target and held.is_intact(target.digest):
                return Step("unchanged", target, found, target, target)
            if not (target and self._in_the_way(held, target)):
                evicts = bool(target and before and before != target and self.is_withdrawn(before))
                return replace(step, keeping=held.added, evicts=evicts)
        return self._around_edits(step, held, had)

    def _change(self, target: Locked | None, before: Locked | None, found: Manifest) -> Step:
        """The step to take if nothing of the user's is in the way."""
        if target:
            action: Action = "updated" if SKILL_MD in found else "installed"
            return Step(action, target, found, target, before)
        assert before is not None
        reason = "no longer followed" if before.name in self.dropped else "no longer served"
        return Step("removed", before, found, None, before, reason)

    def _in_the_way(self, held: Holding, target: Locked) -> list[str]:
        return held.in_the_way_of(self.files_of(target) or {}) if held.added else []

    def _around_edits(self, step: Step, held: Holding | None, had: list[Locked]) -> Step:
        skill, found, before, target = step.skill, step.found, step.before, step.locks
        if before is None:
            detail = "something else has its folder; move that away to get it"
            return Step("skipped", skill, found, None, detail=detail, out_of_step=True)
        if self.force:
            return replace(step, moves_aside=True)
        if not target and skill.name in self.dropped and not self.is_withdrawn(before):
            return Step("kept", skill, found, None, detail="it has local edits, and is now yours")
        if not target or any(entry != target and self.is_withdrawn(entry) for entry in had):
            return replace(step, moves_aside=True)
        if target == before:
            return Step("kept", skill, found, before, detail="it has local edits")
        detail = "it has local edits, so it is not updated; --force discards them"
        if held and not held.has_edits:
            added = ", ".join(self._in_the_way(held, target))
            detail = f"its new version has its own {added}; rename yours to get it"
        return Step("kept", skill, found, before, detail=detail, out_of_step=True)
