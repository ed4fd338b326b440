"""The steps that publishing takes for versions that a mirror sends."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.access import Caller, audit
from app.errors import Conflict
from app.infra.db.tables import Proposal, Skill, SkillName, SkillSource, Version
from app.skill_format import Package
from app.skills.lookup import find_ids, lock_skills
from app.skills.maintainers import is_trusted
from app.skills.mirroring.lookup import DELETED, source_of, sources_of
from app.skills.mirroring.revisions import History, histories, would_bury
from app.skills.mirroring.views import SentSource, Source
from app.skills.renames import add_name, lock_names, release_name
from app.skills.retirement import reinstate_skill


@dataclass(frozen=True)
class Arrival:
    """How a package from a source relates to its skill's existing versions."""

    # An existing version with the same content. If there is one, no version is created, and any
    # decision on that version stands.
    known_version: int | None = None
    buries_revision: bool = False


def settle_names(
    session: Session, caller: Caller, namespace_id: int, sent: dict[str, SentSource]
) -> None:
    """Makes each package's name resolve to the skill that it continues, or to no skill if new."""
    renamed = select(SkillName.name).filter_by(namespace_id=namespace_id)
    in_use = set(session.scalars(renamed.where(SkillName.name.in_(sent))))
    changes = {
        name: source
        for name, source in sent.items()
        if source.continues != name and (source.continues or name in in_use)
    }
    if not changes:
        return
    lock_names(session, namespace_id, exclusive=True)
    involved = [*changes, *(source.continues for source in changes.values() if source.continues)]
    ids = find_ids(session, namespace_id, involved)
    skills = lock_skills(session, namespace_id, list(ids.values()))
    by_name = {name: skills[skill_id] for name, skill_id in ids.items()}
    for name, source in changes.items():
        _settle_name(session, caller, name, source, by_name)


def _settle_name(
    session: Session, caller: Caller, name: str, sent: SentSource, skills: dict[str, Skill]
) -> None:
    holder, continued = skills.get(name), skills.get(sent.continues or "")
    if holder is not None and holder is continued:
        return
    if holder is not None and _is_former_name(session, caller, holder, name, sent):
        release_name(session, holder, name)
        holder = None
    if sent.continues is None:
        return
    if continued is None or not _follows(source_of(session, continued), sent):
        raise Conflict(
            "other_source",
            f"{sent.continues} does not follow {sent.repository}, so it cannot be renamed.",
        )
    if holder is not None:
        raise Conflict(
            "name_taken", f"{sent.continues} cannot become {name}, which is another skill's name."
        )
    add_name(session, continued, name)


def _is_former_name(
    session: Session, caller: Caller, skill: Skill, name: str, sent: SentSource
) -> bool:
    """Whether the same source has renamed this skill, and so may use its old name for another."""
    source = source_of(session, skill)
    if source is None or not _follows(source, sent) or not is_trusted(session, caller, skill):
        return False
    last_sent = session.get_one(Version, (skill.namespace_id, skill.id, source.number))
    return name not in (skill.name, last_sent.name)


def admit(
    session: Session, caller: Caller, sent: Sequence[tuple[Skill, Package, SentSource]]
) -> dict[int, Arrival]:
    """Returns an `Arrival` for each existing skill, by its id.

    A skill that does not follow this source is refused, unless the source may take it over. If the
    source had deleted a skill and now has it again, its retirement is undone where that is allowed.
    """
    existing = [each for each in sent if each[0].newest_version]
    if not existing:
        return {}
    namespace_id, ids = existing[0][0].namespace_id, [skill.id for skill, *_ in existing]
    sources, history = sources_of(session, namespace_id, ids), histories(session, namespace_id, ids)
    arrivals = {}
    for skill, package, source in existing:
        current = sources.get(skill.id)
        known = _known_version(skill, package, source, current, history[skill.id])
        buries = not known and would_bury(session, skill, history[skill.id], package.files)
        arrivals[skill.id] = Arrival(known, buries)
        if current and current.state != "present":
            _welcome_back(session, caller, skill, current)
    return arrivals


def _known_version(
    skill: Skill, package: Package, sent: SentSource, current: SkillSource | None, history: History
) -> int | None:
    equal = [version.number for version in history if version.digest == package.digest]
    if current and _follows(current, sent):
        return next((n for n in equal if n in (skill.newest_version, current.number)), None)
    if sent.take_over or (current and current.state in ("retired", "decided")):
        return None
    # A skill that was imported before it was mirrored is recognised by its content.
    if equal and current is None:
        return int(equal[0])
    origin = f"follows {current.repository}" if current else "was not published from this source"
    raise Conflict(
        "other_source",
        f"{skill.name} {origin}, and was left as it is. Give this one another name, or take that "
        "skill over (--take-over).",
    )


def _welcome_back(session: Session, caller: Caller, skill: Skill, source: SkillSource) -> None:
    if source.state == "proposed":
        source.state = "present"
        _drop_proposals(session, skill, cause=DELETED)
    elif source.state == "retired" and is_trusted(session, caller, skill):
        reinstate_skill(session, caller, skill, repository=source.repository)


def follow(
    session: Session, caller: Caller, sent: Sequence[tuple[Skill, Version, SentSource]]
) -> None:
    """Records what the source now has, for the skills that the caller maintains or may review."""
    if not sent:
        return
    sources = sources_of(session, sent[0][0].namespace_id, [skill.id for skill, *_ in sent])
    trusted = [each for each in sent if is_trusted(session, caller, each[0])]
    for skill, version, source in trusted:
        current = sources.get(skill.id)
        if current is None:
            current = SkillSource(namespace_id=skill.namespace_id, skill_id=skill.id)
            session.add(current)
        is_new_source = not _follows(current, source)
        current.repository, current.path = source.repository, source.path
        current.fingerprint, current.number = source.fingerprint, version.number
        current.state = "present"
        if is_new_source and (version.number > 1 or version.source is None):
            _record_adoption(session, caller, skill, source)
        version.source = version.source or provenance(source)


def provenance(source: SentSource) -> dict[str, str | None]:
    return Source.model_validate(source).model_dump()


def _record_adoption(session: Session, caller: Caller, skill: Skill, source: SentSource) -> None:
    audit.record(
        session,
        caller.principal_id,
        "skill.follow",
        namespace_id=skill.namespace_id,
        skill=skill.name,
        repository=source.repository,
    )
    _drop_proposals(session, skill, kind="merge")


def _drop_proposals(session: Session, skill: Skill, **which: str) -> None:
    session.execute(
        update(Proposal)
        .filter_by(namespace_id=skill.namespace_id, skill_id=skill.id, status="open", **which)
        .values(status="obsolete", decided_at=datetime.now(UTC))
    )


def _follows(current: SkillSource | None, sent: SentSource) -> bool:
    return current is not None and current.repository == sent.repository
