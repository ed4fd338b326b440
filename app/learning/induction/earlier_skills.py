"""The skills that earlier inductions made, and what people have done with them since."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import and_, func, or_, select
from sqlalchemy.orm import Session

from app.infra.db.tables import InducedSkill, Skill, Version
from app.learning.induction.drafts import SkillDraft
from app.skill_format import Kind
from app.skills.lookup import OF_SKILL

# The share of traits at which a changed draft is still the same skill.
MIN_KINSHIP = 0.5

# Induction changes only what is `open`. People have edited or refused the others.
Standing = Literal["open", "edited", "declined", "withdrawn"]


@dataclass(frozen=True)
class Shelved:
    name: str
    key: str
    traits: frozenset[str]
    standing: Standing = "open"
    # The rest describes its last induced version, and is empty while there is none.
    kind: Kind | None = None
    number: int | None = None
    substance: str | None = None
    support: int = 0
    newest_version: int = 0


def load_shelf(session: Session, namespace_id: int, method: str, inducer_id: int) -> list[Shelved]:
    of_name = and_(Skill.namespace_id == InducedSkill.namespace_id, Skill.name == InducedSkill.name)
    # Someone else's revision that was turned down says nothing against the skill.
    newest_that_counts = (
        select(func.max(Version.number))
        .where(OF_SKILL, or_(Version.status != "rejected", Version.author_id == inducer_id))
        .correlate(Skill)
        .scalar_subquery()
    )
    rows = session.execute(
        select(InducedSkill, Skill, Version)
        .outerjoin(Skill, of_name)
        .outerjoin(Version, and_(OF_SKILL, Version.number == newest_that_counts))
        .where(InducedSkill.namespace_id == namespace_id, InducedSkill.method == method)
        .order_by(InducedSkill.name)
    )
    return [
        Shelved(
            induced.name,
            induced.key,
            frozenset(induced.traits),
            _standing(skill, newest, inducer_id) if newest else "open",
            newest.kind if newest else None,
            induced.number,
            induced.substance,
            induced.support,
            newest.number if newest else 0,
        )
        for induced, skill, newest in rows
    ]


def find_places(drafts: Sequence[SkillDraft], shelf: Sequence[Shelved]) -> dict[str, Shelved]:
    """The skill that each draft revises, by the draft's key. A new one has none."""
    orphans = {skill.key: skill for skill in shelf}
    places = {draft.key: orphans.pop(draft.key) for draft in drafts if draft.key in orphans}
    pairs = sorted(
        (-_kinship(draft.traits, orphan.traits), rank, orphan.key)
        for rank, draft in enumerate(drafts)
        if draft.key not in places
        for orphan in orphans.values()
        if orphan.kind == draft.kind and not draft.traits.isdisjoint(orphan.traits)
    )
    for distance, rank, key in pairs:
        if -distance >= MIN_KINSHIP and key in orphans and drafts[rank].key not in places:
            places[drafts[rank].key] = orphans.pop(key)
    return places


def _kinship(ours: frozenset[str], theirs: frozenset[str]) -> float:
    return len(ours & theirs) / len(ours | theirs)


def _standing(skill: Skill, newest: Version, inducer_id: int) -> Standing:
    if newest.status in ("yanked", "quarantined", "purged"):
        return "withdrawn"
    if newest.status == "rejected" or skill.retired_at:
        return "declined"
    return "open" if newest.author_id == inducer_id else "edited"
