"""A version as an agent gets it: with its lessons, and with its calls followed."""

from pydantic import BaseModel, Field

from app.access import Caller, find_namespace
from app.episodes.ownership import EpisodeId
from app.episodes.skills import record_versions
from app.errors import Invalid
from app.evidence.trials.alerts import find_harm
from app.evidence.trials.given_versions import version_for_episode
from app.infra.registry import Registry
from app.retrieval.pull.follow_calls import Followed, follow_calls
from app.retrieval.pull.with_lessons import VersionWithMemory, get_with_memory
from app.skill_format.workflows import Call, Step, Workflow, expand
from app.skills.calls import CallState, Target, call_warning
from app.skills.lookup import SkillPath
from app.wire import Message, Reply


class ReadQuery(BaseModel):
    q: str | None = Field(None, description="The task, to choose lessons for `memory`.")
    expand: bool = Field(False, description="Replace a workflow's calls by their steps.")
    episode: EpisodeId | None = Field(
        None, description="The run that reads it. Its draws hold for the skill and what it calls."
    )
    expects_outcome: bool = Field(True, description="False if nobody will say how `episode` ended.")


class CallView(Reply):
    namespace: str
    name: str
    version: int
    direct: bool = Field(description="False if it is reached through another call.")
    state: CallState
    readable: bool = Field(description="Whether you get it through this call.")


class SkillView(VersionWithMemory):
    calls: list[CallView] = Field(description="Every skill that its calls reach, nearest first.")


def read_skill(
    registry: Registry, caller: Caller, path: SkillPath, number: int | None, query: ReadQuery
) -> SkillView:
    """If an episode reads the skill, records that it used the skill and its readable callees."""
    skill = view_skill(registry, caller, path, number, query)
    if query.episode is not None:
        used = {call.name: call.version for call in skill.calls if call.readable}
        used[skill.name] = skill.version
        record_versions(registry, caller, query.episode, skill.namespace, used, "used")
    return skill


def view_skill(
    registry: Registry, caller: Caller, path: SkillPath, number: int | None, query: ReadQuery
) -> SkillView:
    if query.episode is not None:
        number = version_for_episode(
            registry, caller, path, number, query.episode, expects_outcome=query.expects_outcome
        )
    skill = SkillView(**dict(get_with_memory(registry, caller, path, number, query.q)), calls=[])
    harm = find_harm(registry, caller, [(skill.namespace, skill.name, skill.version)])
    skill.warnings += harm.warnings.values()
    workflow = Workflow.model_construct(variables=skill.variables, steps=skill.steps)
    if not workflow.calls:
        return skill
    with registry.db.read() as session:
        namespace = find_namespace(session, caller, path.namespace)
    followed = follow_calls(registry, caller, namespace.id, workflow, query.episode)
    skill.calls = call_views(path.namespace, workflow, followed)
    # The published calls have their warnings already, but a version drawn in a trial may add calls.
    flags = [
        call_warning(c.name, c.version, c.state) for c in skill.calls if c.state != "available"
    ]
    skill.warnings += [flag for flag in flags if flag not in skill.warnings]
    if query.expand:
        bodies = {target: found.workflow for target, found in followed.items() if found.workflow}
        try:
            workflow = expand(workflow, bodies)
        except Invalid as error:  # Only a trial's stand-in can be larger than what was published.
            skill.warnings.append(Message(code=error.code, message=error.detail))
    skill.variables = workflow.variables
    skill.steps = [_as_drawn(step, followed) for step in workflow.steps]
    return skill


def call_views(
    namespace: str, workflow: Workflow, followed: dict[Target, Followed]
) -> list[CallView]:
    direct = {call.target for call in workflow.calls}
    return [
        CallView(
            namespace=namespace,
            name=target[0],
            version=found.number,
            direct=target in direct,
            state=found.state,
            readable=found.readable,
        )
        for target, found in followed.items()
    ]


def _as_drawn(step: Step, followed: dict[Target, Followed]) -> Step:
    if isinstance(step, Call) and step.target in followed:
        return step.model_copy(update={"version": followed[step.target].number})
    return step
