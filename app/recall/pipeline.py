"""A recall, step by step: read the situation, fetch its neighbours, let them vote."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import select

from app.access import Caller
from app.access.scope import namespace_not_found, within_reach
from app.db.database import DriverConnection
from app.db.tables import Namespace
from app.episodes.steps import ToolCall
from app.errors import TooLarge
from app.recall.examples import Example, load_examples
from app.recall.retrieval import find_neighbours
from app.recall.views import RecalledAction, RecallReply, RecallRequest, RecallWarning
from app.recall.voting import Tally, vote
from app.registry import Registry
from app.settings import Settings
from app.states.actions import parts_of
from app.states.elements import RawAction
from app.states.keys import keys_of
from app.states.reading import read_goal, read_state
from app.states.sketches import Situation
from app.wire import check_text_size


def recall(registry: Registry, caller: Caller, request: RecallRequest) -> RecallReply:
    """The actions that were taken in states like this one, best first."""
    _check_sizes(request, registry.settings)
    names = _namespaces(registry, caller, request.namespace)
    previous = request.previous_action
    situation = Situation(
        read_state(request.observation),
        read_goal(request.goal),
        parts_of(previous.model_dump() if isinstance(previous, ToolCall) else previous),
    )
    keys = keys_of(situation)
    with registry.db.driver() as connection:
        neighbours = find_neighbours(
            connection, list(names), keys, caller.principal_id, request.episode
        )
        advised, warned = vote(situation, neighbours, request.min_similarity)
        results = list(islice(_distinct(connection, advised, request), request.limit))
        taken = [(example.action, example.element) for _, example in results]
        avoided = (
            (tally, example)
            for tally, example in _distinct(connection, warned, request)
            if (example.action, example.element) not in taken
        )
        warnings = list(islice(avoided, request.limit))
    return RecallReply(
        results=[RecalledAction(**_fields(*found, names)) for found in results],
        warnings=[RecallWarning(**_fields(*found, names)) for found in warnings],
    )


def _distinct(
    connection: DriverConnection, tallies: Sequence[Tally], request: RecallRequest
) -> Iterator[tuple[Tally, Example]]:
    """Their examples are loaded a page at a time."""
    shown: list[RawAction] = []
    for start in range(0, len(tallies), request.limit):
        page = tallies[start : start + request.limit]
        examples = load_examples(connection, [each.best.step for each in page], request.observation)
        for tally, example in zip(page, examples, strict=True):
            # One action can count as two: `click('12')` on pages where 12 is not the same element.
            if example is not None and example.action not in shown:
                shown.append(example.action)
                yield tally, example


def _check_sizes(request: RecallRequest, settings: Settings) -> None:
    check_text_size("goal", request.goal, settings.max_text_bytes)
    size = len(request.observation.encode(errors="replace"))
    if size > settings.max_observation_bytes:
        raise TooLarge(
            "observation_too_large",
            f"The observation has {size:,} bytes, and the limit is "
            f"{settings.max_observation_bytes:,} (SKILLYARD_MAX_OBSERVATION_BYTES). "
            "Send the part that is in view.",
        )


def _namespaces(registry: Registry, caller: Caller, name: str | None) -> dict[int, str]:
    with registry.db.read() as session:
        readable = select(Namespace.id, Namespace.name).where(
            within_reach(session, caller, Namespace.id, None)
        )
        if name is not None:
            readable = readable.where(Namespace.name == name)
        names = {row.id: row.name for row in session.execute(readable)}
    if name is not None and not names:
        raise namespace_not_found(name)
    return names


def _fields(tally: Tally, example: Example, names: dict[int, str]) -> dict[str, Any]:
    succeeded, failed = tally.count(success=True), tally.count(success=False)
    return {
        "action": example.action,
        "score": tally.score,
        "similarity": round(max(ballot.similarity for ballot in tally.ballots), 3),
        "result": example.result,
        "runs": len(tally.ballots),
        "succeeded": succeeded,
        "failed": failed,
        "success_rate": round(succeeded / (succeeded + failed), 3) if succeeded + failed else None,
        "target_visible": tally.best.target_visible,
        "element": example.element,
        "namespace": names[tally.best.step.namespace_id],
    }
