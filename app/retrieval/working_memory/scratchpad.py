"""The scratchpad: the agent's own notes, which each write replaces."""

from pydantic import Field
from sqlalchemy.orm import Session

from app.access import Caller, write
from app.episodes.redaction import scrub_texts
from app.episodes.secrets import redactor_of, remember_secrets
from app.episodes.views import EpisodePath
from app.errors import Conflict
from app.infra.db.tables import Episode, Scratchpad
from app.infra.registry import Registry
from app.retrieval.working_memory.write_checks import own_episode, require_open
from app.text import CleanText
from app.wire import MAX_INT32, Reply, RequestBody, check_text_size, example


class NewScratchpad(RequestBody):
    model_config = example(text="The order is W123. Still to do: the refund.", base_revision=2)

    text: CleanText
    base_revision: int | None = Field(
        None, ge=0, le=MAX_INT32, description="The one that you read. A stale one answers 409."
    )


class ScratchpadState(Reply):
    revision: int = Field(description="0 until it is first written.")


class ScratchpadView(ScratchpadState):
    text: str


def write_scratchpad(
    registry: Registry, caller: Caller, path: EpisodePath, request: NewScratchpad
) -> ScratchpadState:
    check_text_size("text", request.text, registry.settings.max_text_bytes)
    return _rewrite(registry, caller, path, request, registry.settings.max_nesting)


@write
def _rewrite(
    session: Session, caller: Caller, path: EpisodePath, request: NewScratchpad, max_nesting: int
) -> ScratchpadState:
    episode = own_episode(session, caller, path)
    redactor = redactor_of(episode.key, [episode])
    (text,) = scrub_texts([request.text], max_nesting, redactor)
    pad, base_revision = _find(session, episode), request.base_revision
    if text != pad.text:
        require_open(episode)
        if base_revision not in (None, pad.revision):
            raise Conflict(
                "stale_base_revision",
                f"The scratchpad is at revision {pad.revision}, not {base_revision}. "
                "Read the working memory again, and rewrite that.",
                revision=pad.revision,
            )
        pad.text, pad.revision = text, pad.revision + 1
        session.add(pad)
        remember_secrets(session, episode, redactor)
    return ScratchpadState(revision=pad.revision)


def read_scratchpad(session: Session, episode: Episode) -> ScratchpadView:
    return ScratchpadView.model_validate(_find(session, episode))


def _find(session: Session, episode: Episode) -> Scratchpad:
    key = {"namespace_id": episode.namespace_id, "episode_id": episode.id}
    return session.get(Scratchpad, key) or Scratchpad(**key, text="", revision=0)
