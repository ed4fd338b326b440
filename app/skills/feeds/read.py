"""What the holder of a feed's URL can fetch: its index, and the archives that it lists."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.rate_limits import count_request
from app.errors import NotFound
from app.infra.db.database import driver_connection
from app.infra.db.tables import ArchiveDigest, Feed, Skill, Version, VersionKey
from app.infra.registry import Registry
from app.skill_format import build_archive
from app.skills.calls import broken_workflows, call_warnings
from app.skills.downloads import Download, load_whole
from app.skills.feeds import queries
from app.skills.feeds.digests import compute_digests, hash_archive, store_digests
from app.skills.feeds.keys import find_active
from app.skills.lookup import IS_SERVED
from app.text import clean_text

SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"


@dataclass(frozen=True)
class FeedPath:
    namespace: str
    key: str


def get_index(registry: Registry, path: FeedPath) -> dict[str, Any]:
    """An Agent Skills discovery index. Its URLs are relative, so they hold behind any proxy."""
    with registry.db.read() as session:
        feed = _admit(registry, session, path)
    return {"$schema": SCHEMA, "skills": _entries(registry, feed)}


def get_archive(registry: Registry, path: FeedPath, name: str, number: int) -> Download:
    with registry.db.read() as session:
        feed = _admit(registry, session, path)
        served = session.execute(
            select(Skill, Version)
            .join(Version, IS_SERVED)
            .filter(Skill.namespace_id == feed.namespace_id, Skill.name == clean_text(name))
            .filter(Version.number == number)
        ).one_or_none()
        if (
            served is None
            or not (feed.skills is None or served.Skill.name in feed.skills)
            or call_warnings(session, [served.Version.key])
        ):
            raise NotFound(
                "not_in_feed", "This feed does not serve this version. Read its index again."
            )
        skill, version = served
        files = load_whole(session, skill, version)
        listed = session.get(ArchiveDigest, version.key)
    archive = build_archive(files)
    # Installers silently drop an archive that differs from the index. A new Python may write zips
    # differently, so a stored digest that differs is corrected for the next index.
    if listed is not None and listed.sha256 != (actual := hash_archive(archive)):
        with registry.db.driver() as connection:
            store_digests(connection, {version.key: actual})
    return Download(f"{skill.name}-{number}.zip", archive, version.digest, version.status)


def digest_feed(registry: Registry, namespace_id: int, feed_id: str) -> None:
    """Installers give up after ten seconds, so a new feed's archives are hashed in advance."""
    with registry.db.read() as session:
        feed = session.get_one(Feed, (namespace_id, UUID(feed_id)))
    _entries(registry, feed)


def _admit(registry: Registry, session: Session, path: FeedPath) -> Feed:
    feed = find_active(session, registry.settings, path.namespace, path.key)
    count_request(registry, driver_connection(session), feed.id)
    return feed


def _entries(registry: Registry, feed: Feed) -> list[dict[str, str]]:
    with registry.db.driver() as connection:
        rows = connection.execute(
            queries.SERVED, {"namespace": feed.namespace_id, "names": feed.skills}
        )
        served = {VersionKey(feed.namespace_id, *row[:2]): row[2:] for row in rows.fetchall()}
    # An installer would show no warning, so a workflow that cannot be followed is left out.
    with registry.db.read() as session:
        for key in broken_workflows(session, feed.namespace_id):
            served.pop(key, None)
    fresh = compute_digests(registry, [key for key, (*_, known) in served.items() if not known])
    return [
        {
            "name": name,
            "description": description,
            "type": "archive",
            "url": f"{name}/{key.number}.zip",
            "digest": f"sha256:{sha256}",
        }
        for key, (name, description, known) in served.items()
        if (sha256 := known or fresh.get(key))
    ]
