"""Resolving a workflow's calls. A call reveals no more than fetching the callee directly would."""

from dataclasses import dataclass

from app.access import Caller
from app.errors import Invalid
from app.evidence.trials.given_versions import assign
from app.infra.db.tables import Version, VersionKey
from app.infra.registry import Registry
from app.skill_format.workflows import Call, Workflow, check_arguments
from app.skills.call_checks import MAX_CALLEES
from app.skills.calls import Callee, CallState, Target, call_state, find_callees, load_workflow


@dataclass(frozen=True)
class Followed:
    # The version that the call names, unless the episode drew the other arm of a trial.
    number: int
    state: CallState
    readable: bool = False
    workflow: Workflow | None = None


def follow_calls(
    registry: Registry, caller: Caller, namespace_id: int, workflow: Workflow, episode: str | None
) -> dict[Target, Followed]:
    """Every call that the workflow reaches, nearest first. An unreadable callee is not entered."""
    followed: dict[Target, Followed] = {}
    calls = {call.target: call for call in workflow.calls}
    while calls and len(followed) < MAX_CALLEES:
        with registry.db.read() as session:
            callees = find_callees(session, caller, namespace_id, calls)
        drawn = _draw(registry, caller, episode, callees) if episode else {}
        for target, call in calls.items():
            callee = callees[target]
            followed[target] = _follow(registry, call, callee, drawn.get(target, callee.version))
        calls = {
            call.target: call
            for target in calls
            if (body := followed[target].workflow)
            for call in body.calls
            if call.target not in followed
        }
    return followed


def _follow(registry: Registry, call: Call, callee: Callee, version: Version | None) -> Followed:
    state = call_state(callee.skill, callee.version)
    # A pending callee is still followed for a caller who may read it, so that a reviewer can see
    # the whole workflow.
    if state == "withdrawn" or not callee.visible:
        return Followed(call.version, state)
    if version is None:
        return Followed(call.version, "withheld")
    with registry.db.read() as session:
        workflow = load_workflow(session, version)
    if workflow and version.number != call.version:
        try:
            check_arguments(call, workflow)
        except Invalid:
            return Followed(version.number, state, readable=True)
    return Followed(version.number, state, readable=True, workflow=workflow)


def _draw(
    registry: Registry, caller: Caller, episode: str, callees: dict[Target, Callee]
) -> dict[Target, Version | None]:
    """The version that this episode's draws put in each changed call, or None if withheld."""
    served = {
        target: VersionKey(callee.skill.namespace_id, callee.skill.id, callee.skill.served_version)
        for target, callee in callees.items()
        if callee.skill.served_version and call_state(callee.skill, callee.version) == "available"
    }
    changes = assign(registry, caller, episode, set(served.values()))
    drawn: dict[Target, Version | None] = {}
    for target, key in served.items():
        if key in changes and (changes[key] is None or target[1] == key.number):
            drawn[target] = changes[key]
        elif key not in changes and target[1] == callees[target].skill.candidate_version:
            with registry.db.read() as session:
                drawn[target] = session.get_one(Version, key)
    return drawn
