"""The skills, and one skill: what it says, what it does for agents, and its versions."""

from contextlib import suppress

from fastapi import Response
from pydantic import BaseModel

from app.errors import Gone, NotFound
from app.evidence.experience.erasure import erase_experience
from app.evidence.experience.memory import MemoryQuery, get_memory
from app.evidence.experience.moderation import hide_lesson
from app.evidence.experience.read import LogQuery, list_experiences
from app.evidence.trials.read import get_evidence
from app.evidence.utility.version_scores import get_utility
from app.infra.db.paging import PageRequest
from app.learning.curation.merging import withdraw
from app.learning.curation.refinement.briefs import get_brief
from app.retrieval.pull.call_graph import get_calls
from app.skills import pins, retirement
from app.skills.catalog import SkillsQuery, list_skills
from app.skills.lookup import SkillPath
from app.skills.maintainers import list_maintainers
from app.skills.read import get_version, list_versions
from app.skills.views import VersionDetail, VersionSummary
from app.tasks.links.read import LinksQuery, get_links
from app.web.console.notices import now_served
from app.web.console.request import ConsoleRequest
from app.web.console.signed_in_route import (
    SKILL,
    CurrentRequest,
    IdInPath,
    SkillInPath,
    console_router,
)

_LISTED = 8

router = console_router()


class _ShownPin(BaseModel):
    seen: int | None = None


@router.get("/skills")
def show_skills(console: CurrentRequest) -> Response:
    query = console.paging(SkillsQuery, state=console.query.get("state") or "any")
    page = list_skills(console.registry, console.caller, query)
    return console.page("skills/list.html", page=page, query=query)


@router.get(SKILL)
def show_skill(console: CurrentRequest, skill: SkillInPath) -> Response:
    version = _version_to_show(console, skill)
    if not isinstance(version, VersionDetail):
        return show_versions(console, skill)
    about = (console.registry, console.caller, skill)
    return console.page(
        "skills/overview.html",
        version=version,
        merged_into=_merged_into(console, version),
        graph=get_calls(*about, version.version),
        evidence=get_evidence(*about, version.version),
        utility=get_utility(*about, version.version) if version.utility is not None else None,
        maintainers=list_maintainers(*about, PageRequest(limit=_LISTED)).items,
    )


@router.get(SKILL + "/evidence")
def show_evidence(console: CurrentRequest, skill: SkillInPath) -> Response:
    version = _version_to_show(console, skill)
    # With nothing served, the evidence is by default that of the version served last.
    number = console.parse(LinksQuery).version or (version.version if version.served else None)
    evidence = get_evidence(console.registry, console.caller, skill, number)
    return console.page("skills/evidence.html", version=version, evidence=evidence)


@router.get(SKILL + "/experience")
def show_experience(console: CurrentRequest, skill: SkillInPath) -> Response:
    version = _version_to_show(console, skill)
    about = (console.registry, console.caller, skill)
    problems = []
    if console.caller.has_role("reviewer") and version.served:
        problems = get_brief(*about).problems
    return console.page(
        "skills/experience.html",
        version=version,
        page=list_experiences(*about, console.parse(LogQuery, limit=20)),
        memory=get_memory(*about, MemoryQuery(limit=_LISTED), version.version),
        links=get_links(*about, LinksQuery(version=version.version, limit=_LISTED)),
        problems=problems,
    )


@router.get(SKILL + "/versions")
def show_versions(console: CurrentRequest, skill: SkillInPath) -> Response:
    page = list_versions(console.registry, console.caller, skill, console.paging(PageRequest))
    return console.page("skills/versions.html", version=_version_to_show(console, skill), page=page)


@router.post(SKILL + "/pin")
def pin(console: CurrentRequest, skill: SkillInPath) -> Response:
    state = pins.pin(
        console.registry,
        console.caller,
        skill,
        console.parse(pins.Pin),
        console.parse(_ShownPin).seen,
    )
    return console.back(f"Pinned version {state.version}. {now_served(state)}")


@router.post(SKILL + "/unpin")
def unpin(console: CurrentRequest, skill: SkillInPath) -> Response:
    unpinned = pins.unpin(console.registry, console.caller, skill, console.parse(_ShownPin).seen)
    return console.back(f"Unpinned. {unpinned.notice}")


@router.post(SKILL + "/retire")
def retire(console: CurrentRequest, skill: SkillInPath) -> Response:
    retired = retirement.retire(console.registry, console.caller, skill)
    return console.back(f"Retired {retired.name}. {retired.notice}")


@router.post(SKILL + "/reinstate")
def reinstate(console: CurrentRequest, skill: SkillInPath) -> Response:
    reinstated = withdraw.reinstate(console.registry, console.caller, skill)
    return console.back(f"Reinstated {reinstated.name}. {reinstated.notice}")


@router.post(SKILL + "/lessons/{id}/hide")
def hide(console: CurrentRequest, skill: SkillInPath, id: IdInPath) -> Response:
    hide_lesson(console.registry, console.caller, skill, id)
    return console.back("Hid the lesson, and the reports behind it.")


@router.post(SKILL + "/experience/{id}/erase")
def erase(console: CurrentRequest, skill: SkillInPath, id: IdInPath) -> Response:
    erase_experience(console.registry, console.caller, skill, id)
    return console.back("Erased the report.")


def _merged_into(console: ConsoleRequest, version: VersionSummary) -> SkillPath | None:
    if not version.retired:
        return None
    path = SkillPath(version.namespace, version.name)
    with suppress(NotFound):
        return SkillPath(path.namespace, get_version(console.registry, console.caller, path).name)
    return None


def _version_to_show(console: ConsoleRequest, skill: SkillPath) -> VersionSummary:
    """The served version, or else the newest that the caller may know of, which may be purged."""
    about = (console.registry, console.caller, skill)
    with suppress(NotFound):
        served = get_version(*about)
        # A merged skill's name resolves to the skill that it was merged into, which is not wanted
        # here.
        if served.name == skill.name:
            return served
    newest = list_versions(*about, PageRequest(limit=1)).items[0]
    with suppress(Gone):
        return get_version(*about, newest.version)
    return newest
