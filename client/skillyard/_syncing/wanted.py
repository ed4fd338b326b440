"""From what a folder follows to the versions that it should hold."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from skillyard._digest import Manifest, digest_of
from skillyard._files import check_paths
from skillyard._local.withdrawn import WITHDRAWN_CODES
from skillyard._operations.pulling import manifest_in
from skillyard._refs import SkillRef
from skillyard._syncing.lock import EVERY, Lock, Locked, identity
from skillyard.errors import IntegrityError, NotFound, ServerError
from skillyard.models import ServedSkill, Version

if TYPE_CHECKING:
    from skillyard import Client

_HARM_CODES = ("seems_to_hurt", "hurts_you")


@dataclass
class Wanted:
    skills: dict[str, Locked] = field(default_factory=dict)
    """By folder name."""
    withdrawn: set[str] = field(default_factory=set)
    """The folder names of the followed skills that the registry no longer serves."""
    harmful: list[Locked] = field(default_factory=list)
    """The versions that a trial found to hurt this principal."""
    warnings: list[str] = field(default_factory=list)

    def add(self, version: ServedSkill | Version) -> None:
        check_paths([version.name])
        if "/" in version.name:
            raise ServerError("unexpected_reply", f"{version.name!r} is not a skill's name.")
        entry = Locked(**version.model_dump(include=set(Locked.model_fields)))
        first = self.skills.setdefault(entry.name, entry)
        if first.namespace != entry.namespace:
            self.warnings.append(f"{entry.ref} is left out: {first.ref} has its folder.")
            return
        if "hurts_you" in _warning_codes(version):
            self.harmful.append(entry)
        harm = (one.message for one in version.warnings if one.code in _HARM_CODES)
        notices = filter(None, [*harm, version.rollout_notice])
        self.warnings += (f"{entry.namespace}/{entry.name}: {notice}" for notice in notices)

    def leave_out_harmful(self) -> None:
        for entry in self.harmful:
            self.skills.pop(entry.name, None)
            self.withdrawn.add(entry.name)

    def withdraw(self, ref: SkillRef) -> None:
        self.withdrawn.add(ref.name)
        self.warnings.append(f"{ref} is not served now. It comes back if it is served again.")


def served_now(client: "Client", lock: Lock, *, new: Collection[SkillRef] = ()) -> Wanted:
    """The versions that the registry now serves for what the lock follows.

    The user has just named the skills in `new`, so a missing skill among them is an error.
    """
    wanted, left_out = Wanted(), set(lock.exclude)
    called: list[SkillRef] = []
    # A skill that is named outranks one of the same name that comes with its namespace.
    for ref in sorted(map(SkillRef.parse, lock.follow), key=lambda ref: ref.name == EVERY):
        found: list[ServedSkill | Version] = []
        if ref.name == EVERY:
            found += client.list_skills(namespace=ref.namespace)
        elif ref in new:
            found.append(get_usable(client, ref))
        elif version := _unless_withdrawn(client, ref, wanted):
            found.append(version)
        for one in found:
            if identity(one.ref) not in left_out:
                wanted.add(one)
                called += [call.ref for call in one.calls] if isinstance(one, Version) else []
        left_out.add(identity(ref))
    # A workflow still calls a skill after it is merged into another, so merged callees are kept.
    for ref in dict.fromkeys(called):
        if held := wanted.skills.get(ref.name):
            if held.ref != ref:
                wanted.warnings.append(f"A workflow calls {ref}, but {held.ref} has its folder.")
        elif identity(ref) not in left_out and (
            callee := _unless_withdrawn(client, ref, wanted, even_if_merged=True)
        ):
            wanted.add(callee)
    return wanted


def as_locked(client: "Client", lock: Lock) -> Wanted:
    wanted = Wanted()
    found = [
        (e, _unless_withdrawn(client, e.ref, wanted, even_if_merged=True)) for e in lock.skills
    ]
    called = {call.ref for _, version in found if version for call in version.calls}
    for entry, version in found:
        if version and entry.ref not in called and "merged" in _warning_codes(version):
            wanted.withdraw(entry.ref)
        elif version:
            check_digest(version, entry)
            wanted.add(version)
    wanted.warnings += (
        f"{ref} is followed, but is not in the lock, so it is not installed. "
        "Sync without --locked, and commit the lock."
        for ref in _not_in_lock(client, lock)
    )
    return wanted


def _not_in_lock(client: "Client", lock: Lock) -> list[SkillRef]:
    """A lock lacks a followed skill after a merge of branches, an edit, or a later publish."""
    held = {key for entry in lock.skills for key in (str(entry.ref), identity(entry.ref))}
    unmet = lock.model_copy(update={"follow": [one for one in lock.follow if one not in held]})
    served = served_now(client, unmet).skills.values()
    names = {entry.name for entry in lock.skills}
    return [one.ref for one in served if one.name not in names or str(one.ref) in unmet.follow]


def get_usable(client: "Client", ref: SkillRef, *, even_if_merged: bool = False) -> Version:
    """Asked by number, the registry also returns withdrawn and retired versions. Refuse those."""
    version = client.get_skill(ref)
    state = version.status
    out_of_service = {"retired"} if even_if_merged else {"retired", "merged"}
    if ref.version and out_of_service & _warning_codes(version):
        state = "retired"
    if state != "approved":
        raise NotFound("not_served", f"{version.ref} is {state}, so it is not installed.")
    return version


def is_withdrawn(client: "Client", entry: Locked) -> bool:
    return _unless_withdrawn(client, entry.ref, Wanted(), even_if_merged=True) is None


def files_of(client: "Client", entry: Locked) -> Manifest | None:
    """None if the registry no longer shows that version."""
    try:
        version = client.get_skill(entry.ref)
    except NotFound:
        return None
    files = manifest_in(version)
    return files if digest_of(files) == entry.digest else None


def check_digest(version: Version, expected: Locked) -> None:
    if version.digest != expected.digest:
        raise IntegrityError(
            "digest_mismatch",
            f"The registry's {expected.ref} does not have the digest {expected.digest}, so it "
            "was not written. Check that this is the registry that it came from.",
        )


def _warning_codes(version: ServedSkill | Version) -> set[str]:
    return {warning.code for warning in version.warnings}


def _unless_withdrawn(
    client: "Client", ref: SkillRef, wanted: Wanted, *, even_if_merged: bool = False
) -> Version | None:
    try:
        return get_usable(client, ref, even_if_merged=even_if_merged)
    except NotFound as error:
        if error.code not in WITHDRAWN_CODES:
            raise
        wanted.withdraw(ref)
        return None
