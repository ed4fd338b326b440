"""What a mirror needs to know of a namespace to work out its changes."""

from collections import defaultdict

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from app.access import Caller, find_namespace
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import Namespace, Skill, SkillName, SkillSource, Version
from app.infra.registry import Registry
from app.skills.lookup import OF_SKILL, visible_to
from app.skills.mirroring.lookup import sources_of
from app.skills.mirroring.revisions import History, histories, newer_revision
from app.skills.mirroring.views import Following, SourcedSkill
from app.wire import Reference


class MirroredQuery(PageRequest):
    namespace: Reference | None = None


def list_mirrored(registry: Registry, caller: Caller, query: MirroredQuery) -> Page[SourcedSkill]:
    with registry.db.read() as session:
        namespace = find_namespace(session, caller, query.namespace)
        skills = select(Skill).where(
            Skill.namespace_id == namespace.id, exists().where(OF_SKILL, visible_to(caller))
        )
        page = paginate(session, skills, query, by=[Skill.id], render=lambda row: row.Skill)
        items = _views(session, caller, namespace, page.items)
    return Page(items=items, next_cursor=page.next_cursor)


def _views(
    session: Session, caller: Caller, namespace: Namespace, skills: list[Skill]
) -> list[SourcedSkill]:
    ids = [skill.id for skill in skills]
    sources = sources_of(session, namespace.id, ids)
    history = histories(session, namespace.id, sources.keys(), visible_to(caller))
    names = defaultdict(set)
    given = select(SkillName).filter_by(namespace_id=namespace.id)
    for row in session.scalars(given.where(SkillName.skill_id.in_(ids))):
        names[row.skill_id].add(row.name)
    firsts = select(Version.skill_id).filter_by(namespace_id=namespace.id, number=1)
    made = set(
        session.scalars(firsts.where(Version.skill_id.in_(ids), Version.origin.is_not(None)))
    )
    return [
        SourcedSkill(
            namespace=namespace.name,
            name=skill.name,
            other_names=sorted(names[skill.id] - {skill.name}),
            served_version=skill.served_version,
            pinned_version=skill.pinned_version,
            retired=skill.retired_at is not None,
            made_in_registry=skill.id in made,
            follows=_following(skill, sources.get(skill.id), history[skill.id]),
        )
        for skill in skills
    ]


def _following(skill: Skill, source: SkillSource | None, history: History) -> Following | None:
    if source is None:
        return None
    sent = next((version for version in history if version.number == source.number), None)
    return Following(
        repository=source.repository,
        path=source.path,
        fingerprint=source.fingerprint,
        state=source.state,
        version=source.number,
        name=(sent and sent.name) or skill.name,
        status=sent and sent.status,
        revision=newer_revision(history),
    )
