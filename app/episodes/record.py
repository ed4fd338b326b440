"""Recording an episode: its task, its steps and how it ended."""

from datetime import UTC, datetime
from typing import Any

from pydantic import ConfigDict, Field, StrictBool
from sqlalchemy.orm import Session

from app import jobs
from app.access import Caller, find_namespace, write
from app.corpus import remember_task
from app.episodes.draws import update_draws
from app.episodes.messages import read_messages
from app.episodes.ownership import claim, lock_run
from app.episodes.redaction import is_redaction_of, scrub
from app.episodes.steps import Step
from app.episodes.storage import store_steps
from app.episodes.tasks import redact_reported_tasks, release_task
from app.episodes.views import EpisodePath, EpisodeState, state_fields
from app.errors import Conflict, Invalid, TooLarge
from app.links.task_vectors import offer_as_example
from app.links.votes import Places, link_run, places_of_votes, restore_votes
from app.packages import redact
from app.registry import Registry
from app.states.indexing import index_again
from app.text import CleanText
from app.wire import ModelName, RequestBody, check_text_size, example


class EpisodeReport(RequestBody):
    model_config = example(task="Add an index to orders", success=True) | ConfigDict(extra="ignore")

    task: CleanText | None = Field(None, description="Needed unless the id is already in use.")
    success: StrictBool | None = Field(None, description="Ends the episode. It cannot be changed.")
    model: ModelName | None = Field(None, description="The agent's model. Best sent at the start.")
    steps: list[Step] | None = Field(None, description="They replace any that were sent before.")
    messages: list[dict[str, Any]] | None = Field(
        None, description="Instead of `steps`: an OpenAI or Anthropic transcript."
    )


class RecordedEpisode(EpisodeState):
    created: bool


def record_episode(
    registry: Registry, caller: Caller, path: EpisodePath, report: EpisodeReport
) -> RecordedEpisode:
    """What the report leaves out stays as it is."""
    settings = registry.settings
    with registry.db.read() as session:
        find_namespace(session, caller, path.namespace, "agent")
    check_text_size("task", report.task, settings.max_text_bytes)
    task, steps, first_request = (report.task or "").strip(), report.steps, None
    if report.messages is not None:
        if steps:
            raise Invalid("invalid_request", "Send `steps` or `messages`, not both.")
        transcript = read_messages(report.messages)
        steps, first_request = transcript.steps, transcript.first_request
    if steps and len(steps) > settings.max_episode_steps:
        raise TooLarge(
            "too_many_steps",
            f"The episode has {len(steps):,} steps, and the limit is "
            f"{settings.max_episode_steps:,} (SKILLYARD_MAX_EPISODE_STEPS). Send it in parts.",
        )
    text, clean_steps = scrub(task or first_request, steps or [], settings.max_nesting)
    # A first message can hold a whole document, which is no reason to lose the run.
    text = (text or "").strip().encode()[: settings.max_text_bytes].decode(errors="ignore")
    clean = {
        "task": text or None,
        "steps": None if steps is None else clean_steps,
        "model": redact(report.model) if report.model else None,
    }
    return _record(registry, caller, path, report.model_copy(update=clean), keep_task=not task)


@write
def _record(
    session: Session, caller: Caller, path: EpisodePath, report: EpisodeReport, *, keep_task: bool
) -> RecordedEpisode:
    namespace = find_namespace(session, caller, path.namespace, "agent")
    run = lock_run(session, caller, path.id)
    in_use = bool(run)
    episode = claim(session, caller, run, namespace.id, path.id)
    if report.task is None and not in_use:
        raise Invalid(
            "task_required", "A new episode needs a `task`: what the agent set out to do."
        )
    # A stub's outcome may have been reported in another namespace.
    parts = [episode] if episode.task or report.task else run
    if report.success is not None and any(part.success is (not report.success) for part in parts):
        raise Conflict(
            "outcome_already_reported",
            f"The episode {path.id!r} already ended with success={str(not report.success).lower()}."
            " An outcome cannot be changed; use a new id for another attempt.",
        )

    known = episode.task_key, episode.success
    created = episode.task is None and report.task is not None
    # Clients repeat the task when they finish, without the steps that gave its secret away.
    is_new = report.task is not None and not is_redaction_of(episode.task or "", report.task)
    moved: Places = []
    if is_new and (created or not keep_task):
        episode.task, replaced = report.task, episode.task_key
        episode.task_key = remember_task(session, namespace.id, report.task or "")
        if replaced not in (None, episode.task_key):
            moved = places_of_votes(session, namespace.id, [episode.id])
        redact_reported_tasks(session, report.task or "", run)
        release_task(session, namespace.id, replaced)
        if report.steps is None and episode.step_count:
            index_again(session, episode)
    if report.steps is not None:
        store_steps(session, episode, report.steps)
    episode.model = report.model or episode.model
    if report.success is not None and episode.success is None:
        episode.success, episode.finished_at = report.success, datetime.now(UTC)
    if namespace.induce_online and (report.steps or report.success is not None):
        jobs.enqueue(session, "induce_online", delay=2, namespace_id=namespace.id)
    stubs = [other for other in run if other.task is None and other is not episode]
    update_draws(session, [episode, *stubs], model=episode.model, success=report.success)
    if in_use and known != (episode.task_key, episode.success):
        link_run(session, [episode, *stubs])
        restore_votes(session, namespace.id, moved)
    if episode.success and episode.step_count and episode.task_key:
        offer_as_example(session, namespace.id, episode.task_key)
    return RecordedEpisode(**state_fields(namespace.name, episode), created=created)
