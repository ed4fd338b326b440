"""Checking a new workflow's calls against what they name, and recording them."""

from dataclasses import dataclass, field, replace

from sqlalchemy import insert
from sqlalchemy.orm import Session

from app.access import Caller
from app.errors import Invalid
from app.infra.db.tables import Namespace, VersionKey, WorkflowCall
from app.infra.registry import Registry
from app.skill_format import Finding, Package, scan_text
from app.skill_format.workflows import WORKFLOW_JSON, Workflow, check_arguments, expand, step_line
from app.skills.calls import Callee, Target, call_state, find_callees, load_workflow

MAX_CALLEES = 100


@dataclass(frozen=True)
class ResolvedCalls:
    # Every version that the workflow reaches, and those among them that it calls directly.
    callees: dict[Target, Callee] = field(default_factory=dict)
    direct: frozenset[Target] = frozenset()
    expanded: Workflow | None = None


def resolve_calls(
    registry: Registry, caller: Caller, namespace: Namespace, package: Package
) -> ResolvedCalls:
    workflow = package.workflow
    if workflow is None or not workflow.calls:
        return ResolvedCalls(expanded=workflow)
    for call in workflow.calls:
        if call.skill.rpartition("/")[0] not in ("", namespace.name):
            raise Invalid(
                "invalid_call",
                f"{call.skill!r} is not in {namespace.name}, and calls stay inside a namespace. "
                "Publish a copy of it there.",
            )
    direct = frozenset(call.target for call in workflow.calls)
    callees: dict[Target, Callee] = {}
    bodies: dict[Target, Workflow] = {}
    wanted = set(direct)
    with registry.db.read() as session:
        while wanted:
            _check_reach(package.name, wanted | callees.keys())
            found = find_callees(session, caller, namespace.id, wanted)
            for target in sorted(wanted):
                if target not in found or (target in direct and not found[target].visible):
                    raise _not_found(namespace, target)
                if body := load_workflow(session, found[target].version):
                    bodies[target] = body
            callees |= found
            wanted = {call.target for body in bodies.values() for call in body.calls}
            wanted -= callees.keys()
    for call in workflow.calls:
        if call.target in bodies:
            check_arguments(call, bodies[call.target])
    return ResolvedCalls(callees, direct, expand(workflow, bodies))


def findings_in_steps(calls: ResolvedCalls, known: list[Finding]) -> list[Finding]:
    """The findings that appear only in the expanded steps, with each call's arguments put in."""
    if calls.expanded is None:
        return []
    text = "\n".join(map(step_line, calls.expanded.steps))
    rules = {(finding.rule, finding.blocking) for finding in known if finding.file == WORKFLOW_JSON}
    fresh = {
        (finding.rule, finding.blocking): finding
        for finding in scan_text(text, file=WORKFLOW_JSON)
        if (finding.rule, finding.blocking) not in rules
    }
    # An excerpt could quote a callee and so outlive that callee's purge. It is left out.
    return [
        replace(finding, line=1, excerpt="", message=f"In its expanded steps: {finding.message}")
        for finding in fresh.values()
    ]


def store_calls(session: Session, key: VersionKey, calls: ResolvedCalls) -> None:
    rows: dict[VersionKey, dict[str, int]] = {}
    for (name, number), callee in calls.callees.items():
        if call_state(callee.skill, callee.version) == "withdrawn":
            raise Invalid(
                "callee_withdrawn",
                f"It would call {name} version {number}, which was withdrawn. Call another "
                "version, or write out the steps.",
            )
        # A renamed skill can be reached by two names.
        was_direct = rows.get(callee.version.key, {}).get("direct", False)
        direct = was_direct or (name, number) in calls.direct
        called = {"callee_id": callee.skill.id, "callee_number": number, "direct": direct}
        rows[callee.version.key] = key._asdict() | called
    if rows:
        session.execute(insert(WorkflowCall), list(rows.values()))


def _check_reach(own_name: str, reached: set[Target]) -> None:
    if any(name == own_name for name, _ in reached):
        raise Invalid(
            "call_cycle",
            f"Its calls lead back to {own_name}, and a skill cannot call any version of itself. "
            "Move the shared steps into a skill of their own.",
        )
    if len(reached) > MAX_CALLEES:
        raise Invalid(
            "workflow_too_large",
            f"Its calls reach more than {MAX_CALLEES} versions. Make it call less.",
        )


def _not_found(namespace: Namespace, target: Target) -> Invalid:
    return Invalid(
        "callee_not_found",
        f"It calls {target[0]!r} version {target[1]}, but {namespace.name} has no such version "
        "that you can read. Publish that skill first, and call the version that it gets.",
    )
