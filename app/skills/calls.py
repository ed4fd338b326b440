"""Calls between skills. Their state is read from the callee each time, so it is never stale."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import and_, select, tuple_
from sqlalchemy.orm import Session

from app.access import Caller
from app.infra.db.tables import Skill, Version, VersionKey, WorkflowCall
from app.skill_format.workflows import WORKFLOW_JSON, Workflow, read_workflow
from app.skills.key_list import KEY
from app.skills.lookup import OF_SKILL, find_ids, visible_to
from app.skills.storage import load_files
from app.wire import Message

Target = tuple[str, int]
CallState = Literal["available", "pending", "withdrawn", "withheld"]

_IS_CALLEE = and_(
    Version.namespace_id == WorkflowCall.namespace_id,
    Version.skill_id == WorkflowCall.callee_id,
    Version.number == WorkflowCall.callee_number,
)
_CALLER_KEY = (WorkflowCall.namespace_id, WorkflowCall.skill_id, WorkflowCall.number)
_IS_RETIRED = Skill.retired_at.is_not(None) & Skill.merged_into_id.is_(None)
_UNAVAILABLE = (
    select(*_CALLER_KEY, Skill, Version)
    .join_from(WorkflowCall, Version, _IS_CALLEE)
    .join(Skill, OF_SKILL)
    .where((Version.status != "approved") | _IS_RETIRED)
)
# Whether the enclosing query's version calls a version that is not available.
CALLS_UNAVAILABLE = tuple_(*KEY).in_(_UNAVAILABLE.with_only_columns(*_CALLER_KEY).correlate(None))


@dataclass(frozen=True)
class Callee:
    skill: Skill
    version: Version
    visible: bool


def find_callees(
    session: Session, caller: Caller, namespace_id: int, targets: Collection[Target]
) -> dict[Target, Callee]:
    ids = find_ids(session, namespace_id, {name for name, _ in targets})
    keys = {(name, number): (ids.get(name, 0), number) for name, number in targets}
    rows = session.execute(
        select(Skill, Version, visible_to(caller))
        .join(Version, OF_SKILL)
        .where(Skill.namespace_id == namespace_id, Skill.id.in_(ids.values()))
        .where(tuple_(Skill.id, Version.number).in_(keys.values()))
    )
    found = {(skill.id, v.number): Callee(skill, v, visible) for skill, v, visible in rows}
    return {target: found[key] for target, key in keys.items() if key in found}


def load_workflow(session: Session, version: Version) -> Workflow | None:
    if version.kind != "workflow":
        return None
    files = load_files(session, version.key, only=WORKFLOW_JSON)
    return read_workflow(files[0].content) if files else None


def call_state(skill: Skill, version: Version) -> CallState:
    """A merged skill is redundant but not harmful, so calls to it stay available."""
    if skill.retired_at is not None and skill.merged_into_id is None:
        return "withdrawn"
    if version.status == "approved":
        return "available"
    return "pending" if version.status == "pending" else "withdrawn"


def broken_workflows(session: Session, namespace_id: int) -> set[VersionKey]:
    flagged = _UNAVAILABLE.with_only_columns(*_CALLER_KEY)
    rows = session.execute(flagged.where(WorkflowCall.namespace_id == namespace_id))
    return {VersionKey(*row) for row in rows}


def call_warnings(
    session: Session, keys: Collection[VersionKey]
) -> dict[VersionKey, list[Message]]:
    """The warnings of those workflows that call, directly or not, an unavailable version."""
    if not keys:
        return {}
    rows = session.execute(
        _UNAVAILABLE.where(tuple_(*_CALLER_KEY).in_(keys)).order_by(Skill.name, Version.number)
    )
    warnings = defaultdict(list)
    for *owner, skill, version in rows:
        warning = call_warning(skill.name, version.number, call_state(skill, version))
        warnings[VersionKey(*owner)].append(warning)
    return dict(warnings)


def call_warning(name: str, number: int, state: CallState) -> Message:
    cause = {
        "pending": "still waits for a reviewer",
        "withdrawn": "was withdrawn",
        "withheld": "is withheld from this episode, to measure what it adds",
    }[state]
    return Message(
        code=f"callee_{state}",
        message=f"It calls {name} version {number}, which {cause}. Do that part without it.",
    )
