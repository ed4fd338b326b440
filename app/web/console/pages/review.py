"""All that waits for a reviewer: versions, proposals, notes and trials' alerts."""

from typing import Any

from fastapi import Response

from app.access.audit_log import AuditQuery, list_events
from app.errors import Conflict, Invalid
from app.evidence.experience.moderation import (
    NotesQuery,
    NoteVerdict,
    list_pending_notes,
    review_experience,
)
from app.evidence.trials.alerts import AlertsQuery, list_alerts
from app.infra.db.paging import MAX_PAGE_SIZE, Page
from app.learning.curation.proposals import (
    ProposalsQuery,
    ProposalVerdict,
    decide_proposal,
    list_proposals,
)
from app.skills.lookup import SkillPath
from app.skills.read import get_version
from app.skills.rejections import RejectedQuery, list_rejected
from app.skills.review import Verdicts, VersionVerdict, decide
from app.skills.review_queue import count_pending, list_pending
from app.skills.views import VersionDetail
from app.web.console import notices
from app.web.console.queue_position import chosen_queue, next_in_queue
from app.web.console.request import ConsoleRequest
from app.web.console.signed_in_route import (
    SKILL,
    VERSION,
    CurrentRequest,
    IdInPath,
    NumberInPath,
    SkillInPath,
    console_router,
)

_DECIDED = {"accepted": "accept", "dismissed": "dismiss"}
# A tab's label counts up to this many items, and then adds "+".
_MAX_TAB_COUNT = 9

router = console_router()


@router.get("/review")
def show_queue(console: CurrentRequest) -> Response:
    query = chosen_queue(console)
    page = list_pending(console.registry, console.caller, query)
    return _tab(console, "versions", page, order=query.order)


@router.post("/review")
def decide_many(console: CurrentRequest) -> Response:
    chosen = console.form.getlist("selected")
    if not chosen:
        raise Invalid("nothing_selected", "Select at least one version first.")
    batch = console.parse(Verdicts, decisions=[_verdict(console, key) for key in chosen])
    verdicts, decision = batch.decisions, batch.decisions[0].decision
    try:
        states = decide(console.registry, console.caller, verdicts, skip_risky=True)
    except Conflict as error:
        return _conflict(console, verdicts, error)
    return console.back(notices.decided_many(decision, states))


@router.get(VERSION + "/next")
def skip_to_next(console: CurrentRequest, skill: SkillInPath, number: NumberInPath) -> Response:
    return console.redirect(next_in_queue(console, skill, number))


@router.get("/review/rejected")
def show_rejected(console: CurrentRequest) -> Response:
    page = list_rejected(console.registry, console.caller, console.paging(RejectedQuery))
    return _tab(console, "rejected", page)


@router.get("/review/proposals")
def show_proposals(console: CurrentRequest) -> Response:
    query = console.paging(ProposalsQuery, status="open")
    return _tab(console, "proposals", list_proposals(console.registry, console.caller, query))


@router.post("/review/proposals/{id}")
def review_proposal(console: CurrentRequest, id: IdInPath) -> Response:
    try:
        proposal = decide_proposal(
            console.registry, console.caller, id, console.parse(ProposalVerdict)
        )
    except Conflict as error:
        return _proposal_conflict(console, id, error)
    if proposal.status == "dismissed":
        done = "Dismissed the proposal"
    elif proposal.into:
        done = f"Merged {proposal.name} into {proposal.into}"
    else:
        done = f"Retired {proposal.name}"
    return console.back(f"{done}. {proposal.notice}")


@router.get("/review/notes")
def show_notes(console: CurrentRequest) -> Response:
    page = list_pending_notes(console.registry, console.caller, console.paging(NotesQuery))
    return _tab(console, "notes", page)


@router.post(SKILL + "/experience/{id}")
def review_note(console: CurrentRequest, skill: SkillInPath, id: IdInPath) -> Response:
    verdict = console.parse(NoteVerdict)
    review_experience(console.registry, console.caller, skill, id, verdict)
    return console.back("Hid the report." if verdict.decision == "hide" else "Approved the note.")


@router.get("/review/alerts")
def show_alerts(console: CurrentRequest) -> Response:
    query = console.parse(AlertsQuery, limit=_MAX_TAB_COUNT + 1)
    return _tab(console, "alerts", list_alerts(console.registry, console.caller, query))


def _tab(console: ConsoleRequest, tab: str, page: Page[Any], **context: Any) -> Response:
    who = (console.registry, console.caller)
    first: dict[str, Any] = {"namespace": console.namespace, "limit": _MAX_TAB_COUNT}
    others: dict[str, Page[Any]] = {
        "proposals": list_proposals(*who, ProposalsQuery(**first)),
        "notes": list_pending_notes(*who, NotesQuery(**first)),
        "alerts": list_alerts(*who, AlertsQuery(**first)),
    }
    counts = {"versions": f"{count_pending(*who, console.namespace):,}"} | {
        name: f"{len(other.items)}{'+' if other.next_cursor else ''}"
        for name, other in others.items()
    }
    return console.page(f"review/{tab}.html", tab=tab, page=page, counts=counts, **context)


def _conflict(console: ConsoleRequest, verdicts: list[VersionVerdict], error: Conflict) -> Response:
    """Names the first version of a selection on which someone else has decided."""
    for verdict in verdicts:
        version = _version_of(console, verdict)
        is_open = (
            version.status == "rejected" if verdict.decision == "reopen" else version.awaits_review
        )
        if not is_open:
            return console.page("skills/conflict.html", status=409, error=error, version=version)
    raise error


def _proposal_conflict(console: ConsoleRequest, id: int, error: Conflict) -> Response:
    """Names who decided first, which only the audit log records."""
    if decision := _DECIDED.get(error.extra.get("current_status", "")):
        query = AuditQuery(action=f"proposal.{decision}", limit=MAX_PAGE_SIZE)
        for event in list_events(console.registry, console.caller, query).items:
            if event.detail.get("proposal") == id:
                return console.page("review/conflict.html", status=409, error=error, event=event)
    raise error


def _version_of(console: ConsoleRequest, verdict: VersionVerdict) -> VersionDetail:
    skill = SkillPath(verdict.namespace, verdict.name)
    return get_version(console.registry, console.caller, skill, verdict.version)


def _verdict(console: ConsoleRequest, key: str) -> VersionVerdict:
    namespace, _, rest = key.partition("/")
    name, _, version = rest.partition("/")
    return console.parse(VersionVerdict, namespace=namespace, name=name, version=version)
