"""Recording which previously mined skills are outgrown, and which are standing, after mining."""

from collections.abc import Mapping, Sequence

from sqlalchemy import select

from app.infra import jobs
from app.infra.db.tables import InducedSkill
from app.infra.job_types import ProposeRetirements
from app.infra.registry import Registry
from app.learning.induction.batch import Batch
from app.learning.induction.drafts import SkillDraft
from app.learning.induction.earlier_skills import EarlierSkill


def record_fates(
    registry: Registry,
    batch: Batch,
    drafts: Sequence[SkillDraft],
    matches: Mapping[str, EarlierSkill],
) -> None:
    """Mining reads all episodes, so a skill that it did not find again is outgrown."""
    again = {matches[draft.key].name: draft for draft in drafts if draft.key in matches}
    untouched = {skill.name for skill in batch.earlier_skills if skill.standing == "open"}
    mined = select(InducedSkill).filter_by(namespace_id=batch.namespace_id, method="mining")
    has_changed = False
    with registry.db.transaction() as session:
        for induced in session.scalars(mined):
            draft = again.get(induced.name)
            is_outgrown = draft is None and induced.name in untouched
            has_changed |= is_outgrown or induced.is_outgrown
            induced.is_outgrown = is_outgrown
            induced.is_standing = draft is not None and draft.is_standing
            induced.project = draft.project if draft else induced.project
        if has_changed:
            jobs.enqueue(session, ProposeRetirements(namespace_id=batch.namespace_id))
