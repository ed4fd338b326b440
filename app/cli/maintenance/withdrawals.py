"""What a registry has revoked or withdrawn, which a restore over it must not bring back.

It is read at the backup's schema, before the upgrade, so only columns of the first release are
named here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, Select, and_, select

from app.infra.db.tables import (
    AuditEvent,
    Experience,
    Feed,
    Namespace,
    Principal,
    Skill,
    Token,
    Version,
)
from app.skills.lookup import OF_SKILL

Rows = Sequence[Row[*tuple[Any, ...]]]

# A backup may be of another registry, where the same names and ids mean something else. So a
# namespace is identified by its name and its time of creation together.
_NAMESPACE = (Namespace.name.label("namespace"), Namespace.created_at.label("namespace_made_at"))


@dataclass(frozen=True)
class Withdrawals:
    disabled_people: Rows
    tokens: Rows
    feeds: Rows
    pins: Rows
    versions: Rows
    hidden_reports: Rows
    erased_reports: Rows
    deleted_episodes: Rows
    # Newest first. A backup may know a skill by an earlier name.
    renames: Rows


def read_withdrawals(connection: Connection) -> Withdrawals:
    def rows(query: Select[*tuple[Any, ...]]) -> Rows:
        return connection.execute(query).all()

    tokens = select(
        Token.secret_hash, Token.role, Token.created_at, Token.revoked_at, Principal.name
    )
    versions = (
        select(*_NAMESPACE, Skill.name, Version.number, Version.digest, Version.status)
        .add_columns(Version.status_before_quarantine)
        .join_from(Namespace, Skill, Skill.namespace_id == Namespace.id)
        .join(Version, OF_SKILL)
        .order_by(Skill.id, Version.number)
    )
    of_skill = and_(Experience.namespace_id == Skill.namespace_id, Experience.skill_id == Skill.id)
    reports = (
        select(*_NAMESPACE, Skill.name, Experience.id, Experience.created_at.label("at"))
        .join_from(Namespace, Skill, Skill.namespace_id == Namespace.id)
        .join(Experience, of_skill)
    )
    # Erased reports and deleted episodes leave no row, so they are read from the audit log.
    events = select(*_NAMESPACE, AuditEvent.at).join_from(Namespace, AuditEvent)
    erased = events.add_columns(
        AuditEvent.skill.label("name"), AuditEvent.detail["experience"].label("id")
    )
    deleted = events.add_columns(AuditEvent.detail["episode"].label("key"))
    renames = events.add_columns(
        AuditEvent.skill.label("name"), AuditEvent.detail["was"].label("was")
    )
    # The first release has no people, but it has the audit log. Each one's latest event counts.
    who = [AuditEvent.detail[key].label(key) for key in ("issuer", "subject", "name")]
    switches = (
        select(*who, AuditEvent.action)
        .where(AuditEvent.action.in_(["person.disable", "person.enable"]))
        .order_by(AuditEvent.id)
    )
    latest = {(row.issuer, row.subject): row for row in rows(switches)}
    return Withdrawals(
        disabled_people=[row for row in latest.values() if row.action == "person.disable"],
        tokens=rows(tokens.join_from(Token, Principal).where(Token.revoked_at.is_not(None))),
        feeds=rows(select(Feed.key_hash).where(Feed.revoked_at.is_not(None))),
        pins=rows(versions.where(Version.number == Skill.pinned_version)),
        versions=rows(versions.where(Version.status.not_in(["pending", "approved"]))),
        hidden_reports=rows(reports.where(Experience.status == "hidden")),
        erased_reports=rows(erased.where(AuditEvent.action == "experience.erase")),
        deleted_episodes=rows(deleted.where(AuditEvent.action == "episode.delete")),
        renames=rows(
            renames.where(AuditEvent.action == "skill.rename").order_by(AuditEvent.id.desc())
        ),
    )
