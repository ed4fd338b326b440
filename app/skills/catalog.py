"""Listing skills: those that are served, or those in any other state."""

from typing import Annotated, Literal

from pydantic import Field
from sqlalchemy import ColumnElement, and_, func, select, tuple_
from sqlalchemy.orm import aliased

from app.access import Caller, within_reach
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import Namespace, Skill, SkillName, Utility, UtilityVerdict, Version
from app.infra.registry import Registry
from app.skill_format import Granularity, Kind
from app.skills.lookup import IS_SERVED, OF_SKILL, visible_to
from app.skills.utility_scores import SCORES_OF_VERSION
from app.skills.views import VersionSummary, summary_fields
from app.text import CleanText
from app.wire import Reference

SkillState = Literal["served", "retired", "merged", "quarantined", "unserved", "any"]
_Kept = aliased(Skill)
_IN_STATE: dict[SkillState, ColumnElement[bool]] = {
    "retired": Skill.retired_at.is_not(None) & Skill.merged_into_id.is_(None),
    "merged": Skill.merged_into_id.is_not(None),
    "quarantined": Version.status == "quarantined",
    "unserved": Skill.served_version.is_(None),
}


class SkillsQuery(PageRequest):
    namespace: Reference | None = Field(None, description="By default, all that you may read.")
    state: SkillState = Field(
        "served",
        description="`quarantined` gives each skill's newest quarantined version, to reviewers. "
        "The others give the served version, or else the newest that you may know of.",
    )
    name: Annotated[CleanText, Field(max_length=200)] | None = Field(
        None, description="Parts of its name, or of an earlier one, with spaces between them."
    )
    kind: Kind | None = None
    granularity: Granularity | None = None
    min_utility: float | None = Field(
        None, ge=0, le=1, description="Leave out skills that score less. Unscored ones stay."
    )
    utility_verdict: UtilityVerdict | None = None


class ListedSkill(VersionSummary):
    merged_into: str | None = Field(None, description="The skill that its name now leads to.")


def list_skills(registry: Registry, caller: Caller, query: SkillsQuery) -> Page[ListedSkill]:
    kept = select(_Kept.name).where(
        _Kept.namespace_id == Skill.namespace_id, _Kept.id == Skill.merged_into_id
    )
    with registry.db.read() as session:
        skills = (
            select(Namespace.name, Skill, Version, Utility, kept.scalar_subquery())
            .join(Skill, Skill.namespace_id == Namespace.id)
            .join(Version, _stands_for_skill(caller, query.state))
            .outerjoin(Utility, SCORES_OF_VERSION)
            .where(within_reach(session, caller, Skill.namespace_id, query.namespace))
            .where(*_conditions(query))
        )
        return paginate(
            session,
            skills,
            query,
            by=[Skill.namespace_id, Skill.name],
            render=lambda row: ListedSkill(**summary_fields(*row[:4]), merged_into=row[4]),
        )


def _stands_for_skill(caller: Caller, state: SkillState) -> ColumnElement[bool]:
    """The one version that is listed for a skill. With none to see, the skill is left out."""
    if state == "served":
        return IS_SERVED
    newest = select(func.max(Version.number)).where(OF_SKILL, visible_to(caller)).correlate(Skill)
    if state == "quarantined":
        number = newest.where(_IN_STATE[state]).scalar_subquery()
        return and_(OF_SKILL, Version.number == number)
    # Comparing the number with a COALESCE would give the same rows. But Postgres would then expect
    # few, and sort all skills instead of reading one page from the index.
    is_served = Version.number == Skill.served_version
    return and_(OF_SKILL, func.coalesce(is_served, Version.number == newest.scalar_subquery()))


def _conditions(query: SkillsQuery) -> list[ColumnElement[bool]]:
    conditions = [_IN_STATE[query.state]] if query.state in _IN_STATE else []
    if query.name:
        conditions.append(_has_in_name(query.name))
    if query.kind:
        conditions.append(Version.kind == query.kind)
    if query.granularity:
        conditions.append(Version.granularity == query.granularity)
    if query.min_utility is not None:
        conditions.append(func.coalesce(Utility.utility, 1) >= query.min_utility)
    if query.utility_verdict:
        conditions.append(func.coalesce(Utility.verdict, "unknown") == query.utility_verdict)
    return conditions


def _has_in_name(text: str) -> ColumnElement[bool]:
    # A pasted reference, such as `default/hello@2`, is searched for by its name.
    parts = text.rpartition("/")[2].partition("@")[0].lower().replace("_", " ").split() or [text]
    now, earlier = (
        and_(*(column.contains(part, autoescape=True) for part in parts))
        for column in (Skill.name, SkillName.name)
    )
    renamed = select(SkillName.namespace_id, SkillName.skill_id).where(earlier)
    return now | tuple_(Skill.namespace_id, Skill.id).in_(renamed)
