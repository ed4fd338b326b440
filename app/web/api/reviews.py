from typing import Annotated

from fastapi import Query

from app.evidence.experience.erasure import Purge, purge
from app.infra.db.paging import Page
from app.skills import pins, review
from app.skills.pins import Pin, Unpinned
from app.skills.review import Verdict, Verdicts
from app.skills.review_queue import PendingVersion, QueueQuery, list_pending
from app.skills.views import Decided, VersionState
from app.web.api.paths import SKILL, VERSION, NumberInPath, SkillInPath
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router

router = authenticated_router("review")


@router.get("/reviews")
def list_queue(
    registry: CurrentRegistry, caller: CurrentCaller, query: Annotated[QueueQuery, Query()]
) -> Page[PendingVersion]:
    """Pending versions, oldest or riskiest first. For reviewers."""
    return list_pending(registry, caller, query)


@router.post("/reviews", responses={409: {}})
def review_many(registry: CurrentRegistry, caller: CurrentCaller, body: Verdicts) -> Page[Decided]:
    """Many decisions in one transaction: all take effect, or none does."""
    return Page(items=review.decide(registry, caller, body.decisions, skip_risky=body.skip_risky))


@router.post(VERSION + "/reviews", responses={409: {}})
def review_version(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    skill: SkillInPath,
    number: NumberInPath,
    body: Verdict,
) -> Decided:
    """Approving overrides any blocking findings, and the audit log lists them."""
    return review.decide_one(registry, caller, skill, number, body)


@router.put(SKILL + "/pin", responses={409: {}})
def pin_version(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, body: Pin
) -> VersionState:
    """Serve this approved version, and nothing newer, until it is unpinned. For reviewers."""
    return pins.pin(registry, caller, skill, body)


@router.delete(SKILL + "/pin")
def unpin_version(registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath) -> Unpinned:
    """End the pin. The reply says what is served now."""
    return pins.unpin(registry, caller, skill)


@router.post(VERSION + "/purge")
def purge_version(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    skill: SkillInPath,
    number: NumberInPath,
    body: Purge | None = None,
) -> VersionState:
    """Erase the version's content for good, leaving a tombstone. For admins."""
    return purge(registry, caller, skill, number, body or Purge())
