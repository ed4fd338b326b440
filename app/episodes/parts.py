"""The steps that one request brings: a whole episode, or one part of a long one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access import Caller, find_namespace
from app.episodes.formats.content import Json
from app.episodes.formats.messages import read_messages
from app.episodes.formats.transcript import Bookmark
from app.episodes.limits import check_size
from app.episodes.redaction import scrub
from app.episodes.secrets import redactor_of
from app.episodes.steps import Step
from app.episodes.storage import load_steps, store_late_results, store_steps
from app.episodes.typed_passwords import STEPS_SINCE_PAGE
from app.episodes.views import EpisodePath
from app.errors import Conflict
from app.infra.db.tables import Episode
from app.infra.registry import Registry
from app.settings import Settings

# A key of the stored bookmark: how many of the stored steps a re-sent transcript has repeated.
_REPEATED = "repeated_steps"


@dataclass(frozen=True)
class Part:
    # These replace all stored steps from `position` on.
    steps: list[Step]
    position: int
    # The `start` of the part after it. None for an episode that is sent whole.
    next_start: int | None
    # The stored steps just before these. Redaction looks for password fields on their pages.
    earlier: Sequence[Step] = ()

    # The other fields are for transcripts. A bookmark is the reader's state between two parts:
    # `follows` is the state before this part, and `bookmark` the state after it.
    first_request: str | None = None
    late_results: dict[int, str] = field(default_factory=dict)
    follows: Bookmark | None = None
    bookmark: Bookmark | None = None

    def to_scrub(self) -> list[Step]:
        """All of the part's texts as steps, so that a secret found in one is removed from all."""
        steps = [*self.steps, *(Step(action="", result=r) for r in self.late_results.values())]
        if mark := self.bookmark:
            steps.append(
                Step(action="", observation=mark.seen, thought=mark.thought, result=mark.said)
            )
        return steps

    def with_scrubbed(self, scrubbed: list[Step]) -> Self:
        steps, others = scrubbed[: len(self.steps)], scrubbed[len(self.steps) :]
        late = {at: step.result or "" for at, step in zip(self.late_results, others, strict=False)}
        bookmark = self.bookmark
        if bookmark:
            last = others[-1]
            texts = {"seen": last.observation, "thought": last.thought, "said": last.result}
            bookmark = bookmark.model_copy(update=texts)
        return replace(self, steps=steps, late_results=late, bookmark=bookmark)


def part_of_steps(
    session: Session, episode: Episode | None, steps: list[Step], start: int | None
) -> Part:
    if start is None:
        return Part(steps, 0, None)
    _refuse_gap(start, episode.step_count if episode else 0)
    return Part(steps, start, start + len(steps), _steps_before(session, episode, start))


def part_of_messages(
    session: Session, episode: Episode | None, messages: list[Json], start: int | None
) -> Part:
    follows = _bookmark_at(episode, start) if start else None
    position = _end_of_transcript(episode) if episode and follows else 0
    transcript = read_messages(messages, follows, position)
    return Part(
        transcript.steps,
        position,
        None if start is None else start + len(messages),
        _steps_before(session, episode, position),
        transcript.first_request,
        transcript.late_results,
        follows,
        bookmark=None if start is None else transcript.bookmark,
    )


def store_part(session: Session, episode: Episode, part: Part, settings: Settings) -> None:
    """The part was parsed before the episode was locked, so its position is checked again here."""
    _refuse_gap(part.position, episode.step_count)
    if part.follows:
        stored = _bookmark_at(episode, part.follows.messages_read)
        if (stored, _end_of_transcript(episode)) != (part.follows, part.position):
            raise Conflict(
                "episode_changed", "Another request changed the episode meanwhile. Send this again."
            )
    elif (
        part.next_start and part.steps and not part.bookmark and _is_stored(session, episode, part)
    ):
        # A repeat that arrives late must not remove the parts that came after it.
        return
    store_late_results(session, episode, part.late_results)
    if part.bookmark and _repeats_finished_transcript(session, episode, part):
        episode.bookmark = part.bookmark.model_dump() | {_REPEATED: part.position + len(part.steps)}
        return
    store_steps(session, episode, part.steps, part.position)
    episode.bookmark = part.bookmark and part.bookmark.model_dump()
    check_size(session, episode, settings)


def start_of_last_steps(
    registry: Registry, caller: Caller, path: EpisodePath, steps: list[Step]
) -> int | None:
    """The `start` for an agent's last steps, which may or may not repeat those that it saved."""
    if len(steps) > registry.settings.max_episode_steps:
        return None  # They will be refused wherever they start.
    with registry.db.read() as session:
        namespace = find_namespace(session, caller, path.namespace, "agent")
        own = select(Episode).filter_by(
            namespace_id=namespace.id, key=path.id, owner_id=caller.principal_id
        )
        if (episode := session.scalar(own)) is None:
            return None
        saved, redactor = load_steps(session, episode), redactor_of(path.id, [episode])
    _, steps = scrub(None, steps, registry.settings.max_nesting, redactor=redactor)
    if [step.action for step in steps[: len(saved)]] == [step.action for step in saved]:
        return None
    overlaps = range(min(len(saved), len(steps)), 0, -1)
    return len(saved) - next((n for n in overlaps if saved[-n:] == steps[:n]), 0)


def _repeats_finished_transcript(session: Session, episode: Episode, part: Part) -> bool:
    """Whether the part only repeats stored steps of a finished episode, and more steps follow.

    Those later steps must stay, or an interrupted re-send would leave half of a finished episode.
    The sender removes them with a part that has no messages.
    """
    end = part.position + len(part.steps)
    has_messages = part.next_start != (part.follows.messages_read if part.follows else 0)
    if episode.success is None or end >= episode.step_count or not has_messages:
        return False
    # The next part may hold the result of a call, or the call that the last words lead up to.
    end = part.bookmark.resumes_at(end) if part.bookmark else end
    return all(
        sent in (stored, stored.model_copy(update={"result": None}))
        for sent, stored in zip(
            part.steps, load_steps(session, episode, part.position, end), strict=False
        )
    )


def _end_of_transcript(episode: Episode) -> int:
    """The position of the step that the transcript's next part begins with."""
    mark = episode.bookmark or {}
    return Bookmark.model_validate(mark).resumes_at(mark.get(_REPEATED, episode.step_count))


def _is_stored(session: Session, episode: Episode, part: Part) -> bool:
    end = part.position + len(part.steps)
    return load_steps(session, episode, part.position, end) == part.steps


def _steps_before(session: Session, episode: Episode | None, position: int) -> list[Step]:
    return load_steps(session, episode, position - STEPS_SINCE_PAGE, position) if episode else []


def _bookmark_at(episode: Episode | None, start: int) -> Bookmark:
    """Messages are stored as steps, so a transcript can be continued only from its end."""
    bookmark = Bookmark.model_validate((episode and episode.bookmark) or {})
    count = bookmark.messages_read
    _refuse_gap(start, count)
    if start < count:
        raise Conflict(
            "position_taken",
            f"`start` is {start}, but {count} messages are stored. Go on from there, or replace "
            "them all from `start` 0.",
            stored=count,
        )
    return bookmark


def _refuse_gap(start: int, count: int) -> None:
    if start > count:
        raise Conflict(
            "position_skipped",
            f"`start` is {start}, but the parts that are stored hold {count}. Send the missing "
            f"ones first, with `start` {count}.",
            stored=count,
        )
