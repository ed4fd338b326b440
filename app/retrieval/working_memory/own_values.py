"""The texts that an episode has lately seen and said. Values in them are not masked for it."""

from sqlalchemy import Text, cast, func, select
from sqlalchemy.orm import Session

from app.infra.db.tables import Episode, EpisodeStep
from app.retrieval.working_memory.history import count_messages, messages_between
from app.retrieval.working_memory.scratchpad import read_scratchpad

_LATEST = 10
_CHARACTERS = 8000


def held_texts(session: Session, episode: Episode) -> list[str]:
    columns = (
        EpisodeStep.whole_observation,
        EpisodeStep.state,
        cast(EpisodeStep.action, Text),
        EpisodeStep.result,
    )
    steps = session.execute(
        select(*(func.left(column, _CHARACTERS) for column in columns))
        .where(EpisodeStep.namespace_id == episode.namespace_id)
        .where(EpisodeStep.episode_id == episode.id)
        .where(EpisodeStep.position >= episode.step_count - _LATEST)
    )
    texts = [text for step in steps for text in step if text]
    count = count_messages(session, episode)
    texts += [each.content for each in messages_between(session, episode, count - _LATEST, count)]
    return [episode.task or "", read_scratchpad(session, episode).text, *texts]
