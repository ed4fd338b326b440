"""What a version calls, and what calls it."""

from pydantic import Field
from sqlalchemy import and_, select

from app.access import Caller
from app.infra.db.tables import Skill, Status, Version, WorkflowCall
from app.infra.registry import Registry
from app.retrieval.pull.follow_calls import follow_calls
from app.retrieval.pull.get_skill import CallView, call_views
from app.skills.calls import load_workflow
from app.skills.lookup import OF_SKILL, SkillPath, find_skill, find_version, visible_to
from app.skills.views import VersionRef
from app.wire import Reply

MAX_CALLERS = 500

_IS_CALLER = and_(
    Version.namespace_id == WorkflowCall.namespace_id,
    Version.skill_id == WorkflowCall.skill_id,
    Version.number == WorkflowCall.number,
)


class CallerView(VersionRef):
    status: Status
    served: bool
    direct: bool = Field(description="False if it gets here through another call.")


class CallGraph(Reply):
    calls: list[CallView]
    called_by: list[CallerView] = Field(
        description=f"Approved and pending versions, served ones first; at most {MAX_CALLERS}."
    )


def get_calls(
    registry: Registry, caller: Caller, path: SkillPath, number: int | None = None
) -> CallGraph:
    """The calls and the callers of the version with this number, or of the served one."""
    served = Skill.served_version.is_not_distinct_from(Version.number)
    with registry.db.read() as session:
        skill = find_skill(session, caller, path)
        version = find_version(session, caller, skill, number)
        workflow = load_workflow(session, version)
        callers = session.execute(
            select(Skill.name, Version.number.label("version"), Version.status)
            .add_columns(served.label("served"), WorkflowCall.direct)
            .join_from(WorkflowCall, Version, _IS_CALLER)
            .join(Skill, OF_SKILL)
            .where(WorkflowCall.namespace_id == skill.namespace_id)
            .where(WorkflowCall.callee_id == skill.id, WorkflowCall.callee_number == version.number)
            .where(Version.status.in_(["approved", "pending"]), visible_to(caller))
            .order_by(served.desc(), Skill.name, Version.number.desc())
            .limit(MAX_CALLERS)
        ).all()
    calls = []
    if workflow is not None:
        followed = follow_calls(registry, caller, skill.namespace_id, workflow, episode=None)
        calls = call_views(path.namespace, workflow, followed)
    called_by = [CallerView(namespace=path.namespace, **row._asdict()) for row in callers]
    return CallGraph(calls=calls, called_by=called_by)
