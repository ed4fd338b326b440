"""The served skills, and one skill: what it says, what it does for agents, and its versions."""

from contextlib import suppress

from fastapi import Response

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
from app.skills.lookup import SkillPath
from app.skills.maintainers import list_maintainers
from app.skills.read import SkillsQuery, get_version, list_served, list_versions
from app.skills.views import VersionDetail, VersionSummary
from app.tasks.links.read import LinksQuery, get_links
from app.web.console.request import Visit
from app.web.console.routing import SKILL, CurrentVisit, IdInPath, SkillInPath, console_router

_LISTED = 8

router = console_router()


@router.get("/skills")
def show_skills(visit: CurrentVisit) -> Response:
    page = list_served(visit.registry, visit.caller, visit.paging(SkillsQuery))
    return visit.page("skills/list.html", page=page)


@router.get(SKILL)
def show_skill(visit: CurrentVisit, skill: SkillInPath) -> Response:
    version = _version_to_show(visit, skill)
    if not isinstance(version, VersionDetail):
        return show_versions(visit, skill)
    about = (visit.registry, visit.caller, skill)
    return visit.page(
        "skills/overview.html",
        version=version,
        graph=get_calls(*about, version.version),
        evidence=get_evidence(*about, version.version),
        utility=get_utility(*about, version.version) if version.utility is not None else None,
        maintainers=list_maintainers(*about, PageRequest(limit=_LISTED)).items,
    )


@router.get(SKILL + "/evidence")
def show_evidence(visit: CurrentVisit, skill: SkillInPath) -> Response:
    version = _version_to_show(visit, skill)
    number = visit.parse(LinksQuery).version or version.version
    evidence = get_evidence(visit.registry, visit.caller, skill, number)
    return visit.page("skills/evidence.html", version=version, evidence=evidence)


@router.get(SKILL + "/experience")
def show_experience(visit: CurrentVisit, skill: SkillInPath) -> Response:
    version = _version_to_show(visit, skill)
    about = (visit.registry, visit.caller, skill)
    problems = []
    if visit.caller.has_role("reviewer") and version.served:
        problems = get_brief(*about).problems
    return visit.page(
        "skills/experience.html",
        version=version,
        page=list_experiences(*about, visit.parse(LogQuery, limit=20)),
        memory=get_memory(*about, MemoryQuery(limit=_LISTED), version.version),
        links=get_links(*about, LinksQuery(version=version.version, limit=_LISTED)),
        problems=problems,
    )


@router.get(SKILL + "/versions")
def show_versions(visit: CurrentVisit, skill: SkillInPath) -> Response:
    page = list_versions(visit.registry, visit.caller, skill, visit.paging(PageRequest))
    return visit.page("skills/versions.html", version=_version_to_show(visit, skill), page=page)


@router.post(SKILL + "/pin")
def pin(visit: CurrentVisit, skill: SkillInPath) -> Response:
    state = pins.pin(visit.registry, visit.caller, skill, visit.parse(pins.Pin))
    return visit.back(f"Pinned version {state.version}. Later approvals will not replace it.")


@router.post(SKILL + "/unpin")
def unpin(visit: CurrentVisit, skill: SkillInPath) -> Response:
    served = pins.unpin(visit.registry, visit.caller, skill).served_version
    return visit.back(f"Unpinned. {f'Version {served}' if served else 'No version'} is served now.")


@router.post(SKILL + "/retire")
def retire(visit: CurrentVisit, skill: SkillInPath) -> Response:
    return visit.back(f"Retired {retirement.retire(visit.registry, visit.caller, skill).name}.")


@router.post(SKILL + "/reinstate")
def reinstate(visit: CurrentVisit, skill: SkillInPath) -> Response:
    reinstated = withdraw.reinstate(visit.registry, visit.caller, skill)
    return visit.back(f"Reinstated {reinstated.name}.")


@router.post(SKILL + "/lessons/{id}/hide")
def hide(visit: CurrentVisit, skill: SkillInPath, id: IdInPath) -> Response:
    hide_lesson(visit.registry, visit.caller, skill, id)
    return visit.back("Hid the lesson, and the reports behind it.")


@router.post(SKILL + "/experience/{id}/erase")
def erase(visit: CurrentVisit, skill: SkillInPath, id: IdInPath) -> Response:
    erase_experience(visit.registry, visit.caller, skill, id)
    return visit.back("Erased the report.")


def _version_to_show(visit: Visit, skill: SkillPath) -> VersionSummary:
    """The served version, or else the newest that the caller may know of, which may be purged."""
    about = (visit.registry, visit.caller, skill)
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
