"""What a model has not read yet: turns of coding sessions, and stretches of other episodes."""

from collections.abc import Iterator, Sequence

from sqlalchemy import select

from app.infra.db.tables import Episode, ModelReading
from app.infra.registry import Registry
from app.learning.induction.batch import Batch
from app.learning.induction.with_model.stretches import TOKENS_PER_STEP, Stretch, by_subtask, whole
from app.learning.induction.with_model.turns import Turn, by_turn

# The readings of turns are stored under this method, apart from those that give notes.
TURNS = "turns"
# After so many failed inductions a part is passed over, so that it costs no more requests.
MAX_FAILURES = 3
IS_CODING_SESSION = Episode.agent.in_(["claude-code", "codex"])

Part = Stretch | Turn


def unread_parts(registry: Registry, batch: Batch) -> Iterator[tuple[Part, int]]:
    """The unread parts of at most `max_episodes` episodes, oldest first, with failure counts."""
    method, model = batch.options.method, registry.settings.chat_model
    with registry.db.read() as session:
        rows = session.execute(
            select(
                *(ModelReading.episode_id, ModelReading.stretch),
                *(ModelReading.model, ModelReading.failures, ModelReading.induction_id),
            )
            .filter_by(namespace_id=batch.namespace_id)
            .where(ModelReading.method.in_([method, TURNS] if method == "notes" else [method]))
        ).all()
        coding = select(Episode.id, Episode.project).filter_by(namespace_id=batch.namespace_id)
        projects = {row.id: row.project for row in session.execute(coding.where(IS_CODING_SESSION))}
    failures = {row[:2]: row.failures for row in rows if row.model == model}
    done = {row[:2] for row in rows if not row.failures or row.induction_id == batch.induction_id}
    done |= {key for key, count in failures.items() if count >= MAX_FAILURES}
    begun = {row.episode_id for row in rows if row.induction_id == batch.induction_id}

    for episode, steps in batch.read(registry.db):
        parts: Sequence[Part]
        if method == "task_notes":
            parts = whole(episode, steps)
        elif method == "notes" and episode.id in projects:
            parts = by_turn(episode, projects[episode.id], steps)
        else:
            max_steps = registry.settings.chat_input_tokens // TOKENS_PER_STEP
            parts = by_subtask(episode, steps, max_steps)
        for part in parts:
            if (key := (episode.id, part.key)) not in done:
                begun.add(episode.id)
                if len(begun) > batch.options.max_episodes:
                    return
                yield part, failures.get(key, 0)
