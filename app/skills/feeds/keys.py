"""The key in a feed's URL: making it and checking it."""

from datetime import datetime

from sqlalchemy import ColumnElement, and_, any_, exists, func, literal_column, or_, select
from sqlalchemy.orm import Session, aliased

from app.access.credentials import derive_secret, hash_secret
from app.access.people.groups import person_has
from app.errors import NotFound
from app.infra.db.tables import Feed, Namespace, Person, Token
from app.settings import Settings
from app.text import clean_text

# Secret scanners, including Skillyard's own, recognise a leaked key by this prefix.
PREFIX = "skyfeed_"

_TOKEN, _SUCCESSOR = aliased(Token), aliased(Token)


def _keeps_feed(token: type[Token]) -> ColumnElement[bool]:
    return and_(
        token.principal_id == Feed.creator_id,
        token.role.in_(["reviewer", "admin"]),
        or_(token.namespace_ids.is_(None), Feed.namespace_id == any_(token.namespace_ids)),
    )


def _end_of(token: type[Token]) -> ColumnElement[datetime]:
    return func.least(token.revoked_at, token.expires_at, literal_column("'infinity'"))


_IS_SUCCEEDED = (
    exists()
    .where(
        _keeps_feed(_SUCCESSOR),
        _SUCCESSOR.created_at <= _end_of(_TOKEN),
        _end_of(_SUCCESSOR) > _end_of(_TOKEN),
    )
    .correlate_except(_SUCCESSOR)
)
# A feed belongs to a principal, so it survives the rotation of a token. If the principal is ever
# left without a token, the feed ends for good, since a later token of that name may be someone
# else's.
_HAS_NOT_ENDED = and_(
    Feed.revoked_at.is_(None),
    exists().where(_keeps_feed(_TOKEN), _TOKEN.revoked_at.is_(None), _end_of(_TOKEN) > func.now()),
    ~exists().where(
        _keeps_feed(_TOKEN), _end_of(_TOKEN).between(Feed.created_at, func.now()), ~_IS_SUCCEEDED
    ),
)


def is_active(settings: Settings) -> ColumnElement[bool]:
    """For a query over `Feed` and `Namespace`. A person's feed also needs the rules to allow it."""
    is_paused = exists().where(
        Person.principal_id == Feed.creator_id, ~person_has(settings, "reviewer")
    )
    return and_(_HAS_NOT_ENDED, ~is_paused.correlate_except(Person))


def derive_key(token_secret: str, seed: str) -> str:
    return PREFIX + derive_secret(token_secret, seed).partition("_")[2]


def find_active(session: Session, settings: Settings, namespace: str, key: str) -> Feed:
    """Asks the database every time, so that a revocation holds at once on every replica."""
    feed = session.scalar(
        select(Feed)
        .join(Namespace)
        .where(Namespace.name == clean_text(namespace), is_active(settings))
        .where(Feed.key_hash == hash_secret(clean_text(key)))
    )
    if feed is None:
        raise NotFound(
            "feed_not_found",
            "There is no feed at this URL. It may have been revoked, or its creator may have "
            "lost access. Ask a reviewer for a new one.",
        )
    return feed
