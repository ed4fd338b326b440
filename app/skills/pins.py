"""Rolling back: a pinned version stays served whatever is approved after it.

If the pinned version is withdrawn, the pin stays, and only an older version may be served instead.
"""

from pydantic import Field
from sqlalchemy.orm import Session

from app.access import Caller, write
from app.errors import Conflict
from app.infra.db.tables import Skill
from app.skills.decision_records import record_decision
from app.skills.lookup import SkillPath, find_skill, find_version
from app.skills.serving import refresh_served
from app.skills.views import VersionState, state_of
from app.skills.wording import served_by
from app.wire import Reply, RequestBody, VersionNumber, example


class Pin(RequestBody):
    model_config = example(version=1)

    version: VersionNumber


class Unpinned(Reply):
    namespace: str
    name: str
    served_version: int | None = Field(description="The version that is served now, if any.")
    notice: str = Field("", description="What is served now, in words.")


@write
def pin(
    session: Session, caller: Caller, path: SkillPath, request: Pin, seen: int | None = None
) -> VersionState:
    skill = find_skill(session, caller, path, "reviewer", lock=True)
    _refuse_unseen_pin(skill, seen)
    version = find_version(session, caller, skill, request.version)
    if version.status != "approved":
        raise Conflict(
            "invalid_transition",
            f"Cannot pin {skill.name} version {version.number}: it is {version.status}. "
            "Approve or restore it first.",
            current_status=version.status,
        )
    skill.pinned_version = version.number
    record_decision(session, skill, version, "pin", caller.principal_id, None)
    refresh_served(session, [skill])
    return state_of(path.namespace, skill, version)


@write
def unpin(session: Session, caller: Caller, path: SkillPath, seen: int | None = None) -> Unpinned:
    skill = find_skill(session, caller, path, "reviewer", lock=True)
    _refuse_unseen_pin(skill, seen)
    if skill.pinned_version is not None:
        version = find_version(session, caller, skill, skill.pinned_version)
        skill.pinned_version = None
        record_decision(session, skill, version, "unpin", caller.principal_id, None)
        refresh_served(session, [skill])
    return Unpinned(
        namespace=path.namespace,
        name=skill.name,
        served_version=skill.served_version,
        notice=served_by(skill),
    )


def _refuse_unseen_pin(skill: Skill, seen: int | None) -> None:
    """`seen` is the version that the caller saw pinned, 0 for none, or None if they do not say."""
    if seen is not None and skill.pinned_version not in (None, seen):
        raise Conflict(
            "pin_changed",
            f"Someone else has meanwhile pinned {skill.name} to version {skill.pinned_version}. "
            "Nothing was changed. Try again to replace that.",
        )
