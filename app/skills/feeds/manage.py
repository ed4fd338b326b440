"""Creating, listing and revoking feeds."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import ConfigDict, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.access import Caller, audit, find_namespace, within_reach, write
from app.access.credentials import answering_person, hash_secret
from app.access.repeatable_secrets import KeptSecret, seeded_secret
from app.errors import NotFound
from app.infra import jobs
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import Feed, Namespace, Skill
from app.infra.job_types import DigestFeed
from app.infra.registry import Registry
from app.skills.feeds.installer_limits import FeedWarning, installer_warnings
from app.skills.feeds.keys import derive_key, is_active
from app.skills.lookup import SkillPath, skill_not_found
from app.wire import Label, Reference, Reply, RequestBody, example, parse_id


class NewFeed(RequestBody):
    model_config = example(namespace="default", skills=["resolve-rebase-conflicts"])

    namespace: Reference | None = None
    skills: Annotated[list[Reference], Field(min_length=1, max_length=10_000)] | None = Field(
        None, description="Their names. By default all that the namespace serves, now or later."
    )
    label: Label | None = Field(None, description="What it is for, to tell it from others.")


class FeedsQuery(PageRequest):
    namespace: Reference | None = Field(None, description="By default, all that you may read.")


class FeedView(Reply):
    id: UUID
    label: str | None = None
    namespace: str
    skills: list[str] | None = Field(description="Null for the whole namespace.")
    creator: str
    active: bool = Field(description="False if it was revoked, or its creator ever lost access.")
    created_at: datetime
    revoked_at: datetime | None


class CreatedFeed(FeedView):
    url: str = Field(description="For `npx skills add`. It holds a secret key, and is shown once.")
    warnings: list[FeedWarning] = Field(
        description="The skills that the `skills` CLI will drop or damage, as they are served now."
    )


class _Created(KeptSecret):
    model_config = ConfigDict(serialize_by_alias=True)

    view: FeedView
    secret_hash: str = Field(alias="key_hash")


def create_feed(registry: Registry, caller: Caller, request: NewFeed) -> CreatedFeed:
    created = _create(registry, caller, request)
    key = created.reveal(caller, derive_key, f"feed {created.view.id}")
    # The `skills` CLI takes a path of two segments for owner/repo, and would send the key to
    # GitHub. This path has three, and a proxy's prefix can only add more.
    base = (registry.settings.public_url or "").rstrip("/")
    view = created.view
    with registry.db.read() as session:
        namespace = find_namespace(session, caller, view.namespace, "reviewer")
        warnings = installer_warnings(
            session, namespace.id, view.skills, registry.settings.max_nesting
        )
    return CreatedFeed(**dict(view), url=f"{base}/feeds/{view.namespace}/{key}", warnings=warnings)


@write
def _create(session: Session, caller: Caller, request: NewFeed) -> _Created:
    namespace = find_namespace(session, caller, request.namespace, "reviewer")
    seed, key = seeded_secret(caller, derive_key)
    feed = Feed(
        namespace_id=namespace.id,
        label=request.label or None,
        key_hash=hash_secret(key),
        creator_id=caller.principal_id,
        person_id=answering_person(session, caller),
        skills=request.skills and _existing(session, namespace, request.skills),
    )
    session.add(feed)
    session.flush()
    _audit(session, caller, "feed.create", feed)
    jobs.enqueue(session, DigestFeed(namespace_id=namespace.id, feed_id=str(feed.id)))
    view = _view(feed, namespace.name, active=True)
    return _Created(view=view, seed=seed, key_hash=feed.key_hash.hex())


@write
def revoke_feed(session: Session, caller: Caller, feed_id: str) -> None:
    caller.require("reviewer")
    feeds = select(Feed).where(within_reach(session, caller, Feed.namespace_id, None))
    id_ = parse_id(feed_id)
    feed = session.scalar(feeds.filter_by(id=id_).with_for_update(of=Feed)) if id_ else None
    if feed is None:
        raise NotFound("feed_not_found", "No feed has this id. GET /v1/feeds lists them.")
    if feed.revoked_at is None:
        feed.revoked_at = func.now()
        _audit(session, caller, "feed.revoke", feed)


def list_feeds(registry: Registry, caller: Caller, query: FeedsQuery) -> Page[FeedView]:
    with registry.db.read() as session:
        feeds = (
            select(Feed, Namespace.name, is_active(registry.settings).label("active"))
            .join(Namespace)
            .where(within_reach(session, caller, Feed.namespace_id, query.namespace))
        )
        caller.require("reviewer")
        return paginate(
            session,
            feeds,
            query,
            by=[Feed.created_at, Feed.id],
            render=lambda row: _view(row.Feed, row.name, active=row.active),
        )


def _existing(session: Session, namespace: Namespace, names: list[str]) -> list[str]:
    # A listing shows namespace/name, so people paste that.
    wanted = {name.removeprefix(f"{namespace.name}/") for name in names}
    found = select(Skill.name).where(Skill.namespace_id == namespace.id, Skill.name.in_(wanted))
    if missing := wanted - set(session.scalars(found)):
        raise skill_not_found(SkillPath(namespace.name, min(missing)))
    return sorted(wanted)


def _audit(session: Session, caller: Caller, action: str, feed: Feed) -> None:
    audit.record(
        session,
        caller.principal_id,
        action,
        namespace_id=feed.namespace_id,
        feed_id=str(feed.id),
        label=feed.label,
        skills=feed.skills,
    )


def _view(feed: Feed, namespace: str, *, active: bool) -> FeedView:
    return FeedView(
        id=feed.id,
        label=feed.label,
        namespace=namespace,
        skills=feed.skills,
        creator=feed.creator.name,
        active=active,
        created_at=feed.created_at,
        revoked_at=feed.revoked_at,
    )
