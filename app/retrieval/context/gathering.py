"""Loading everything that could go into a context, before it is cut to the budget."""

from dataclasses import dataclass, field
from typing import get_args

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from app.access import Caller
from app.episodes.storage import load_steps
from app.episodes.views import EpisodePath
from app.infra.db.tables import Episode, EpisodeStep
from app.infra.registry import Registry
from app.retrieval.context.skills import fitting_skills, served_kinds
from app.retrieval.context.views import ContextRequest, FittingSkill, Part, PastStep
from app.retrieval.context.wording import step_characters
from app.retrieval.recall import RecalledAction, RecallReply, RecallRequest, recall
from app.retrieval.working_memory.examples import ExampleRun, find_examples
from app.retrieval.working_memory.history import (
    HistoryMessage,
    count_messages,
    messages_between,
    present_turn,
)
from app.retrieval.working_memory.own_values import held_texts
from app.retrieval.working_memory.read import goal_of
from app.retrieval.working_memory.scratchpad import read_scratchpad
from app.retrieval.working_memory.write_checks import own_episode
from app.text import cut_to_bytes
from app.wire import Message

# A message or step takes at least this many tokens, which bounds how many are worth loading.
_LEAST_ITEM_TOKENS = 5
_LEAST_STEP_CHARACTERS = 500
# How many recalled actions are loaded. The budget decides how many of them are shown.
_RECALLED = 20


@dataclass
class Material:
    """In each list, the item to keep longest comes first."""

    namespace_id: int
    task: list[str] = field(default_factory=list)
    workflows: list[FittingSkill] = field(default_factory=list)
    rules: list[FittingSkill] = field(default_factory=list)
    examples: list[ExampleRun] = field(default_factory=list)
    history: list[HistoryMessage] = field(default_factory=list)
    scratchpad: list[str] = field(default_factory=list)
    trajectory: list[PastStep] = field(default_factory=list)
    recall: list[RecalledAction] = field(default_factory=list)
    not_loaded: dict[Part, int] = field(default_factory=dict)
    warnings: list[Message] = field(default_factory=list)


def gather(
    registry: Registry, caller: Caller, path: EpisodePath, request: ContextRequest
) -> Material:
    parts = get_args(Part) if request.parts is None else request.parts
    most = request.max_tokens // _LEAST_ITEM_TOKENS
    with registry.db.read() as session:
        episode = own_episode(session, caller, path)
        found = Material(episode.namespace_id)
        task, turn, end = episode.task or "", present_turn(session, episode), episode.step_count
        if "task" in parts:
            found.task = [task]
        if "history" in parts:
            count = count_messages(session, episode)
            found.history = messages_between(session, episode, count - most, count)[::-1]
            found.not_loaded["history"] = count - len(found.history)
        if "scratchpad" in parts and (notes := read_scratchpad(session, episode).text).strip():
            found.scratchpad = [notes]
        if "trajectory" in parts:
            start = max(turn.first_step, end - most)
            found.trajectory = _latest_steps(session, episode, start, request.max_tokens)
            found.not_loaded["trajectory"] = end - turn.first_step - len(found.trajectory)
        held = [*held_texts(session, episode), request.subtask or ""]

    goal = goal_of(task, turn, registry.settings.max_text_bytes)
    kinds = served_kinds(registry, episode.namespace_id)
    if "workflows" in parts and "workflow" in kinds:
        found.workflows, found.warnings = fitting_skills(
            registry, caller, path, request, goal, "workflow"
        )
    if "rules" in parts and "rule" in kinds:
        found.rules, warnings = fitting_skills(registry, caller, path, request, goal, "rule")
        found.warnings = found.warnings or warnings
    if "examples" in parts:
        found.examples = find_examples(
            registry, caller, episode, goal, [*held, request.observation or ""]
        )
    if "recall" in parts:
        found.recall = _recall(registry, caller, path, request, episode, goal, held)
    return found


def _latest_steps(
    session: Session, episode: Episode, start: int, max_tokens: int
) -> list[PastStep]:
    """The newest steps first, without their observations, which can be whole pages."""
    # One character more than the prompt shows is loaded, so that a cut can be detected and marked.
    last, earlier = (
        max(_LEAST_STEP_CHARACTERS, step_characters(max_tokens, latest=latest) + 1)
        for latest in (True, False)
    )
    characters = case((EpisodeStep.position == episode.step_count - 1, last), else_=earlier)
    thought, result = (
        func.left(column, characters).label(column.key)
        for column in (EpisodeStep.thought, EpisodeStep.result)
    )
    rows = session.execute(
        select(EpisodeStep.position, thought, EpisodeStep.action, result)
        .filter_by(namespace_id=episode.namespace_id, episode_id=episode.id)
        .where(EpisodeStep.position >= start)
        .order_by(EpisodeStep.position.desc())
    )
    return [PastStep.model_validate(row) for row in rows]


def _recall(
    registry: Registry,
    caller: Caller,
    path: EpisodePath,
    request: ContextRequest,
    episode: Episode,
    goal: str,
    held: list[str],
) -> list[RecalledAction]:
    observation, previous = request.observation, request.previous_action
    if observation is None or previous is None:
        with registry.db.read() as session:
            last = load_steps(session, episode, episode.step_count - 1, episode.step_count)
        for step in last:
            previous = step.action if previous is None else previous
            if observation is None:
                observation = cut_to_bytes(
                    step.result or "", registry.settings.max_observation_bytes
                )
    if previous is None and not (observation or "").strip():
        # A first step with nothing in view is indexed under its task.
        observation = cut_to_bytes(episode.task or "", registry.settings.max_observation_bytes)
    if not observation or not observation.strip():
        return []

    def recall_for(wanted: str) -> RecallReply:
        asked = RecallRequest(
            observation=observation,
            goal=cut_to_bytes(wanted, registry.settings.max_text_bytes),
            previous_action=previous,
            namespace=path.namespace,
            episode=path.id,
            limit=_RECALLED,
        )
        return recall(registry, caller, asked, held)

    # A long goal can outweigh the subtask, but a subtask such as "Pick a button" needs the goal. So
    # recall runs with and without the goal, and the reply with the better top score is used.
    subtask = (request.subtask or "").strip()
    replies = map(recall_for, [subtask, f"{subtask}\n{goal}"] if subtask else [goal])
    reply = max(replies, key=lambda reply: reply.results[0].score if reply.results else 0)
    # The budget drops items from the end. The first warning matters more than the third-best
    # action, so it is placed before that action.
    return [*reply.results[:2], *reply.warnings[:1], *reply.results[2:], *reply.warnings[1:]]
