from typing import Annotated

from fastapi import Query

from app.tasks.links import read
from app.tasks.links.read import LinksQuery, SkillLinks
from app.web.api.paths import SKILL, SkillInPath
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router

router = authenticated_router("experience")


@router.get(SKILL + "/links")
def get_links(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    skill: SkillInPath,
    query: Annotated[LinksQuery, Query()],
) -> SkillLinks:
    """The tasks that lead to a skill, with their episodes and lessons, and its maturity."""
    return read.get_links(registry, caller, skill, query)
