"""Filling in a mirror's report from its plan, and from what the registry answered."""

from dataclasses import replace

from skillyard._importing.journal import Outcome
from skillyard._mirroring.checkout import Checkout
from skillyard._mirroring.plan import Followed, Plan
from skillyard._mirroring.reading import Local
from skillyard._mirroring.report import Change, MirrorReport


def describe(report: MirrorReport, plan: Plan, checkout: Checkout) -> None:
    outcomes = {outcome.source: outcome for outcome in report.sent.outcomes}
    report.total = len(plan.skills)
    for local in plan.skills:
        if local.refusal:
            report.refusals.append(local.refusal)
        else:
            _describe_skill(report, plan, local, outcomes.get(local.item.source))
    report.changes.sort(key=lambda change: (change.action == "add", change.action, change.name))
    report.left_alone = {
        skill.name: skill.follows.repository if skill.follows else None
        for skill in sorted(plan.left_alone(), key=lambda skill: skill.name)
    }
    report.warnings += (
        f"The submodule {path} is not checked out, so its skills were left as they are. To "
        "include them, mirror a clone made with --recurse-submodules."
        for path in checkout.absent_submodules
    )
    report.warnings = list(map(checkout.shortened, report.warnings))
    report.refusals = [
        replace(one, source=checkout.path_of(one.source), detail=checkout.shortened(one.detail))
        for one in report.refusals
    ]
    for outcome in report.sent.outcomes:
        outcome.source = checkout.path_of(outcome.source)


def _describe_skill(
    report: MirrorReport, plan: Plan, local: Local, outcome: Outcome | None
) -> None:
    action, one = plan.action_for(local), plan.pairs.get(local)
    if one and not (outcome and outcome.unserved) and (reason := _why_not_served(one, action)):
        report.not_served.append({"skill": f"{one.skill.namespace}/{local.name}", "reason": reason})
    if action == "keep":
        report.unchanged += 1
        report.pending += bool(one and one.follows.status == "pending" and not outcome)
        return
    report.warnings += (f"{local.path}: {warning.message}" for warning in local.warnings)
    was = one.follows.name if one and action == "rename" else None
    version, status = (outcome.version, outcome.status) if outcome else (None, None)
    if outcome and outcome.unserved:
        status = f"{status}, not served"
    report.changes.append(Change(action, local.name, local.path, was, version, status))


def _why_not_served(one: Followed, action: str) -> str | None:
    skill, follows = one.skill, one.follows
    is_sent_already = action in ("keep", "move")
    if skill.retired and follows.state != "retired":
        return "A reviewer has retired or merged it, and only a reviewer can reinstate it."
    if skill.pinned_version and not (is_sent_already and skill.pinned_version == follows.version):
        return f"It is pinned to version {skill.pinned_version}, until a reviewer unpins it."
    if is_sent_already and follows.status not in (None, "approved", "pending"):
        return f"Version {follows.version} is {follows.status}. Change it in the source."
    return None
