from app.infra.db.paging import Page
from app.skills import maintainers, similar
from app.skills.maintainers import MaintainerView
from app.web.api.paths import SKILL, Paging, SkillInPath
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router

MAINTAINER = SKILL + "/maintainers/{principal:path}"

router = authenticated_router("maintainers")


@router.get(SKILL + "/maintainers")
def list_maintainers(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, page: Paging
) -> Page[MaintainerView]:
    return maintainers.list_maintainers(registry, caller, skill, page)


@router.put(MAINTAINER, status_code=204)
def add_maintainer(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, principal: str
) -> None:
    """For the skill's maintainers and reviewers."""
    maintainers.set_maintainer(registry, caller, skill, principal, maintains=True)


@router.delete(MAINTAINER, status_code=204)
def remove_maintainer(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, principal: str
) -> None:
    """For the skill's maintainers and reviewers."""
    maintainers.set_maintainer(registry, caller, skill, principal, maintains=False)


@router.delete(SKILL + "/similar/{other}", status_code=204)
def dismiss_similar(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, other: str
) -> None:
    """Stop advising that this skill resembles `other`. For its maintainers and reviewers."""
    similar.dismiss_similar(registry, caller, skill, other)
