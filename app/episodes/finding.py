"""Matching episodes to what a person remembers of them: some words, an id, or who ran them."""

from sqlalchemy import ColumnElement, cast, false, func, literal, select
from sqlalchemy.dialects.postgresql import TSQUERY
from sqlalchemy.orm import Session

from app.infra.db.tables import Episode, Principal

# This is the expression of the index `ix_episodes_words`.
_WORDS = func.episode_words(
    Episode.key, Episode.agent, Episode.model, Episode.project, Episode.task
)


def matching(session: Session, text: str) -> ColumnElement[bool]:
    """Episodes with a word that starts with each word of `text`, or whose id or owner it is."""
    owner = select(Principal.id).where(func.lower(Principal.name) == func.lower(text))
    # The index's own function splits the text, so that both sides agree on what a word is.
    words, owners = session.execute(
        select(func.words_of(text), func.array(owner.scalar_subquery()))
    ).one()
    if not words:
        return Episode.key == text
    starts = cast(literal(" & ".join(f"'{word}':*" for word in words)), TSQUERY)
    return _WORDS.bool_op("@@")(starts) | (Episode.owner_id.in_(owners) if owners else false())
