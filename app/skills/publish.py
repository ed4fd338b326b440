"""The one way in for content: whatever creates a version goes through `publish`."""

from dataclasses import asdict

from pydantic import Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.access import Caller, audit, find_namespace, write
from app.errors import Conflict
from app.infra.db.tables import Skill, Status, TestsState, Version
from app.infra.registry import Registry
from app.skill_format import Limits, Package, disambiguated
from app.skill_format.permissions import has_hooks_or_servers
from app.skills import search_index
from app.skills.call_checks import store_calls
from app.skills.decision_records import announce_pending
from app.skills.decisions import apply_decision
from app.skills.draft import Draft, prepare
from app.skills.gate import NOT_MAINTAINER, WIDENS_PERMISSIONS
from app.skills.holds import holds_to_show, judge
from app.skills.lookup import versions_of
from app.skills.maintainers import is_trusted
from app.skills.names import SlugTaken, claim_skill, name_warnings
from app.skills.origins import Origin
from app.skills.outdated import base_hold, is_proposed_anew, refuse_outdated
from app.skills.serving import refresh_served
from app.skills.similar import advice_for
from app.skills.storage import original_sha256, store_files
from app.skills.tests_state import run_tests_later
from app.skills.utility_scores import score_new_version_later
from app.skills.views import FindingView, Scored, SimilarSkill, TestsView, VersionRef
from app.wire import Message


class Published(Scored, VersionRef):
    created: bool = Field(description="False when the content equals the newest version.")
    status: Status
    digest: str
    warnings: list[Message] = Field(description="One for each repair, and any advice.")
    findings: list[FindingView]
    holds: list[Message] = Field(description="Why it waits for a reviewer, if it does.")
    similar: list[SimilarSkill]
    tests: TestsView
    adds_hooks_or_servers: bool = Field(
        False, description="Whether it waits with wider permissions, and has hooks or servers."
    )


def require_publisher(registry: Registry, caller: Caller, namespace_name: str | None) -> None:
    """Refuse a reader as `publish` would, before any work goes into their package."""
    if not caller.has_role("agent"):
        with registry.db.read() as session:
            find_namespace(session, caller, namespace_name, "agent")


def publish(
    registry: Registry,
    caller: Caller,
    namespace_name: str | None,
    package: Package,
    base_version: int | None = None,
    author_model: str | None = None,
    origin: Origin | None = None,
) -> Published:
    with registry.db.read() as session:
        namespace = find_namespace(session, caller, namespace_name, "agent")
    draft = prepare(registry, caller, namespace, package, author_model, origin)
    try:
        published = _store(registry, caller, draft, base_version)
    except SlugTaken:
        renamed = disambiguated(package, Limits.from_settings(registry.settings))
        draft = prepare(registry, caller, namespace, renamed, author_model, origin)
        published = _store(registry, caller, draft, base_version)
    # A purge cannot reach the reply that `_store` keeps for retries. Warnings and findings quote
    # the content, so they are added only now.
    published.warnings = draft.warnings + published.warnings
    published.findings = [FindingView.model_validate(finding) for finding in draft.findings]
    return published


@write
def _store(session: Session, caller: Caller, draft: Draft, base_version: int | None) -> Published:
    skill = claim_skill(session, caller, draft.namespace.id, draft.package)
    warnings = name_warnings(skill, draft.package)

    version = _numbered(session, skill, skill.newest_version)
    created = (
        version is None
        or version.digest != draft.package.digest
        or version.status == "purged"
        or is_proposed_anew(session, skill, version, draft.origin)
    )
    if version is None or created:
        if base_version is not None:
            _refuse_stale_base(session, skill, base_version)
        version = _add_version(session, caller, skill, draft, draft.warnings + warnings)

    sees_advice = version.author_id == caller.principal_id or caller.has_role("reviewer")
    holds = holds_to_show(session, [version])[version.key] if version.status == "pending" else []
    return Published(
        namespace=draft.namespace.name,
        name=skill.name,
        version=version.number,
        created=created,
        status=version.status,
        digest=version.digest,
        warnings=warnings,
        findings=[],
        holds=holds,
        similar=advice_for(session, draft.namespace.name, version) if sees_advice else [],
        tests=TestsView(state=version.tests_state),
        adds_hooks_or_servers=WIDENS_PERMISSIONS in holds
        and has_hooks_or_servers(version.permissions),
    )


def _add_version(
    session: Session, caller: Caller, skill: Skill, draft: Draft, warnings: list[Message]
) -> Version:
    package = draft.package
    tests: TestsState = "queued" if package.has_tests else "none"
    trusted = skill.newest_version == 0 or is_trusted(session, caller, skill)
    skill.newest_version += 1
    was_cut = package.full_description != package.description
    version = Version(
        namespace_id=skill.namespace_id,
        skill_id=skill.id,
        number=skill.newest_version,
        author_id=caller.principal_id,
        author_model=draft.author_model or None,
        digest=package.digest,
        title=package.title,
        description=package.description,
        full_description=package.full_description if was_cut else None,
        kind=package.kind,
        granularity=package.granularity,
        original_sha256=original_sha256(package),
        permissions=sorted(package.permissions),
        warnings=[warning.model_dump() for warning in warnings],
        findings=[asdict(finding) for finding in draft.findings],
        similar=draft.similar,
        tests_state=tests,
        origin=draft.origin and draft.origin.model_dump(mode="json"),
        status="pending",
        holds=[] if trusted else [NOT_MAINTAINER.model_dump()],
        unreviewed=False,
    )
    session.add(version)
    audit.record(
        session,
        caller.principal_id,
        "version.publish",
        namespace_id=skill.namespace_id,
        skill=skill.name,
        version=version.number,
        digest=version.digest,
    )
    session.flush()
    refuse_outdated(session, skill, version)
    store_files(session, version.key, package)
    store_calls(session, version.key, draft.calls)
    search_index.store(session, version.key, draft.features)
    score_new_version_later(session, skill.namespace_id)
    if package.has_tests:
        run_tests_later(session, version.key)
    version.holds = [hold.model_dump() for hold in judge(session, [version])[version.key]]
    if not version.holds and not base_hold(session, skill, version):
        apply_decision(session, skill, version, "approve", reviewer_id=None)
        refresh_served(session, [skill])
    announce_pending(session, skill, version)
    return version


def _refuse_stale_base(session: Session, skill: Skill, base_version: int) -> None:
    # A version that was turned down or withdrawn holds no work that could be overwritten.
    newest_alive = session.scalar(
        select(func.coalesce(func.max(Version.number), 0)).where(
            versions_of(skill), Version.status.in_(["pending", "approved"])
        )
    )
    if not (newest_alive or 0) <= base_version <= skill.newest_version:
        raise Conflict(
            "stale_base_version",
            f"This revises version {base_version}, but the newest of {skill.name} is "
            f"{skill.newest_version}. Merge your change into that one and publish again.",
            name=skill.name,
            newest_version=skill.newest_version,
        )


def _numbered(session: Session, skill: Skill, number: int | None) -> Version | None:
    return session.get(Version, (skill.namespace_id, skill.id, number)) if number else None
