"""A draft is a mined skill that nobody has written up yet. Its brief asks an agent to do so."""

from pydantic import Field
from sqlalchemy import ColumnElement, and_, exists, or_, select
from sqlalchemy.orm import Session, aliased

from app.access import Caller, find_namespace
from app.infra.db.tables import InducedSkill, Skill, Version
from app.infra.registry import Registry
from app.learning.curation.refinement.draft_evidence import Excerpt, load_excerpts
from app.skill_format import SKILL_MD, read_body
from app.skills.lookup import OF_SKILL, SkillPath, find_skill, versions_of
from app.skills.storage import load_files
from app.text import clean_text
from app.wire import Reply


class Draft(Reply):
    description: str | None = Field(
        description="It may quote a task, so until it is approved only reviewers see it."
    )
    body: str
    evidence: list[Excerpt] = Field(description="From some of the episodes behind it.")


def is_draft() -> ColumnElement[bool]:
    """A filter on skills joined with their versions. Every agent may read a draft."""
    later = aliased(Version)
    is_replaced = exists().where(
        later.namespace_id == Version.namespace_id,
        later.skill_id == Version.skill_id,
        later.number > Version.number,
        later.status != "rejected",
    )
    is_mined = exists().where(
        InducedSkill.namespace_id == Skill.namespace_id,
        InducedSkill.name == Skill.name,
        InducedSkill.method == "mining",
        InducedSkill.number == Version.number,
        ~InducedSkill.is_outgrown,
    )
    # Every agent may read a draft. A pending version therefore counts only if it has no blocking
    # finding and no text that a model wrote, which could repeat people's words.
    is_harmless = and_(
        Version.status == "pending",
        Version.author_model.is_(None),
        ~Version.findings.contains([{"blocking": True}]),
    )
    return and_(
        is_mined,
        ~is_replaced,
        Skill.retired_at.is_(None),
        or_(is_harmless, and_(Version.status == "approved", Version.rollout.is_(None))),
    )


def find_draft(session: Session, skill: Skill) -> Version | None:
    drafts = select(Version).join(Skill, OF_SKILL).where(versions_of(skill), is_draft())
    return session.scalar(drafts)


def find_briefed_skill(
    session: Session, caller: Caller, path: SkillPath, *, lock: bool = False
) -> Skill:
    """A skill that the caller can see, or else one that has a draft."""
    namespace = find_namespace(session, caller, path.namespace, "agent")
    drafted = select(Skill).where(
        Skill.namespace_id == namespace.id,
        Skill.name == clean_text(path.name),
        select(Version).where(OF_SKILL, is_draft()).exists(),
    )
    skill = session.scalar(drafted.with_for_update(key_share=True) if lock else drafted)
    return skill or find_skill(session, caller, path, "agent", lock=lock)


def read_draft(registry: Registry, session: Session, caller: Caller, version: Version) -> Draft:
    body = "".join(read_body(f.content) for f in load_files(session, version.key, only=SKILL_MD))
    is_readable = version.status == "approved" or caller.has_role("reviewer")
    return Draft(
        description=version.description if is_readable else None,
        body=body,
        evidence=load_excerpts(registry, session, caller, version.key, body),
    )


def draft_as_text(draft: Draft) -> str:
    """The draft and its evidence, as text for a model's prompt."""
    parts = [f"Description: {draft.description}"] if draft.description else []
    parts.append(draft.body.strip())
    for number, excerpt in enumerate(draft.evidence, 1):
        task = f", for the task: {excerpt.task}" if excerpt.task else ""
        parts.append("\n".join([f"Evidence {number}{task}", *(f"- {s}" for s in excerpt.steps)]))
    return "\n\n".join(parts)
