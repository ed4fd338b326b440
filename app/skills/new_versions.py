"""Storing new versions, and approving those that nothing holds. Only `publish` calls this."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from sqlalchemy.orm import Session

from app.access import Caller, audit
from app.infra.db.tables import Skill, Version
from app.skills import search_index, webhooks
from app.skills.call_checks import store_calls
from app.skills.decision_records import announce_pending
from app.skills.decisions import apply_decision
from app.skills.draft import Draft
from app.skills.eval_prompts import Unrouted, route_later
from app.skills.holds import judge
from app.skills.mirroring.following import provenance
from app.skills.names import name_warnings
from app.skills.outdated import base_hold, refuse_outdated
from app.skills.serving import refresh_served
from app.skills.similar import numbered
from app.skills.storage import original_sha256, store_files
from app.skills.tests_state import run_tests_later
from app.skills.utility_scores import score_new_version_later
from app.wire import Message


def new_version(caller: Caller, skill: Skill, draft: Draft, holds: Sequence[Message]) -> Version:
    """The skill's next version, which `add_versions` has yet to store."""
    package = draft.package
    was_cut = package.full_description != package.description
    return Version(
        namespace_id=skill.namespace_id,
        skill_id=skill.id,
        number=skill.newest_version + 1,
        author_id=caller.principal_id,
        author_model=draft.author_model or None,
        name=package.name,
        source=draft.source and provenance(draft.source),
        digest=package.digest,
        title=package.title,
        description=package.description,
        full_description=package.full_description if was_cut else None,
        kind=package.kind,
        granularity=package.granularity,
        original_sha256=original_sha256(package),
        permissions=sorted(package.permissions),
        warnings=[each.model_dump() for each in draft.warnings + name_warnings(skill, package)],
        findings=[asdict(finding) for finding in draft.findings],
        tests_state="queued" if package.has_tests else "none",
        origin=draft.origin and draft.origin.model_dump(mode="json"),
        status="pending",
        holds=[hold.model_dump() for hold in holds],
        unreviewed=False,
    )


def add_versions(
    session: Session, caller: Caller, new: Mapping[Skill, Version], drafts: Mapping[Skill, Draft]
) -> None:
    """Stores the versions. Steps are batched, since a statement costs more than an extra row."""
    if not new:
        return
    numbers = {drafts[skill].package.name: version.number for skill, version in new.items()}
    for skill, version in new.items():
        skill.newest_version = version.number
        version.similar = numbered(skill, drafts[skill].similar, numbers)
        session.add(version)
        _record(session, caller, skill, version)
    session.flush()
    for skill, version in new.items():
        refuse_outdated(session, skill, version)
        store_calls(session, version.key, drafts[skill].calls)
        if drafts[skill].package.has_tests:
            run_tests_later(session, version.key)
    store_files(session, {version.key: drafts[skill].package for skill, version in new.items()})
    search_index.store(session, {v.key: drafts[skill].features for skill, v in new.items()})
    namespace_id = next(iter(new)).namespace_id
    score_new_version_later(session, namespace_id)
    route_later(
        session,
        [
            Unrouted(version.key, skill.name, drafts[skill].evals.cases, drafts[skill].features)
            for skill, version in new.items()
        ],
    )
    _pass_gate(session, namespace_id, new)


def _record(session: Session, caller: Caller, skill: Skill, version: Version) -> None:
    audit.record(
        session,
        caller.principal_id,
        "version.publish",
        namespace_id=skill.namespace_id,
        skill=skill.name,
        version=version.number,
        digest=version.digest,
    )


def _pass_gate(session: Session, namespace_id: int, new: Mapping[Skill, Version]) -> None:
    holds = judge(session, list(new.values()))
    approved = []
    for skill, version in new.items():
        version.holds = [hold.model_dump() for hold in holds[version.key]]
        if not version.holds and not base_hold(session, skill, version):
            apply_decision(session, skill, version, "approve", reviewer_id=None)
            approved.append(skill)
    if approved:
        refresh_served(session, approved)
    waiting = {skill: version for skill, version in new.items() if version.status == "pending"}
    if waiting and webhooks.is_heard(session, "version.pending", namespace_id):
        for skill, version in waiting.items():
            announce_pending(session, skill, version)
