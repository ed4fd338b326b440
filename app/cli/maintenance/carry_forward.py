"""Revoking and withdrawing again, in a registry that was just restored.

This calls the reviewers' own use cases, so that search, memory and the audit log stay in step.
"""

from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import Any

from sqlalchemy import ColumnElement, Row, and_, select
from sqlalchemy.orm import Session

from app.access import Caller, audit
from app.access.credentials import ensure_principal
from app.access.operator import act_as
from app.access.people.manage import disable
from app.access.people.sign_in import find_or_add_person
from app.cli.maintenance.withdrawals import Withdrawals
from app.episodes.deletion import delete_episode
from app.episodes.views import EpisodePath
from app.evidence.experience.erasure import Purge, erase_experience, purge
from app.evidence.experience.moderation import NoteVerdict, review_experience
from app.infra.db.tables import Episode, Experience, Feed, Namespace, Skill, Token, Version
from app.infra.registry import Registry
from app.skills.decisions import Decision
from app.skills.feeds.manage import revoke_feed
from app.skills.lookup import OF_SKILL, SkillPath
from app.skills.pins import Pin, pin
from app.skills.review import Verdict, decide_one

Known = Row[*tuple[Any, ...]] | SimpleNamespace
Rows = Iterable[Known]

_ACTOR = "skillyard-restore"
_REASON = "Carried forward from the registry that a restore replaced."
_DONE: dict[Decision, str] = {"reject": "Rejected", "yank": "Yanked", "quarantine": "Quarantined"}


def carry_forward(registry: Registry, known: Withdrawals) -> list[str]:
    """Returns a line for each thing that it changed."""
    if not any(vars(known).values()):
        return []
    caller = act_as(registry, _ACTOR)
    return [
        *_disable_people(registry, caller, known.disabled_people),
        *_revoke_tokens(registry, caller, known.tokens),
        *_revoke_feeds(registry, caller, known.feeds),
        # Only an approved version can be pinned, so pins come before withdrawals.
        *_pin(registry, caller, _under_each_name(known, known.pins)),
        *_withdraw_versions(registry, caller, _under_each_name(known, known.versions)),
        *_hide_reports(registry, caller, _under_each_name(known, known.hidden_reports)),
        *_erase_reports(registry, caller, _under_each_name(known, known.erased_reports)),
        *_delete_episodes(registry, caller, known.deleted_episodes),
    ]


def _under_each_name(known: Withdrawals, rows: Rows) -> Iterator[Known]:
    """A backup may know a skill by an earlier name, so each row is repeated under those too."""
    for row in rows:
        names = [row.name]
        for rename in known.renames:
            if rename.namespace == row.namespace and rename.name in names:
                names.append(rename.was)
        for name in dict.fromkeys(names):
            yield SimpleNamespace(**row._asdict() | {"name": name})


def _revoke_tokens(registry: Registry, caller: Caller, rows: Rows) -> Iterator[str]:
    for row in rows:
        with registry.db.transaction() as session:
            token = session.scalar(select(Token).filter_by(secret_hash=row.secret_hash))
            if token is None and row.role == "admin":
                token = _add_admin_token(session, row)
            if token is None or token.revoked_at:
                continue
            # The original time is kept, so that a feed which ended with the token stays ended.
            token.revoked_at = row.revoked_at
            detail: dict[str, Any] = {"token_id": str(token.id), "name": row.name}
            audit.record(session, caller.principal_id, "token.revoke", **detail)
        yield f"Revoked a token of {row.name} ({token.id})"


def _disable_people(registry: Registry, caller: Caller, rows: Rows) -> Iterator[str]:
    """Someone whom the backup does not know is added, or they could sign in as a newcomer."""
    for row in rows:
        with registry.db.transaction() as session:
            person = find_or_add_person(session, row.issuer, row.subject, row.name)
            if person.disabled_at:
                continue
            # Of the tokens that they made, those that were not spared are revoked by their hashes.
            disable(session, caller.principal_id, person, keep_issued_tokens=True)
        yield f"Disabled {row.name}"


def _add_admin_token(session: Session, row: Known) -> Token:
    """The server registers an unknown SKILLYARD_ADMIN_TOKEN at start, so a revoked one is kept."""
    principal = ensure_principal(session, row.name)
    token = Token(
        principal=principal, secret_hash=row.secret_hash, role="admin", created_at=row.created_at
    )
    session.add(token)
    session.flush()
    return token


def _revoke_feeds(registry: Registry, caller: Caller, rows: Rows) -> Iterator[str]:
    for row in rows:
        with registry.db.read() as session:
            id_ = session.scalar(select(Feed.id).filter_by(key_hash=row.key_hash, revoked_at=None))
        if id_:
            revoke_feed(registry, caller, str(id_))
            yield f"Revoked feed {id_}"


def _pin(registry: Registry, caller: Caller, rows: Rows) -> Iterator[str]:
    for row in rows:
        found = _restored_version(registry, row)
        if found and found.status == "approved" and found.pinned_version != row.number:
            pin(registry, caller, _path(row), Pin(version=row.number))
            yield f"Pinned {_path(row)}@{row.number}"


def _withdraw_versions(registry: Registry, caller: Caller, rows: Rows) -> Iterator[str]:
    for row in rows:
        found = _restored_version(registry, row)
        if found is None or found.status in (row.status, "purged"):
            continue
        if row.status == "purged":
            purge(registry, caller, _path(row), row.number, Purge(reason=_REASON))
            yield f"Purged {_path(row)}@{row.number}"
            continue
        for decision in _decisions(found.status, row):
            verdict = Verdict(decision=decision, comment=_REASON)
            decide_one(registry, caller, _path(row), row.number, verdict)
            yield f"{_DONE[decision]} {_path(row)}@{row.number}"


def _decisions(restored_status: str, row: Known) -> Iterator[Decision]:
    # Lifting a quarantine restores the earlier status, so an earlier yank or rejection is repeated
    # too.
    if (row.status_before_quarantine or row.status) in ("yanked", "rejected"):
        if restored_status == "approved":
            yield "yank"
        elif restored_status == "pending":
            yield "reject"
    if row.status == "quarantined":
        yield "quarantine"


def _hide_reports(registry: Registry, caller: Caller, rows: Rows) -> Iterator[str]:
    for row in rows:
        if _restored_report_status(registry, row) not in (None, "hidden"):
            review_experience(registry, caller, _path(row), row.id, NoteVerdict(decision="hide"))
            yield f"Hid report {row.id} on {_path(row)}"


def _erase_reports(registry: Registry, caller: Caller, rows: Rows) -> Iterator[str]:
    for row in rows:
        if _restored_report_status(registry, row):
            erase_experience(registry, caller, _path(row), row.id)
            yield f"Erased report {row.id} on {_path(row)}"


def _delete_episodes(registry: Registry, caller: Caller, rows: Rows) -> Iterator[str]:
    for row in rows:
        # An id can be reused after a deletion, so only an episode from before the deletion matches.
        same = and_(_in_namespace(row), Episode.key == row.key, Episode.created_at <= row.at)
        with registry.db.read() as session:
            found = session.scalar(select(Episode.id).join(Namespace).where(same))
        if found:
            delete_episode(registry, caller, EpisodePath(row.namespace, row.key))
            yield f"Deleted episode {row.key!r} in {row.namespace}"


def _restored_version(registry: Registry, row: Known) -> Known | None:
    query = (
        select(Version.status, Skill.pinned_version)
        .where(OF_SKILL, _is_skill(row))
        .where(Version.number == row.number, Version.digest == row.digest)
    )
    with registry.db.read() as session:
        return session.execute(query).first()


def _restored_report_status(registry: Registry, row: Known) -> str | None:
    query = (
        select(Experience.status)
        .where(Experience.namespace_id == Skill.namespace_id, Experience.skill_id == Skill.id)
        .where(_is_skill(row), Experience.id == row.id, Experience.created_at <= row.at)
    )
    with registry.db.read() as session:
        return session.scalar(query)


def _is_skill(row: Known) -> ColumnElement[bool]:
    return and_(_in_namespace(row), Skill.namespace_id == Namespace.id, Skill.name == row.name)


def _in_namespace(row: Known) -> ColumnElement[bool]:
    return and_(Namespace.name == row.namespace, Namespace.created_at == row.namespace_made_at)


def _path(row: Known) -> SkillPath:
    return SkillPath(row.namespace, row.name)
