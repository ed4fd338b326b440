"""The key in a feed's URL: making it and checking it."""

from sqlalchemy import and_, any_, exists, func, or_, select
from sqlalchemy.orm import Session

from app.access.credentials import derive_secret, hash_secret
from app.db.tables import Feed, Namespace, Token
from app.errors import NotFound
from app.text import clean_text

# Secret scanners, ours included, know a leaked key by it.
PREFIX = "skyfeed_"

# By principal and not by token, so that a rotation keeps the feed.
IS_ACTIVE = and_(
    Feed.revoked_at.is_(None),
    exists().where(
        Token.principal_id == Feed.creator_id,
        Token.role.in_(["reviewer", "admin"]),
        Token.revoked_at.is_(None),
        or_(Token.expires_at.is_(None), Token.expires_at > func.now()),
        or_(Token.namespace_ids.is_(None), Feed.namespace_id == any_(Token.namespace_ids)),
    ),
)
_ACTIVE_FEEDS = select(Feed).join(Namespace).where(IS_ACTIVE)


def derive_key(token_secret: str, seed: str) -> str:
    return PREFIX + derive_secret(token_secret, seed).partition("_")[2]


def find_active(session: Session, namespace: str, key: str) -> Feed:
    """Asks the database every time, so that a revocation holds at once on every replica."""
    feed = session.scalar(
        _ACTIVE_FEEDS.where(
            Namespace.name == clean_text(namespace), Feed.key_hash == hash_secret(clean_text(key))
        )
    )
    if feed is None:
        raise NotFound(
            "feed_not_found",
            "There is no feed at this URL. It may have been revoked, or its creator may have "
            "lost access. Ask a reviewer for a new one.",
        )
    return feed
