"""The one way in for content: whatever creates a version goes through `publish`."""

from collections.abc import Sequence

from pydantic import Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.access import Caller, find_namespace, write
from app.errors import Conflict
from app.infra.db.tables import Skill, Status, Version, VersionKey
from app.infra.registry import Registry
from app.skill_format import Limits, Package, disambiguated
from app.skill_format.permissions import has_hooks_or_servers
from app.skills.draft import Draft, Incoming, prepare
from app.skills.gate import BURIES_REVISION, NOT_MAINTAINER, WIDENS_PERMISSIONS
from app.skills.holds import holds_to_show
from app.skills.lookup import versions_of
from app.skills.maintainers import is_trusted
from app.skills.mirroring import following
from app.skills.names import SlugTaken, claim_skills, name_warnings
from app.skills.new_versions import add_versions, new_version
from app.skills.origins import Origin
from app.skills.outdated import is_proposed_anew
from app.skills.renames import rename_warnings
from app.skills.serving import why_not_served
from app.skills.similar import advice_for
from app.skills.views import (
    FindingView,
    Scored,
    SimilarSkill,
    TestsView,
    VersionRef,
    rollout_notice,
)
from app.wire import Message


class Published(Scored, VersionRef):
    created: bool = Field(description="False when the content equals the newest version.")
    status: Status
    rollout_notice: str | None = Field(None, description="Set if it waits in a trial.")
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
    incoming = Incoming(package, base_version, author_model, origin)
    return publish_draft(registry, caller, prepare(registry, caller, namespace, incoming))


def publish_draft(registry: Registry, caller: Caller, draft: Draft) -> Published:
    try:
        return with_quotations(_store(registry, caller, draft), draft)
    except SlugTaken:
        if draft.source:  # A mirror tracks the skill by this name, so it must not change.
            raise
        renamed = disambiguated(draft.package, Limits.from_settings(registry.settings))
        sent = Incoming(renamed, draft.base_version, draft.author_model, draft.origin)
        draft = prepare(registry, caller, draft.namespace, sent)
        return with_quotations(_store(registry, caller, draft), draft)


def with_quotations(published: Published, draft: Draft) -> Published:
    """Adds the warnings and findings, which quote the content.

    A purge cannot reach the reply that is stored for retries, so they are added only after that
    reply has been stored.
    """
    published.warnings = draft.warnings + published.warnings
    published.findings = [FindingView.model_validate(finding) for finding in draft.findings]
    return published


@write
def _store(session: Session, caller: Caller, draft: Draft) -> Published:
    return store_drafts(session, caller, [draft])[0]


def store_drafts(session: Session, caller: Caller, drafts: Sequence[Draft]) -> list[Published]:
    """The drafts must share a namespace and have different names. If one is refused, all are."""
    skills = _claim(session, caller, drafts)
    sent = dict(zip(skills, drafts, strict=True))
    sources = {skill: draft.source for skill, draft in sent.items() if draft.source}
    arrivals = following.admit(
        session, caller, [(skill, sent[skill].package, source) for skill, source in sources.items()]
    )
    # A mirror renames a skill on purpose. Anyone else may be publishing an old copy under a former
    # name by mistake, and so gets a warning.
    renames = {s: rename_warnings(s, d.package.name) for s, d in sent.items() if not d.source}
    versions, new = {}, {}
    for skill, draft in sent.items():
        arrival = arrivals.get(skill.id, following.Arrival())
        if twin := _twin(session, skill, draft, arrival):
            versions[skill] = twin
        else:
            holds = _holds_to_record(session, caller, skill, arrival)
            versions[skill] = new[skill] = new_version(caller, skill, draft, holds)
    add_versions(session, caller, new, sent)
    following.follow(
        session, caller, [(skill, versions[skill], source) for skill, source in sources.items()]
    )
    holds_now = holds_to_show(session, [v for v in versions.values() if v.status == "pending"])
    replies = []
    for skill, version in versions.items():
        reply = _reply(
            session, caller, skill, sent[skill], version, holds_now, created=skill in new
        )
        reply.warnings += renames.get(skill, [])
        replies.append(reply)
    return replies


def _claim(session: Session, caller: Caller, drafts: Sequence[Draft]) -> list[Skill]:
    namespace_id = drafts[0].namespace.id
    sources = {draft.package.name: draft.source for draft in drafts if draft.source}
    if sources:
        following.settle_names(session, caller, namespace_id, sources)
    continued = {name for name, source in sources.items() if source.continues or source.take_over}
    return claim_skills(session, caller, namespace_id, [d.package for d in drafts], continued)


def _twin(
    session: Session, skill: Skill, draft: Draft, arrival: following.Arrival
) -> Version | None:
    """The version with the draft's content. If there is none, a stale base is refused."""
    if arrival.known_version:
        return _numbered(session, skill, arrival.known_version)
    newest = _numbered(session, skill, skill.newest_version)
    if (
        newest is not None
        and newest.digest == draft.package.digest
        and newest.status != "purged"
        and not is_proposed_anew(session, skill, newest, draft.origin)
    ):
        return newest
    if draft.base_version is not None:
        _refuse_stale_base(session, skill, draft.base_version)
    return None


def _holds_to_record(
    session: Session, caller: Caller, skill: Skill, arrival: following.Arrival
) -> list[Message]:
    """The holds that depend on the publish itself, and so cannot be judged again later."""
    trusted = skill.newest_version == 0 or is_trusted(session, caller, skill)
    holds = [] if trusted else [NOT_MAINTAINER]
    return [*holds, BURIES_REVISION] if arrival.buries_revision else holds


def _reply(
    session: Session,
    caller: Caller,
    skill: Skill,
    draft: Draft,
    version: Version,
    waiting: dict[VersionKey, list[Message]],
    *,
    created: bool,
) -> Published:
    sees_advice = version.author_id == caller.principal_id or caller.has_role("reviewer")
    holds = waiting.get(version.key, [])
    return Published(
        namespace=draft.namespace.name,
        name=draft.package.name,
        version=version.number,
        created=created,
        status=version.status,
        rollout_notice=rollout_notice(skill, version),
        digest=version.digest,
        warnings=name_warnings(skill, draft.package) + why_not_served(session, skill, version),
        findings=[],
        holds=holds,
        similar=advice_for(session, draft.namespace.name, version) if sees_advice else [],
        tests=TestsView(state=version.tests_state),
        adds_hooks_or_servers=WIDENS_PERMISSIONS in holds
        and has_hooks_or_servers(version.permissions),
    )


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
