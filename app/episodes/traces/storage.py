"""The stored spans of episodes: finding them, redacting them again, and erasing them."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import Select, delete, exists, func, select
from sqlalchemy.orm import Session

from app.episodes.redaction import ANY_NESTING
from app.episodes.traces.redaction import scrub_spans
from app.episodes.traces.runs import runs_by_episode
from app.episodes.traces.spans import dump_spans, load_spans
from app.infra.db.tables import Episode, Trace, TracedEpisode
from app.infra.registry import Registry
from app.skill_format import Redactor

# Spans that have made no episode wait this long for the rest of their run.
UNUSED_LIFETIME = timedelta(days=1)

_OF_TRACE = (TracedEpisode.namespace_id == Trace.namespace_id) & (TracedEpisode.trace == Trace.name)


def traces_of(namespace_id: int, episode_ids: Sequence[int]) -> Select[Trace]:
    linked = select(TracedEpisode.trace).where(
        TracedEpisode.namespace_id == namespace_id, TracedEpisode.episode_id.in_(episode_ids)
    )
    found = select(Trace).where(Trace.namespace_id == namespace_id, Trace.name.in_(linked))
    return found.order_by(Trace.name)


def redact_traces(session: Session, episode: Episode, redactor: Redactor) -> None:
    """Needs the episode's lock."""
    for trace in session.scalars(traces_of(episode.namespace_id, [episode.id]).with_for_update()):
        spans = load_spans(trace.spans or "[]")
        scrub_spans(spans, ANY_NESTING, redactor)
        trace.spans = trace.spans and dump_spans(spans)


def erase_traces(session: Session, namespace_id: int, episode_ids: Sequence[int]) -> None:
    """Call this before the episodes are deleted. Their traces' ids stay, so that a span which is
    sent again cannot bring them back.
    """
    for trace in session.scalars(traces_of(namespace_id, episode_ids).with_for_update()).all():
        linked = session.execute(
            select(Episode.id, Episode.key)
            .join(TracedEpisode)
            .where(TracedEpisode.namespace_id == namespace_id, TracedEpisode.trace == trace.name)
        ).all()
        doomed = [key for id, key in linked if id in episode_ids]
        if len(doomed) == len(linked):
            trace.spans = trace.secret_fingerprints = None
            continue
        spans = load_spans(trace.spans or "[]")
        episodes = runs_by_episode(spans, trace.name)
        for run in (run for key in doomed for run in episodes.get(key, ())):
            for span in run.spans or run.marks:
                span.erase()
        trace.spans = dump_spans(spans)


def forget_unused_traces(registry: Registry) -> None:
    with registry.db.transaction() as session:
        session.execute(
            delete(Trace).where(
                Trace.unused_since < func.now() - UNUSED_LIFETIME, ~exists().where(_OF_TRACE)
            )
        )
