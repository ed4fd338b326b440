"""The skills that earlier inductions made, and what people have done with them since."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import and_, func, or_, select
from sqlalchemy.orm import Session

from app.episodes.projects import is_same_project
from app.infra.db.tables import InducedSkill, Skill, Version
from app.learning.induction.drafts import SkillDraft
from app.skill_format import Kind
from app.skills.lookup import OF_SKILL

# A draft with a new key still revises an earlier skill if they share this much of their traits.
MIN_SHARED_TRAITS = 0.5

# Induction changes only what is `open`. People have edited or refused the others.
Standing = Literal["open", "edited", "declined", "withdrawn"]


@dataclass(frozen=True)
class EarlierSkill:
    name: str
    key: str
    traits: frozenset[str]
    standing: Standing = "open"
    # The remaining fields describe the last induced version, and are empty if there is none yet.
    kind: Kind | None = None
    number: int | None = None
    substance: str | None = None
    support: int = 0
    newest_version: int = 0
    project: str | None = None


def load_earlier_skills(
    session: Session, namespace_id: int, method: str, inducer_id: int
) -> list[EarlierSkill]:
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
        EarlierSkill(
            induced.name,
            induced.key,
            frozenset(induced.traits),
            _standing(skill, newest, inducer_id) if newest else "open",
            newest.kind if newest else None,
            induced.number,
            induced.substance,
            induced.support,
            newest.number if newest else 0,
            induced.project,
        )
        for induced, skill, newest in rows
    ]


def match_drafts(
    drafts: Sequence[SkillDraft], earlier_skills: Sequence[EarlierSkill]
) -> dict[str, EarlierSkill]:
    """The earlier skill that each draft revises, by the draft's key. New drafts are left out."""
    unmatched = {skill.key: skill for skill in earlier_skills}
    matches = {draft.key: unmatched.pop(draft.key) for draft in drafts if draft.key in unmatched}
    pairs = sorted(
        (-_shared_traits(draft.traits, other.traits), rank, other.key)
        for rank, draft in enumerate(drafts)
        if draft.key not in matches
        for other in unmatched.values()
        if other.kind == draft.kind and not draft.traits.isdisjoint(other.traits)
    )
    for distance, rank, key in pairs:
        if -distance >= MIN_SHARED_TRAITS and key in unmatched and drafts[rank].key not in matches:
            matches[drafts[rank].key] = unmatched.pop(key)
    # A name says what a skill achieves, so a new way to the same goal revises the old one.
    by_name = {skill.name: skill for skill in unmatched.values()}
    for draft in drafts:
        if draft.key not in matches and _is_namesake(draft, by_name.get(draft.names[0])):
            matches[draft.key] = by_name.pop(draft.names[0])
    return matches


def _is_namesake(draft: SkillDraft, skill: EarlierSkill | None) -> bool:
    if skill is None or not skill.kind == draft.kind == "workflow":
        return False
    return is_same_project(draft.project or "", skill.project or "")


def _shared_traits(ours: frozenset[str], theirs: frozenset[str]) -> float:
    return len(ours & theirs) / len(ours | theirs)


def _standing(skill: Skill, newest: Version, inducer_id: int) -> Standing:
    if newest.status in ("yanked", "quarantined", "purged"):
        return "withdrawn"
    if newest.status == "rejected" or skill.retired_at:
        return "declined"
    return "open" if newest.author_id == inducer_id else "edited"
