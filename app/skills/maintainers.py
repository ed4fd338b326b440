"""Maintainers: the principals whose revisions of a skill need no reviewer under `auto`."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access import Caller, audit, write
from app.access.credentials import find_principal
from app.errors import Forbidden
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import Maintainer, Principal, Skill
from app.infra.registry import Registry
from app.skills.lookup import SkillPath, find_skill
from app.wire import Reply


class MaintainerView(Reply):
    name: str


def is_trusted(session: Session, caller: Caller, skill: Skill) -> bool:
    return caller.has_role("reviewer") or _find(session, skill, caller.principal_id) is not None


def require_maintainer(session: Session, caller: Caller, skill: Skill) -> None:
    if not is_trusted(session, caller, skill):
        raise Forbidden(
            "maintainer_required", f"Only a maintainer of {skill.name} or a reviewer can do this."
        )


def list_maintainers(
    registry: Registry, caller: Caller, path: SkillPath, page: PageRequest
) -> Page[MaintainerView]:
    with registry.db.read() as session:
        skill = find_skill(session, caller, path)
        names = (
            select(Principal.name)
            .join(Maintainer)
            .filter_by(namespace_id=skill.namespace_id, skill_id=skill.id)
        )
        return paginate(
            session, names, page, by=[Principal.name], render=MaintainerView.model_validate
        )


@write
def set_maintainer(
    session: Session, caller: Caller, path: SkillPath, name: str, *, maintains: bool
) -> None:
    skill = find_skill(session, caller, path, "agent", lock=True)
    require_maintainer(session, caller, skill)
    principal = find_principal(session, name)
    current = _find(session, skill, principal.id)
    if maintains == (current is not None):
        return
    if current is None:
        session.add(
            Maintainer(
                namespace_id=skill.namespace_id, skill_id=skill.id, principal_id=principal.id
            )
        )
    else:
        session.delete(current)
    audit.record(
        session,
        caller.principal_id,
        "maintainer.add" if maintains else "maintainer.remove",
        namespace_id=skill.namespace_id,
        skill=skill.name,
        maintainer=principal.name,
    )


def _find(session: Session, skill: Skill, principal_id: int) -> Maintainer | None:
    return session.get(Maintainer, (skill.namespace_id, skill.id, principal_id))
