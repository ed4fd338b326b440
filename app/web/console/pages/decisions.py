"""What a reviewer does to one version."""

from fastapi import Response

from app.errors import Conflict
from app.evidence.trials.alerts import dismiss_alert
from app.evidence.trials.restart import restart_trial
from app.skills.read import get_version
from app.skills.review import Verdict, decide_one
from app.skills.risk import RISKY_HOLDS
from app.skills.test_runs.versions import rerun_tests
from app.skills.trial_candidates import promote
from app.skills.views import VersionDetail
from app.web.console import notices
from app.web.console.confirmation import confirm
from app.web.console.queue_position import next_in_queue
from app.web.console.request import ConsoleRequest
from app.web.console.signed_in_route import (
    VERSION,
    CurrentRequest,
    NumberInPath,
    SkillInPath,
    console_router,
)

router = console_router()


@router.post(VERSION + "/decision")
def decide(console: CurrentRequest, skill: SkillInPath, number: NumberInPath) -> Response:
    about = (console.registry, console.caller, skill, number)
    console.caller.require("reviewer")
    version = get_version(*about)
    # The version may have gained holds while the page was open. The decision overrides only those
    # that the page showed, or else those that the question below names.
    shown = console.form.get("holds", "").split() or [hold.code for hold in version.holds]
    verdict = console.parse(Verdict, overrides=shown)
    _ask_first(console, version, verdict)
    goes_on = verdict.decision in ("approve", "reject")
    # It is looked up first, since a decision can change this version's place in the order.
    following = next_in_queue(console, skill, number) if goes_on else console.came_from
    try:
        state = decide_one(*about, verdict)
    except Conflict as error:
        if error.code != "invalid_transition":
            raise
        version = get_version(*about)
        return console.page("skills/conflict.html", status=409, error=error, version=version)
    return console.redirect(following, notices.decided(verdict.decision, state))


@router.post(VERSION + "/promote")
def promote_version(console: CurrentRequest, skill: SkillInPath, number: NumberInPath) -> Response:
    return console.back(notices.promoted(promote(console.registry, console.caller, skill, number)))


@router.post(VERSION + "/restart-trial")
def restart(console: CurrentRequest, skill: SkillInPath, number: NumberInPath) -> Response:
    state = restart_trial(console.registry, console.caller, skill, number)
    return console.back(f"A new trial of version {number} has begun. {notices.now_served(state)}")


@router.post(VERSION + "/dismiss-alert")
def dismiss(console: CurrentRequest, skill: SkillInPath, number: NumberInPath) -> Response:
    state = dismiss_alert(console.registry, console.caller, skill, number)
    return console.back(f"Dismissed the alert. {notices.now_served(state)}")


@router.post(VERSION + "/tests")
def run_tests_again(console: CurrentRequest, skill: SkillInPath, number: NumberInPath) -> Response:
    rerun_tests(console.registry, console.caller, skill, number)
    return console.back("The tests are queued.")


def _ask_first(console: ConsoleRequest, version: VersionDetail, verdict: Verdict) -> None:
    named = f"{version.name} version {version.version}"
    if verdict.decision == "yank":
        confirm(console, f"Take {named} out of search?", yes="Yank")
    elif verdict.decision == "quarantine":
        copies = "Approved revisions and merges that hold its text are quarantined with it."
        confirm(console, f"Keep {named} from every agent?", copies, yes="Quarantine")
    elif verdict.decision == "restore" and version.status == "quarantined":
        # The page may have been opened before the quarantine, when the version was only yanked.
        reasons = [
            f"{review.reviewer or 'The registry'} quarantined it. {review.comment or ''}"
            for review in version.reviews
            if review.decision == "quarantine"
        ]
        confirm(console, f"Lift the quarantine of {named}?", *reasons[-1:], yes="Restore")
    elif verdict.decision == "approve" and version.awaits_review:
        risks = [hold for hold in version.holds if hold.code in RISKY_HOLDS]
        # With a risk that the page did not show, the approval is refused anyway.
        if risks and all(hold.code in (verdict.overrides or ()) for hold in risks):
            reasons = [*(hold.message for hold in risks), "Your approval goes in the audit log."]
            confirm(console, f"Approve {named} despite this?", *reasons, yes="Approve")
