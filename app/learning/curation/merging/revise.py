"""Proposing what a merged skill adds to the one that stays."""

from dataclasses import replace

from sqlalchemy import select

from app.access import Caller
from app.errors import Conflict, Invalid, TooLarge
from app.infra.db.tables import Skill, Version
from app.infra.registry import Registry
from app.learning.curation.merging.combine import combine, refer_to
from app.learning.curation.refinement.base_version import (
    Base,
    Change,
    apply_change,
    load_base,
    propose,
)
from app.skill_format import Limits
from app.skills.lookup import SkillPath, find_skill, versions_of
from app.skills.origins import origin_of
from app.skills.outdated import current_version, version_to_merge, why_outdated
from app.skills.publish import Published

# An attempt fails only if one of the two skills changes meanwhile, so this is rarely reached.
_MAX_ATTEMPTS = 50


def propose_additions(
    registry: Registry, caller: Caller, path: SkillPath, source: Skill
) -> Published | None:
    for _ in range(_MAX_ATTEMPTS):
        try:
            return _propose(registry, caller, path, SkillPath(path.namespace, source.name))
        except Conflict as error:
            if error.code not in ("stale_base_version", "outdated_revision"):
                raise
    raise Conflict("stale_base_version", f"{path.name} keeps changing. Merge into it again later.")


def _propose(
    registry: Registry, caller: Caller, path: SkillPath, source_path: SkillPath
) -> Published | None:
    """Builds on an earlier merge's pending revision, since the new revision would else undo it."""
    with registry.db.read() as session:
        skill, source = (find_skill(session, caller, each) for each in (path, source_path))
        taken = version_to_merge(session, source)
        if source.merged_into_id != skill.id or taken is None:
            return None  # The merge was undone, or all of the merged skill was withdrawn.
        if (current := current_version(skill)) is None:
            raise Conflict("not_served", f"No version of {path.name} is served to merge into.")
        waiting = select(Version).where(
            versions_of(skill),
            Version.number > current,
            Version.status == "pending",
            Version.origin["method"].as_string() == "merge",
        )
        merges = session.scalars(waiting.order_by(Version.number.desc())).all()
        earlier = next((each for each in merges if not why_outdated(session, skill, each)), None)
    kept = load_base(registry, caller, path, earlier.number if earlier else current)
    merged = load_base(registry, caller, source_path, taken)
    if (change := _change(registry, kept, merged)) is None:
        return None
    if earlier and (origin := origin_of(earlier)):
        change = replace(change, reasons=origin.reasons + change.reasons)
    return propose(registry, caller, kept, "merge", change, newest=skill.newest_version)


def _change(registry: Registry, kept: Base, merged: Base) -> Change | None:
    try:
        if change := combine(kept, merged, Limits.from_settings(registry.settings)):
            apply_change(registry, kept, change)
    except (Invalid, TooLarge) as error:
        return refer_to(kept, merged, error.detail)
    return change
