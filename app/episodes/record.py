"""Recording an episode: its task, its steps and how it ended."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from pydantic import ConfigDict, Field, StrictBool
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access import Caller, find_namespace, write
from app.access.idempotency import checks_then_writes
from app.episodes.facts import Facts, store_facts
from app.episodes.limits import check_count
from app.episodes.ownership import claim, lock_episodes
from app.episodes.parts import Part, part_of_messages, part_of_steps, store_part
from app.episodes.recall_index.indexing import index_again
from app.episodes.redaction import is_redaction_of, scrub
from app.episodes.secrets import find_redactor, remember_secrets
from app.episodes.skills import add_used, backdate_uses
from app.episodes.steps import Step
from app.episodes.tasks import release_task
from app.episodes.trial_outcomes import expect_no_outcome, update_draws
from app.episodes.views import EpisodePath, EpisodeState, state_fields
from app.errors import Conflict, Invalid, TooLarge
from app.infra import jobs
from app.infra.db.tables import Episode, Namespace
from app.infra.job_types import InduceOnline
from app.infra.registry import Registry
from app.settings import Settings
from app.skill_format import Redactor, redact_text
from app.tasks.corpus import remember_task
from app.tasks.corpus.task_vectors import offer_as_example
from app.tasks.links.votes import Places, cast_episode_votes, places_of_votes, restore_votes
from app.text import CleanText, cut_to_bytes
from app.wire import MAX_INT32, ModelName, check_text_size, example

_READ_WHEN_REFUSED = 2000


class EpisodeReport(Facts):
    model_config = example(task="Add an index to orders", success=True) | ConfigDict(extra="ignore")

    task: CleanText | None = Field(None, description="A new episode needs this or `agent`.")
    success: StrictBool | None = Field(None, description="Ends the episode. It cannot be changed.")
    score: float | None = Field(
        None,
        ge=0,
        le=1,
        description="How well it went. Trials take it in place of `success`. It cannot be changed.",
    )
    model: ModelName | None = Field(None, description="The agent's model. Best sent at the start.")
    steps: list[Step] | None = Field(None, description="They replace those from `start` on.")
    messages: list[dict[str, Any]] | None = Field(
        None, description="Instead of `steps`: a transcript from a model API or a framework."
    )
    start: int | None = Field(
        None,
        ge=0,
        le=MAX_INT32,
        description="For a run that is sent in parts: how many steps, or messages, came before "
        "these. Without it they replace all that were sent before.",
    )


class RecordedEpisode(EpisodeState):
    created: bool
    next_start: int | None = Field(None, description="After a part, the `start` of the next one.")


@dataclass(frozen=True)
class Change:
    """A parsed and redacted `EpisodeReport`. A field that is None leaves the stored value."""

    task: str | None
    # False for a task that only names a new episode, and never replaces a stored one.
    replaces_task: bool
    part: Part | None
    model: str | None
    success: bool | None
    score: float | None
    facts: Facts
    # The redactor that cleaned this change, and so knows its secrets.
    redactor: Redactor


@checks_then_writes
def record_episode(
    registry: Registry, caller: Caller, path: EpisodePath, report: EpisodeReport
) -> RecordedEpisode:
    """What the report leaves out stays as it is."""
    try:
        change = _prepare(registry, caller, path, report)
        return _record(registry, caller, path, change, registry.settings)
    except TooLarge as error:
        if report.success is None and report.score is None:
            raise
        _record_outcome_alone(registry, caller, path, report)
        detail = f"{error.detail} The outcome was recorded, and no step of this request."
        raise TooLarge(error.code, detail, **error.extra, outcome_recorded=True) from None


def _record_outcome_alone(
    registry: Registry, caller: Caller, path: EpisodePath, report: EpisodeReport
) -> None:
    """Trials count silence as failure, so an oversized episode must still have its outcome."""
    # The steps can show a part of the task to be a secret. Reading all would make a refusal slow.
    first = {"steps": report.steps, "messages": report.messages}
    report = report.model_copy(update={k: v and v[:_READ_WHEN_REFUSED] for k, v in first.items()})
    change = _clean(registry, caller, path, report, _read_part(registry, caller, path, report))
    change = replace(change, part=None, replaces_task=False)
    # The idempotency key is dropped. Otherwise this write's reply would be stored under it, and a
    # retry would get a success in place of the refusal.
    _record(registry, replace(caller, request_key=None), path, change, registry.settings)


def _prepare(
    registry: Registry, caller: Caller, path: EpisodePath, report: EpisodeReport
) -> Change:
    part = _read_part(registry, caller, path, report)
    check_text_size("task", report.task, registry.settings.max_text_bytes)
    if part:
        check_count(part.position + len(part.steps), "steps", registry.settings)
    return _clean(registry, caller, path, report, part)


def _read_part(
    registry: Registry, caller: Caller, path: EpisodePath, report: EpisodeReport
) -> Part | None:
    if report.steps and report.messages is not None:
        raise Invalid("invalid_request", "Send `steps` or `messages`, not both.")
    with registry.db.read() as session:
        namespace = find_namespace(session, caller, path.namespace, "agent")
        own = select(Episode).filter_by(
            namespace_id=namespace.id, key=path.id, owner_id=caller.principal_id
        )
        episode = session.scalar(own) if report.start else None
        if report.messages is not None:
            return part_of_messages(session, episode, report.messages, report.start)
        if report.steps is not None:
            return part_of_steps(session, episode, report.steps, report.start)
    return None


def _clean(
    registry: Registry, caller: Caller, path: EpisodePath, report: EpisodeReport, part: Part | None
) -> Change:
    settings, given = registry.settings, (report.task or "").strip()
    task = given or (part.first_request if part else None)
    steps = part.to_scrub() if part else []
    with registry.db.read() as session:
        redactor = find_redactor(session, caller.principal_id, path.id)
    task, steps = scrub(task, steps, settings.max_nesting, part.earlier if part else (), redactor)
    return Change(
        # A first message can hold a whole document, which is no reason to lose the episode.
        task=cut_to_bytes((task or "").strip(), settings.max_text_bytes) or None,
        replaces_task=bool(given),
        part=part and part.with_scrubbed(steps),
        model=redact_text(report.model) if report.model else None,
        success=report.success,
        score=report.score,
        facts=report,
        redactor=redactor,
    )


@write
def _record(
    session: Session, caller: Caller, path: EpisodePath, change: Change, settings: Settings
) -> RecordedEpisode:
    namespace = find_namespace(session, caller, path.namespace, "agent")
    same_id = lock_episodes(session, caller, path.id)
    in_use = bool(same_id)
    episode = claim(session, caller, same_id, namespace.id, path.id)
    was_stub = episode.is_stub
    apply_change(session, caller, namespace, episode, same_id, change, settings, in_use=in_use)
    return RecordedEpisode(
        **state_fields(namespace.name, episode),
        created=was_stub and not episode.is_stub,
        next_start=change.part and change.part.next_start,
    )


def apply_change(
    session: Session,
    caller: Caller,
    namespace: Namespace,
    episode: Episode,
    same_id: list[Episode],
    change: Change,
    settings: Settings,
    *,
    in_use: bool,
) -> None:
    """The episode is locked and claimed. `in_use` says whether its id was known before that."""
    _check(episode, same_id, change, in_use=in_use)
    linked_by = episode.task_key, episode.success
    moved_votes = _set_task(session, episode, change)
    if change.part:
        store_part(session, episode, change.part, settings)
    _set_facts(session, caller, episode, same_id, change.facts)
    stubs = [other for other in same_id if other.is_stub and other is not episode]
    if change.facts.expects_outcome is False:
        expect_no_outcome(session, [episode, *stubs])
    _set_outcome(session, episode, stubs, change)
    if in_use and linked_by != (episode.task_key, episode.success):
        cast_episode_votes(session, [episode, *stubs])
        restore_votes(session, namespace.id, moved_votes)
    remember_secrets(session, episode, change.redactor, is_first_write=not in_use)
    _offer_for_learning(session, namespace, episode, change)


def _check(episode: Episode, same_id: list[Episode], change: Change, *, in_use: bool) -> None:
    is_named = change.task is not None or bool(change.facts.agent)
    if not is_named and not in_use:
        raise Invalid(
            "task_required",
            "A new episode needs a `task`: what the agent set out to do. To keep that private, "
            "name the `agent` instead.",
        )
    # A stub's outcome may have been reported in another namespace.
    judged = same_id if episode.is_stub and not is_named else [episode]
    if change.success is not None and any(each.success is (not change.success) for each in judged):
        raise Conflict(
            "outcome_already_reported",
            f"The episode {episode.key!r} already ended with "
            f"success={str(not change.success).lower()}. An outcome cannot be changed; use a new "
            "id for another attempt.",
        )
    if change.score is not None and any(each.score not in (None, change.score) for each in judged):
        raise Conflict(
            "outcome_already_reported",
            f"The episode {episode.key!r} already has another score. An outcome cannot be "
            "changed; use a new id for another attempt.",
        )


def _set_task(session: Session, episode: Episode, change: Change) -> Places:
    """Returns the principal, skill and task of each link vote cast under the replaced task."""
    if change.task is None or (episode.task is not None and not change.replaces_task):
        return []
    # Clients repeat the task when they finish, without the steps that showed a part of it to be a
    # secret. The stored, redacted task is therefore kept.
    if is_redaction_of(episode.task or "", change.task):
        return []
    episode.task, replaced = change.task, episode.task_key
    episode.task_key = remember_task(session, episode.namespace_id, change.task)
    moved: Places = []
    if replaced not in (None, episode.task_key):
        moved = places_of_votes(session, episode.namespace_id, [episode.id])
    release_task(session, episode.namespace_id, replaced)
    # Recall indexes steps by their task, so those that stay are indexed again.
    if episode.step_count and (change.part is None or change.part.position):
        index_again(session, episode)
    return moved


def _set_facts(
    session: Session, caller: Caller, episode: Episode, same_id: list[Episode], facts: Facts
) -> None:
    if facts.started_at and facts.started_at != episode.started_at:
        backdate_uses(session, same_id, facts.started_at)
    store_facts(episode, facts)
    if facts.skills_used:
        add_used(session, caller, same_id, episode, facts.skills_used)


def _set_outcome(session: Session, episode: Episode, stubs: list[Episode], change: Change) -> None:
    episode.model = change.model or episode.model
    if change.success is not None and episode.success is None:
        episode.success, episode.finished_at = change.success, datetime.now(UTC)
    if change.score is not None:
        episode.score = change.score
    update_draws(session, episode, stubs)


def _offer_for_learning(
    session: Session, namespace: Namespace, episode: Episode, change: Change
) -> None:
    has_news = (change.part and change.part.steps) or change.success is not None
    if namespace.induce_online and has_news:
        jobs.enqueue(session, InduceOnline(namespace_id=namespace.id), delay=2)
    if episode.success and episode.step_count and episode.task_key:
        offer_as_example(session, namespace.id, episode.task_key)
