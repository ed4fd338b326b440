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
from app.skills.review import Verdicts, VersionVerdict, decide
from app.skills.review_queue import QueueQuery, count_pending, list_pending
from app.skills.views import VersionDetail, VersionState
from app.web.console.request import PAGE_SIZE, ConsoleRequest, version_path
from app.web.console.signed_in_route import (
    SKILL,
    CurrentRequest,
    IdInPath,
    SkillInPath,
    console_router,
)
from app.web.console.wording import count

DONE = {
    "approve": "Approved",
    "reject": "Rejected",
    "yank": "Yanked",
    "quarantine": "Quarantined",
    "restore": "Restored",
}
_DECIDED = {"accepted": "accept", "dismissed": "dismiss"}
# "Next" looks for the current version among this many. If it is further down, "next" goes to the
# top of the queue.
_NEXT_LOOKS_AT = 3 * PAGE_SIZE
# A tab's label counts up to this many items, and then adds "+".
_MAX_TAB_COUNT = 9
# After a decision on at most this many skills, the notice names the served version of each.
_SKILLS_NAMED = 5

router = console_router()


@router.get("/review")
def show_queue(console: CurrentRequest) -> Response:
    query = console.paging(QueueQuery, order=console.query.get("order") or "riskiest")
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
    left = sum(decision == "approve" and state.awaits_review for state in states)
    notices = []
    if left < len(states):
        notices.append(f"{DONE[decision]} {count(len(states) - left, 'version')}.")
    if left:
        notices.append(
            f"{count(left, 'version')} with a high risk, an earlier refusal, an outdated base or "
            "unpassed tests stayed in the queue. Open each one to approve it."
        )
    skills = {(state.namespace, state.name): state for state in states}
    if len(skills) <= _SKILLS_NAMED:
        notices += map(now_served, skills.values())
    return console.back(" ".join(notices))


def now_served(state: VersionState) -> str:
    served = f"Version {state.served_version}" if state.served_version else "No version"
    pin = f" Version {state.pinned_version} is pinned." if state.pinned_version else ""
    return f"{served} of {state.name} is served now.{pin}"


@router.get("/review/next")
def skip_to_next(console: CurrentRequest) -> Response:
    return console.redirect(next_in_queue(console, console.query.get("after", "")))


def next_in_queue(console: ConsoleRequest, after: str) -> str:
    """The next version's page in the review queue, or the queue's own page if none is left.

    `after` is the path of the current version's page.
    """
    query = console.parse(
        QueueQuery, namespace=console.namespace, order="riskiest", limit=_NEXT_LOOKS_AT
    )
    paths = [
        version_path(item) for item in list_pending(console.registry, console.caller, query).items
    ]
    rest = paths[paths.index(after) + 1 :] if after in paths else paths
    path = rest[0] if rest else "/review"
    return console.url(path, namespace=console.namespace).removeprefix(console.base)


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
        return console.back(f"Dismissed. {proposal.name} stays in service.")
    if proposal.into:
        return console.back(f"Merged {proposal.name} into {proposal.into}.")
    return console.back(f"Retired {proposal.name}.")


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
        if not version.awaits_review:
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
