"""Proposing what a merged skill adds to the one that stays."""

from dataclasses import replace

from sqlalchemy import or_, select

from app.access import Caller
from app.curation.merging.combine import combine
from app.curation.refinement.subject import Subject, load_subject, propose
from app.db.tables import Version
from app.errors import Conflict
from app.registry import Registry
from app.skills.lookup import SkillPath, versions_of
from app.skills.origins import Origin
from app.skills.publish import Published


def propose_additions(
    registry: Registry, caller: Caller, path: SkillPath, source: SkillPath
) -> Published | None:
    """On top of an earlier merge's revision, which approving this one would otherwise undo."""
    merged = load_subject(registry, caller, source)
    while True:
        kept = load_subject(registry, caller, path)
        newest, reasons = kept.skill.newest_version, []
        if earlier := _merge_under_way(registry, kept):
            kept = load_subject(registry, caller, path, earlier.number)
            reasons = Origin.model_validate(earlier.origin).reasons
        if (change := combine(kept, merged)) is None:
            return None
        change = replace(change, reasons=reasons + change.reasons)
        try:
            return propose(registry, caller, kept, "merge", change, newest=newest)
        except Conflict as error:
            if error.code != "stale_base_version":  # Else another merge's job came first.
                raise


def _merge_under_way(registry: Registry, kept: Subject) -> Version | None:
    merges = select(Version).where(
        versions_of(kept.skill),
        Version.number > kept.version.number,
        Version.origin["method"].as_string() == "merge",
        or_(
            Version.status == "pending",
            (Version.status == "approved") & (Version.rollout == "candidate"),
        ),
    )
    with registry.db.read() as session:
        return session.scalar(merges.order_by(Version.number.desc()).limit(1))
