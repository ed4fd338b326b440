"""Having the model read what it has not read yet. Each reply is kept, so no work is lost."""

import time

from sqlalchemy import select

from app.infra.db.tables import Episode, ModelReading
from app.infra.providers.chat import BadReply, Chat
from app.infra.registry import Registry
from app.learning.induction.batch import Batch
from app.learning.induction.with_model.notes import Note
from app.learning.induction.with_model.prompts import ask_for_notes
from app.learning.induction.with_model.stretches import Stretch, by_subtask, whole

# After so many failed inductions a stretch is passed over, so that it cannot block the rest.
MAX_FAILURES = 3
TURN_SECONDS = 15


class TimeSliceOver(Exception):
    """Raised with episodes still unread, so that other jobs can run and the server can stop."""


def read_new_episodes(registry: Registry, chat: Chat, batch: Batch) -> None:
    method = batch.options.method
    with registry.db.read() as session:
        rows = session.execute(
            select(
                ModelReading.episode_id,
                ModelReading.stretch,
                ModelReading.model,
                ModelReading.failures,
                ModelReading.induction_id,
            ).filter_by(namespace_id=batch.namespace_id, method=method)
        ).all()
    done = {row[:2] for row in rows if not row.failures}
    failures = {row[:2]: row.failures for row in rows if row.model == chat.model}
    done |= {key for key, count in failures.items() if count >= MAX_FAILURES}

    cut = whole if method == "task_notes" else by_subtask
    begun = {row.episode_id for row in rows if row.induction_id == batch.induction_id}
    deadline = None
    for episode, steps in batch.read(registry.db):
        unread = [part for part in cut(episode, steps) if (episode.id, part.key) not in done]
        if unread:
            begun.add(episode.id)
        if len(begun) > batch.options.max_episodes:
            return
        for stretch in unread:
            if deadline is not None and time.monotonic() > deadline:
                raise TimeSliceOver
            deadline = deadline or time.monotonic() + TURN_SECONDS
            try:
                notes = ask_for_notes(chat, method, stretch)
            except BadReply:
                count = failures.get((episode.id, stretch.key), 0) + 1
                _keep(registry, chat, batch, stretch, [], failures=count)
                raise
            _keep(registry, chat, batch, stretch, notes, failures=0)


def _keep(
    registry: Registry, chat: Chat, batch: Batch, stretch: Stretch, notes: list[Note], failures: int
) -> None:
    key = {
        "method": batch.options.method,
        "stretch": stretch.key,
        "induction_id": batch.induction_id,
    }
    outcome = {"model": chat.model, "failures": failures, "notes": [n.model_dump() for n in notes]}
    episode = (batch.namespace_id, stretch.episode.id)
    with registry.db.transaction() as session:
        # It may have been deleted while the model was reading.
        if session.get(Episode, episode, with_for_update={"read": True, "of": Episode}):
            session.merge(
                ModelReading(namespace_id=episode[0], episode_id=episode[1], **key, **outcome)
            )
