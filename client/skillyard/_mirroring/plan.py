"""Pairing a checkout's skills with the registry's skills. Nothing here sends a request."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from skillyard._local.folders import find_skill_md
from skillyard._mirroring.checkout import Checkout, is_within
from skillyard._mirroring.reading import Local
from skillyard._sources.items import Refusal
from skillyard.errors import InvalidInput
from skillyard.models import Following, SourcedSkill

Action = Literal["add", "update", "rename", "move", "restore", "adopt", "keep"]


@dataclass(frozen=True, eq=False)
class Followed:
    """A skill in the registry that follows this repository."""

    skill: SourcedSkill
    follows: Following


class Plan:
    def __init__(self, checkout: Checkout, known: Sequence[SourcedSkill], take_over: bool) -> None:
        self._checkout, self._known, self._take_over = checkout, known, take_over
        self._scope = checkout.path_of(checkout.folder)
        self.followed = [
            Followed(skill, skill.follows)
            for skill in known
            if skill.follows and skill.follows.repository == checkout.repository
        ]
        ours = {one.skill.name for one in self.followed}
        others = [skill for skill in known if skill.name not in ours]
        self._others_by_name = {n: s for s in others for n in (s.name, *s.other_names)}
        self.present = [one for one in self._in_scope() if one.follows.state == "present"]
        self.skills: Sequence[Local] = ()
        self.pairs: dict[Local, Followed] = {}

    def pair_by_name(self, skills: Sequence[Local]) -> None:
        """Pairs the checkout's skills with the followed skills that have their names.

        A followed skill is matched first by its latest name in the source, then by its name in the
        registry, and last by its former names.
        """
        self.skills = skills
        waiting = self._with_own_names()
        paired = set()
        claims = [(one.follows.name, one) for one in self.followed]
        claims += [(one.skill.name, one) for one in self.followed]
        claims += [(name, one) for one in self.followed for name in one.skill.other_names]
        for name, one in claims:
            if name not in waiting:
                continue
            if one not in paired:
                paired.add(one)
                self._pair(waiting.pop(name), one)
            elif name == one.skill.name:
                cause = f"{name} is the name of another skill until that becomes {one.follows.name}"
                _refuse(waiting.pop(name), "name_taken", f"{cause}. Approve that version first.")

    def pair_renamed(self, likeness: Mapping[tuple[str, str], float]) -> None:
        """Pairs gone skills with new skills, by similar text or else by an unchanged folder.

        The keys of `likeness` are the gone skill's name and the new skill's path.
        """
        gone = {one.skill.name: one for one in self.gone()}
        new = {local.path: local for local in self.new()}
        in_place = {(name, one.follows.path) for name, one in gone.items()}
        pairs = sorted({*likeness, *in_place})
        pairs.sort(key=lambda pair: (likeness.get(pair, 0), pair in in_place), reverse=True)
        for name, path in pairs:
            if name in gone and path in new:
                self.pairs[new.pop(path)] = gone.pop(name)

    def new(self) -> list[Local]:
        """The checkout's skills that are not paired yet.

        Refused skills are included. Otherwise a renamed skill that is refused would look deleted.
        """
        return [local for local in self.skills if local not in self.pairs]

    def gone(self, unreadable: Collection[str] = ()) -> list[Followed]:
        """The skills that the source no longer has. Those under `unreadable` may still exist."""
        paired = set(self.pairs.values())
        unknown = [*unreadable, *self._checkout.absent_submodules]
        return [
            one
            for one in self._in_scope()
            if one not in paired
            and one.follows.state in ("present", "proposed")
            and not any(is_within(one.follows.path, folder) for folder in unknown)
        ]

    def refuse_mass_retirement(self, gone: Sequence[Followed]) -> None:
        number = sum(one.follows.state == "present" for one in gone)
        if 2 * number > len(self.present):
            names = ", ".join(sorted(one.skill.name for one in gone)[:5])
            raise InvalidInput(
                "would_retire_most",
                f"This would retire {number:,} of the source's {len(self.present):,} skills, such "
                f"as {names}, so nothing was changed. Check the ref and the path. If they are "
                "right, add --retire-most.",
            )

    def left_alone(self) -> list[SourcedSkill]:
        """The served skills that were sent from elsewhere, so this mirror has no say in them."""
        ours = {one.skill.name for one in (*self._in_scope(), *self.pairs.values())}
        ours |= {other.name for local in self.skills if (other := self.namesake_of(local))}
        sent = (skill for skill in self._known if skill.follows or not skill.made_in_registry)
        return [skill for skill in sent if skill.served_version and skill.name not in ours]

    def namesake_of(self, local: Local) -> SourcedSkill | None:
        """The skill of that name that does not follow this repository."""
        return self._others_by_name.get(local.name)

    def action_for(self, local: Local) -> Action:
        if (one := self.pairs.get(local)) is None:
            return "adopt" if self.namesake_of(local) else "add"
        if local.name != one.follows.name:
            return "rename"
        if one.follows.state != "present":
            return "restore"
        if local.fingerprint != one.follows.fingerprint:
            return "update"
        return "keep" if local.path == one.follows.path else "move"

    def _in_scope(self) -> list[Followed]:
        return [one for one in self.followed if is_within(one.follows.path, self._scope)]

    def _with_own_names(self) -> dict[str, Local]:
        """The checkout's skills by name. Where several have the same name, all but one are refused.

        The skill that the registry already follows under that name keeps it.
        """
        paths = {(one.follows.name, one.follows.path) for one in self.followed}
        by_name: dict[str, Local] = {}
        for local in sorted(self.skills, key=lambda local: (local.name, local.path) not in paths):
            if (first := by_name.setdefault(local.name, local)) is not local:
                detail = f"{first.path} is also called {local.name}. Give this one another `name`."
                _refuse(local, "name_taken", detail)
        return by_name

    def _pair(self, local: Local, one: Followed) -> None:
        """Pairs the two skills, unless the followed skill still exists outside the mirrored folder.

        Another folder of the repository may be mirrored separately, and then owns the name.
        """
        there = self._checkout.root / one.follows.path
        is_elsewhere = not is_within(one.follows.path, self._scope)
        if is_elsewhere and not self._take_over and there.is_dir() and find_skill_md(there):
            detail = f"{local.name} follows {one.follows.path}. Give this one another `name`."
            _refuse(local, "other_source", detail)
        else:
            self.pairs[local] = one


def _refuse(local: Local, code: str, detail: str) -> None:
    local.refusal = local.refusal or Refusal(local.item.source, code, detail)
