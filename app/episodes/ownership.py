"""An episode's id belongs to the principal that first used it."""

from typing import Annotated

from pydantic import BeforeValidator, Field, StringConstraints
from sqlalchemy import func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.access import Caller
from app.errors import Forbidden, NotFound
from app.infra.db.tables import Episode
from app.text import clean_if_text

EpisodeId = Annotated[
    str,
    StringConstraints(min_length=1, max_length=200, pattern=r"^[^/\t\r\n]+$"),
    BeforeValidator(clean_if_text),
    Field(description="An id of your choice for one run, such as a UUID. No slashes."),
]


def lock_episodes(session: Session, caller: Caller, key: str) -> list[Episode]:
    """Lock and load the caller's episodes with this id, in all of their namespaces.

    An agent may search in a shared namespace and report in its own. The search leaves a stub
    there, which is part of the same episode.
    """
    lock_episode_id(session, caller.principal_id, key)
    return list(session.scalars(select(Episode).filter_by(owner_id=caller.principal_id, key=key)))


def lock_episode_id(session: Session, owner_id: int, key: str) -> None:
    session.execute(select(func.pg_advisory_xact_lock(owner_id, func.hashtext(key))))


def claim(
    session: Session, caller: Caller, same_id: list[Episode], namespace_id: int, key: str
) -> Episode:
    """The caller's episode in this namespace. If there is none, a stub is added to `same_id`."""
    for episode in same_id:
        if episode.namespace_id == namespace_id:
            return episode
    stub: Episode | None = session.scalar(
        insert(Episode).on_conflict_do_nothing().returning(Episode),
        {"namespace_id": namespace_id, "key": key, "owner_id": caller.principal_id},
    )
    if stub is None:
        raise not_yours(key)
    same_id.append(stub)
    return stub


def find_episode(session: Session, caller: Caller, namespace_id: int, key: str) -> Episode:
    """An episode that the caller may read: their own, or any if they are a reviewer."""
    episode = session.scalar(select(Episode).filter_by(namespace_id=namespace_id, key=key))
    if episode is None or not (
        episode.owner_id == caller.principal_id or caller.has_role("reviewer")
    ):
        raise NotFound("episode_not_found", f"There is no episode {key!r} that you can read.")
    return episode


def not_yours(key: str) -> Forbidden:
    return Forbidden(
        "episode_not_yours",
        f"The episode {key!r} belongs to another principal. Use an id of your own, such as a "
        "UUID, or have its owner hand it over.",
    )
