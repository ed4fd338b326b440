"""The steps behind a draft, as the agent that writes it up may see them."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from pydantic import Field
from sqlalchemy import insert, literal, select
from sqlalchemy.orm import Session

from app.access import Caller
from app.episodes.recall_index.elements import RawAction
from app.episodes.sharing import Audience, Mask
from app.episodes.steps import Step, as_text
from app.episodes.storage import load_steps
from app.episodes.talk import is_talk
from app.infra.db.database import driver_connection
from app.infra.db.tables import Episode, VersionKey, VersionSource
from app.infra.registry import Registry
from app.wire import Reply

MAX_EXCERPTS = 5
_MAX_STEPS_READ = 120
_MAX_STEPS_SHOWN = 15
_MAX_CHARACTERS = 300
# A coding session's result for a call that is recorded without its contents, such as a read.
_UNTOLD = "Done"


class Excerpt(Reply):
    task: str | None = Field(description="For the episode's owner and reviewers only.")
    steps: list[str] = Field(description="In others' episodes, private values are variables.")


def load_excerpts(
    registry: Registry, session: Session, caller: Caller, version: VersionKey, draft: str
) -> list[Excerpt]:
    """The caller's own episodes come first, since their steps can be shown unmasked."""
    sources = select(VersionSource).filter_by(**version._asdict())
    rows = session.execute(
        sources.add_columns(Episode)
        .join_from(VersionSource, Episode)
        .order_by(Episode.owner_id != caller.principal_id, Episode.id.desc())
        .limit(MAX_EXCERPTS)
    ).all()
    audience, excerpts = Audience(registry, driver_connection(session), [draft]), []
    for source, episode in rows:
        is_open = episode.owner_id == caller.principal_id or caller.has_role("reviewer")
        first = source.first_step or 0
        last = episode.step_count if source.last_step is None else source.last_step
        steps = load_steps(session, episode, first, min(last + 1, first + _MAX_STEPS_READ))
        lines = _lines(steps, Mask() if is_open else audience.mask(version.namespace_id))
        excerpts.append(
            Excerpt(
                task=_short(episode.task) if is_open and episode.task else None,
                steps=list(islice((line for line, _ in groupby(lines)), _MAX_STEPS_SHOWN)),
            )
        )
    return excerpts


def copy_sources(session: Session, draft: VersionKey, number: int) -> None:
    """The written version rests on the same episodes as its draft."""
    copied = ("namespace_id", "skill_id", "episode_id", "first_step", "last_step")
    rows = select(*(getattr(VersionSource, name) for name in copied), literal(number))
    of_draft = rows.filter_by(**draft._asdict())
    session.execute(insert(VersionSource).from_select([*copied, "number"], of_draft))


def _lines(steps: Sequence[Step], mask: Mask) -> Iterator[str]:
    for step in steps:
        action: RawAction = (
            step.action if isinstance(step.action, str) else step.action.model_dump()
        )
        if is_talk(action) or step.result == _UNTOLD:
            continue
        shown = mask.action(action)
        told = shown if isinstance(shown, str) else f"{shown['name']} {as_text(shown['arguments'])}"
        result = step.result and mask.result(step.result[: 10 * _MAX_CHARACTERS], action)
        yield _short(told) + (f" => {_short(result)}" if result else "")


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _MAX_CHARACTERS else line[:_MAX_CHARACTERS] + "…"
