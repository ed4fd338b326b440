from typing import Annotated

from fastapi import Query

from app.infra.db.paging import Page
from app.retrieval.pull.call_graph import CallGraph, get_calls
from app.retrieval.pull.get_skill import ReadQuery, SkillView, read_skill
from app.retrieval.pull.listing import ServedSkill, list_with_warnings
from app.skills import read
from app.skills.catalog import SkillsQuery
from app.skills.diff import Diff, DiffQuery, diff_versions
from app.skills.views import VersionSummary
from app.web.api.paths import SKILL, VERSION, NumberInPath, Paging, SkillInPath
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router

Reading = Annotated[ReadQuery, Query()]

router = authenticated_router("skills")


@router.get("/skills")
def list_skills(
    registry: CurrentRegistry, caller: CurrentCaller, query: Annotated[SkillsQuery, Query()]
) -> Page[ServedSkill]:
    """The served version of each skill, by namespace and name. `state` lists other skills."""
    return list_with_warnings(registry, caller, query)


@router.get(SKILL, responses={409: {}})
def get_skill(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, query: Reading
) -> SkillView:
    """The served version."""
    return read_skill(registry, caller, skill, None, query)


@router.get(SKILL + "/versions")
def list_versions(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, page: Paging
) -> Page[VersionSummary]:
    """The versions that you may read, newest first."""
    return read.list_versions(registry, caller, skill, page)


@router.get(VERSION, responses={409: {}, 410: {}})
def get_version(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    skill: SkillInPath,
    number: NumberInPath,
    query: Reading,
) -> SkillView:
    """Pending and rejected versions are for their author and reviewers, quarantined ones for
    reviewers."""
    return read_skill(registry, caller, skill, number, query)


@router.get(VERSION + "/calls")
def get_call_graph(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, number: NumberInPath
) -> CallGraph:
    """What this version calls, and the versions that withdrawing it would flag."""
    return get_calls(registry, caller, skill, number)


@router.get(SKILL + "/diff", responses={410: {}})
def get_diff(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    skill: SkillInPath,
    query: Annotated[DiffQuery, Query()],
) -> Diff:
    """What changed between two versions, across all files."""
    return diff_versions(registry, caller, skill, query)
