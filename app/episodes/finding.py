"""Matching episodes to what a person remembers of them: some words, an id, or who ran them."""

import re
from collections.abc import Sequence

from sqlalchemy import ColumnElement, cast, func, literal, or_, select
from sqlalchemy.dialects.postgresql import TSQUERY
from sqlalchemy.orm import Session

from app.infra.db.tables import Episode, Namespace, Principal, TracedEpisode

# This is the expression of the index `ix_episodes_words`.
_WORDS = func.episode_words(
    Episode.key, Episode.agent, Episode.model, Episode.project, Episode.task
)
RECENT = 3000
_TRACE_ID = re.compile("[0-9a-f]{32}")


def matching(session: Session, text: str) -> ColumnElement[bool]:
    """Episodes with a word that starts with each word of `text`, or with it as owner or trace."""
    owner = select(Principal.id).where(func.lower(Principal.name) == func.lower(text))
    # The index's own function splits the text, so that both sides agree on what a word is.
    words, owners = session.execute(
        select(func.words_of(text), func.array(owner.scalar_subquery()))
    ).one()
    if not words:
        return Episode.key == text
    starts = cast(literal(" & ".join(f"'{word}':*" for word in words)), TSQUERY)
    ways: list[ColumnElement[bool]] = [_WORDS.bool_op("@@")(starts)]
    if owners:
        ways.append(Episode.owner_id.in_(owners))
    if traced := _made_from_trace(session, text.lower()):
        ways.append(Episode.id.in_(traced))
    return or_(*ways)


def is_recent(session: Session, or_key: str) -> ColumnElement[bool]:
    """The newest episodes, and those with this id however old."""
    named = select(Episode.id).join(Namespace).where(Episode.key == or_key)
    newest, ids = session.execute(
        select(select(func.max(Episode.id)).scalar_subquery(), func.array(named.scalar_subquery()))
    ).one()
    return (Episode.id > (newest or 0) - RECENT) | Episode.id.in_(ids)


def _made_from_trace(session: Session, text: str) -> Sequence[int]:
    """An agent may give a traced run an id of its own, while a tracing tool shows the trace's."""
    if not _TRACE_ID.fullmatch(text):
        return []
    # The index starts with the namespace, so the join lets each one be probed.
    links = select(TracedEpisode.episode_id).join(
        Namespace, Namespace.id == TracedEpisode.namespace_id
    )
    return session.scalars(links.where(TracedEpisode.trace == text)).all()
