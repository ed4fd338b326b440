"""Finding the versions that a decision is about, sending it, and printing the result."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

from skillyard._operations.reviewing import Decision
from skillyard._refs import SkillRef
from skillyard.cli.output import note, one_line, print_json, say
from skillyard.cli.shared import connect
from skillyard.errors import Conflict, InvalidInput
from skillyard.models import Decided, Published, VersionState

if TYPE_CHECKING:
    from skillyard import Client


_BATCH = 500
_MAX_LISTED = 20
_ACTS_ON: dict[Decision, tuple[str, ...]] = {
    "approve": ("pending",),
    "reject": ("pending",),
    "yank": ("approved",),
    "quarantine": ("pending", "approved", "rejected", "yanked"),
    "restore": ("yanked", "quarantined"),
    "reopen": ("rejected",),
}


def decide_named(
    decision: Decision, skills: list[str] | None, comment: str | None, as_json: bool
) -> None:
    if not skills:
        raise typer.BadParameter("name at least one version.")
    with connect() as client:
        refs = [_only_candidate(client, SkillRef.parse(skill), decision) for skill in skills]
        if len(refs) == 1:
            decided = [client.review(refs[0], decision, comment=comment)]
        else:
            decided = decide(client, decision, list(dict.fromkeys(refs)), comment)
    print_decided(decided, as_json)
    for version in decided:
        for copy in version.copies:
            note(f"{copy.ref} holds its text, and is quarantined too; {now_served(copy)}")


def _only_candidate(client: "Client", ref: SkillRef, decision: Decision) -> SkillRef:
    if ref.version is not None:
        return ref
    candidates = [
        old.ref
        for old in client.list_versions(ref)
        if old.status in _ACTS_ON[decision]
        or (old.awaits_review and "pending" in _ACTS_ON[decision])
    ]
    return only_one(candidates, ref, decision, " or ".join(_ACTS_ON[decision]))


def only_one(candidates: list[SkillRef], ref: SkillRef, decision: str, states: str) -> SkillRef:
    if not candidates:
        raise Conflict("invalid_transition", f"Cannot {decision} {ref}: no version is {states}.")
    if len(candidates) > 1:
        choices = ", ".join(map(str, candidates[:_MAX_LISTED]))
        raise InvalidInput("version_required", f"Say which version to {decision}: {choices}.")
    return candidates[0]


def decide(
    client: "Client",
    decision: Decision,
    refs: Sequence[SkillRef],
    comment: str | None,
    *,
    overrides: list[str] | None = None,
    skip_risky: bool = False,
) -> list[Decided]:
    decided: list[Decided] = []
    try:
        for start in range(0, len(refs), _BATCH):
            decided += client.review_many(
                refs[start : start + _BATCH],
                decision,
                comment=comment,
                overrides=overrides,
                skip_risky=skip_risky,
            )
    finally:
        if 0 < len(decided) < len(refs):
            note(f"Stopped after {len(decided):,} of {len(refs):,}. Run it again to go on.")
    return decided


def print_decided(versions: Sequence[VersionState], as_json: bool) -> None:
    if as_json:
        print_json(versions)
    elif not versions:
        say("No version was changed.")
    elif len(versions) > _MAX_LISTED and len({version.status for version in versions}) == 1:
        served = sum(version.served for version in versions)
        say(f"{len(versions):,} versions are {versions[0].status}; {served:,} of them served now")
    else:
        for version in versions:
            say(f"{version.ref} is {version.status}{_serving(version)}")
    if not as_json:
        for version in versions:
            print_waiting(version)


def print_waiting(version: VersionState | Published) -> None:
    if version.rollout_notice:
        note(f"{version.namespace}/{version.name}: {one_line(version.rollout_notice)}")


def _serving(version: VersionState) -> str:
    if version.served:
        return " and pinned" if version.pinned else " and served"
    is_tried = version.rollout == "candidate" and version.rollout_notice
    on_trial = ", and on trial against the served version" if is_tried else ""
    return f"{on_trial}; {now_served(version)}"


def now_served(state: VersionState) -> str:
    served = f"version {state.served_version}" if state.served_version else "no version"
    if state.retired:
        return f"{served} is served now (the skill is retired)"
    pin = f" (version {state.pinned_version} is pinned)" if state.pinned_version else ""
    return f"{served} is served now{pin}"
