"""What an episode remembers of its secrets, and redacting again what it has stored.

One request may show a value to be a secret, while an earlier or a later one only repeats it.
"""

from collections.abc import Sequence

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from app.episodes.recall_index.indexing import index_again
from app.episodes.redaction import ANY_NESTING, scrub
from app.episodes.storage import load_steps, store_steps
from app.episodes.tasks import release_task
from app.episodes.traces.storage import redact_traces
from app.infra import jobs
from app.infra.db.tables import Episode, Experience, HistoryEntry, ModelReading, Scratchpad
from app.infra.job_types import RedactLateSecrets
from app.skill_format import Redactor
from app.tasks.corpus import remember_task
from app.tasks.corpus.task_vectors import offer_as_example
from app.tasks.links.votes import cast_episode_votes, places_of_votes, restore_votes

# An episode may get a new cookie at every step, so it keeps only this many of its first
# fingerprints and this many of its latest.
_KEPT_AT_EACH_END = 500
# An episode with more steps is redacted again by a job, which handles a burst of secrets at once.
_STEPS_READ_AT_ONCE = 200


def redactor_of(key: str, same_id: Sequence[Episode], *, only_echoes: bool = False) -> Redactor:
    known = (each for episode in same_id for each in episode.secret_fingerprints or ())
    return Redactor(key, known, only_echoes=only_echoes)


def find_redactor(session: Session, owner_id: int, key: str) -> Redactor:
    same_id = select(Episode).filter_by(owner_id=owner_id, key=key)
    return redactor_of(key, session.scalars(same_id).all())


def remember_secrets(
    session: Session, episode: Episode, redactor: Redactor, *, is_first_write: bool = False
) -> None:
    """Keep the redactor's new fingerprints, and remove those secrets from what is already stored.

    Call this under the episode's lock, after storing the text that the redactor has cleaned.
    """
    known = set(episode.secret_fingerprints or ())
    # The sets also differ if a concurrent request added a secret after this redactor was made.
    if redactor.fingerprints == known:
        return
    keep_fingerprints(episode, redactor)
    is_long = episode.step_count > _STEPS_READ_AT_ONCE
    if not is_first_write and not is_long:
        everything = known | redactor.fingerprints
        redact_episode(session, episode, Redactor(episode.key, everything, only_echoes=True))
    if (is_long and not is_first_write) or _has_reports(session, episode):
        jobs.enqueue(
            session, RedactLateSecrets(owner_id=episode.owner_id, key=episode.key), delay=1
        )


def keep_fingerprints(episode: Episode, redactor: Redactor) -> None:
    known = episode.secret_fingerprints or []
    learned = sorted(redactor.fingerprints.difference(known))
    episode.secret_fingerprints = at_both_ends([*known, *learned]) or None


def at_both_ends(fingerprints: list[bytes]) -> list[bytes]:
    first, others = fingerprints[:_KEPT_AT_EACH_END], fingerprints[_KEPT_AT_EACH_END:]
    return [*first, *others[-_KEPT_AT_EACH_END:]]


def redact_episode(session: Session, episode: Episode, redactor: Redactor) -> None:
    """Redact the episode's task, steps, working memory and derived data. Needs its lock."""
    owner = {"namespace_id": episode.namespace_id, "episode_id": episode.id}
    history = session.scalars(select(HistoryEntry).filter_by(**owner)).all()
    pad = session.scalar(select(Scratchpad).filter_by(**owner))
    mark = episode.bookmark or {}
    unanswered = {name: mark[name] for name in ("seen", "thought", "said") if mark.get(name)}
    redactor.read([[entry.content for entry in history], pad and pad.text, unanswered])
    stored = load_steps(session, episode)
    task, steps = scrub(episode.task, stored, ANY_NESTING, redactor=redactor)

    for entry in history:
        entry.content = redactor.text(entry.content)
    # A model's notes on the episode wait here until induction publishes them as a skill.
    for reading in session.scalars(select(ModelReading).filter_by(**owner)).all():
        reading.notes = redactor.json(reading.notes)
    if pad:
        pad.text = redactor.text(pad.text)
    if unanswered:
        episode.bookmark = mark | redactor.json(unanswered)
    redact_traces(session, episode, redactor)
    has_new_task = task != episode.task
    if task and has_new_task:
        _replace_task(session, episode, task)
    if steps != stored:
        store_steps(session, episode, steps)
    elif has_new_task:
        index_again(session, episode)


def _replace_task(session: Session, episode: Episode, task: str) -> None:
    namespace_id, replaced = episode.namespace_id, episode.task_key
    episode.task, episode.task_key = task, remember_task(session, namespace_id, task)
    moved = places_of_votes(session, namespace_id, [episode.id])
    release_task(session, namespace_id, replaced)
    cast_episode_votes(session, [episode])
    restore_votes(session, namespace_id, moved)
    if episode.success and episode.step_count and episode.task_key:
        offer_as_example(session, namespace_id, episode.task_key)


def _has_reports(session: Session, episode: Episode) -> bool:
    reported = exists().where(
        (Episode.owner_id == episode.owner_id) & (Episode.key == episode.key),
        (Experience.namespace_id == Episode.namespace_id) & (Experience.episode == Episode.key),
    )
    return bool(session.scalar(select(reported)))
