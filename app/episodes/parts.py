"""The steps that one request brings: a whole run, or one part of a long one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from sqlalchemy.orm import Session

from app.episodes.formats.messages import Bookmark, Json, read_messages
from app.episodes.limits import check_size
from app.episodes.steps import Step
from app.episodes.storage import load_steps, store_late_results, store_steps
from app.episodes.typed_passwords import STEPS_SINCE_PAGE
from app.errors import Conflict
from app.infra.db.tables import Episode
from app.settings import Settings


@dataclass(frozen=True)
class Part:
    # They replace all steps from `position` on.
    steps: list[Step]
    position: int
    # The `start` of the part after it. None for a run that is sent whole.
    next_start: int | None
    # The stored steps just before it, whose pages redaction needs.
    earlier: Sequence[Step] = ()

    # The rest is for transcripts. A part goes on from one bookmark, and leaves another.
    first_request: str | None = None
    late_results: dict[int, str] = field(default_factory=dict)
    follows: Bookmark | None = None
    bookmark: Bookmark | None = None

    def to_scrub(self) -> list[Step]:
        """All of its text as steps, so that a secret named in one place goes from the others."""
        steps = [*self.steps, *(Step(action="", result=r) for r in self.late_results.values())]
        if mark := self.bookmark:
            steps.append(Step(action="", observation=mark.seen, thought=mark.thought))
        return steps

    def with_scrubbed(self, scrubbed: list[Step]) -> Self:
        steps, others = scrubbed[: len(self.steps)], scrubbed[len(self.steps) :]
        late = {at: step.result or "" for at, step in zip(self.late_results, others, strict=False)}
        bookmark = self.bookmark and self.bookmark.model_copy(
            update={"seen": others[-1].observation, "thought": others[-1].thought}
        )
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
    position = episode.step_count if episode and follows else 0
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
    """The part was read before the episode was locked, so its place is checked again."""
    _refuse_gap(part.position, episode.step_count)
    if part.follows:
        stored = _bookmark_at(episode, part.follows.messages_read)
        if (stored, episode.step_count) != (part.follows, part.position):
            raise Conflict(
                "episode_changed", "Another request changed the episode meanwhile. Send this again."
            )
    elif part.next_start and not part.bookmark and _is_stored(session, episode, part):
        # A repeat that arrives late must not remove the parts that came after it.
        return
    store_late_results(session, episode, part.late_results)
    store_steps(session, episode, part.steps, part.position)
    episode.bookmark = part.bookmark and part.bookmark.model_dump()
    check_size(session, episode, settings)


def _is_stored(session: Session, episode: Episode, part: Part) -> bool:
    end = part.position + len(part.steps)
    return load_steps(session, episode, part.position, end) == part.steps


def _steps_before(session: Session, episode: Episode | None, position: int) -> list[Step]:
    return load_steps(session, episode, position - STEPS_SINCE_PAGE, position) if episode else []


def _bookmark_at(episode: Episode | None, start: int) -> Bookmark:
    """Messages are not kept as they came, so a transcript can only go on from its end."""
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
