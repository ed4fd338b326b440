"""The history: the dialogue, which is only appended to. Each message of the user starts a turn."""

from dataclasses import dataclass
from functools import partial

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from app.access import Caller, write
from app.episodes.limits import check_count, check_size
from app.episodes.redaction import scrub_texts
from app.episodes.secrets import redactor_of, remember_secrets
from app.episodes.views import EpisodePath
from app.infra.db.tables import Episode, HistoryEntry, Speaker
from app.infra.registry import Registry
from app.retrieval.working_memory.write_checks import not_yet_stored, own_episode, require_open
from app.settings import Settings
from app.text import CleanText
from app.wire import MAX_INT32, Reply, RequestBody, check_text_size, example


class HistoryMessage(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    role: Speaker
    content: CleanText


class NewMessages(RequestBody):
    model_config = example(messages=[{"role": "user", "content": "Make it two tickets."}])

    messages: list[HistoryMessage]
    start: int | None = Field(
        None, ge=0, le=MAX_INT32, description="The first one's position. It makes a repeat safe."
    )


class HistoryState(Reply):
    message_count: int


@dataclass(frozen=True)
class Turn:
    # What the user said last, if anything.
    request: str | None
    first_step: int


def append_history(
    registry: Registry, caller: Caller, path: EpisodePath, request: NewMessages
) -> HistoryState:
    settings = registry.settings
    check_count(len(request.messages), "messages", settings)
    for at, message in enumerate(request.messages):
        check_text_size(f"messages[{at}].content", message.content, settings.max_text_bytes)
    return _append(registry, caller, path, request.messages, request.start, settings)


@write
def _append(
    session: Session,
    caller: Caller,
    path: EpisodePath,
    messages: list[HistoryMessage],
    start: int | None,
    settings: Settings,
) -> HistoryState:
    episode = own_episode(session, caller, path)
    redactor = redactor_of(episode.key, [episode])
    texts = scrub_texts([message.content for message in messages], settings.max_nesting, redactor)
    messages = [
        HistoryMessage(role=message.role, content=text)
        for message, text in zip(messages, texts, strict=True)
    ]
    count = count_messages(session, episode)
    if new := not_yet_stored(messages, start, count, partial(messages_between, session, episode)):
        require_open(episode)
        check_count(count + len(new), "messages", settings)
        session.add_all(
            HistoryEntry(
                **_of(episode), **dict(message), position=at, step_count=episode.step_count
            )
            for at, message in enumerate(new, count)
        )
        check_size(session, episode, settings)
        remember_secrets(session, episode, redactor)
    return HistoryState(message_count=count + len(new))


def count_messages(session: Session, episode: Episode) -> int:
    last = session.scalar(select(func.max(HistoryEntry.position)).filter_by(**_of(episode)))
    return 0 if last is None else last + 1


def messages_between(
    session: Session, episode: Episode, start: int, end: int
) -> list[HistoryMessage]:
    rows = session.scalars(
        select(HistoryEntry)
        .filter_by(**_of(episode))
        .where(HistoryEntry.position >= start, HistoryEntry.position < end)
        .order_by(HistoryEntry.position)
    )
    return [HistoryMessage.model_validate(row) for row in rows]


def present_turn(session: Session, episode: Episode) -> Turn:
    opening = session.scalar(
        select(HistoryEntry)
        .filter_by(**_of(episode), role="user")
        .order_by(HistoryEntry.position.desc())
        .limit(1)
    )
    if opening is None:
        return Turn(None, 0)
    # A PUT may have replaced the steps by fewer.
    return Turn(opening.content, min(opening.step_count, episode.step_count))


def settle_turns(session: Session, episode: Episode) -> None:
    """Call this before appending steps. A PUT may have left fewer steps than a turn starts at."""
    session.execute(
        update(HistoryEntry)
        .filter_by(**_of(episode))
        .where(HistoryEntry.step_count > episode.step_count)
        .values(step_count=episode.step_count)
    )


def _of(episode: Episode) -> dict[str, int]:
    return {"namespace_id": episode.namespace_id, "episode_id": episode.id}
