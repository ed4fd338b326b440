"""Rolling back: a pinned version stays served whatever is approved after it.

If it is withdrawn, the pin stays, and only an older version may stand in for it.
"""

from sqlalchemy.orm import Session

from app.access import Caller, write
from app.errors import Conflict
from app.skills.decision_records import record_decision
from app.skills.lookup import SkillPath, find_skill, find_version
from app.skills.serving import refresh_served
from app.skills.views import VersionState, state_of
from app.wire import RequestBody, VersionNumber, example


class Pin(RequestBody):
    model_config = example(version=1)

    version: VersionNumber


@write
def pin(session: Session, caller: Caller, path: SkillPath, request: Pin) -> VersionState:
    skill = find_skill(session, caller, path, "reviewer", lock=True)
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
def unpin(session: Session, caller: Caller, path: SkillPath) -> int | None:
    """Returns the number of the version that is served from now on."""
    skill = find_skill(session, caller, path, "reviewer", lock=True)
    if skill.pinned_version is not None:
        version = find_version(session, caller, skill, skill.pinned_version)
        skill.pinned_version = None
        record_decision(session, skill, version, "unpin", caller.principal_id, None)
        refresh_served(session, [skill])
    return skill.served_version
