"""A recall, step by step: read the situation, fetch its neighbours, let them vote."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import select

from app.access import Caller
from app.access.scope import namespace_not_found, within_reach
from app.episodes.recall_index.actions import parts_of
from app.episodes.recall_index.elements import RawAction, element_id_of
from app.episodes.recall_index.keys import keys_of
from app.episodes.recall_index.sketches import Situation
from app.episodes.recall_index.states import read_goal, read_state
from app.episodes.sharing import Audience
from app.episodes.steps import ToolCall, as_text
from app.errors import TooLarge
from app.infra.db.database import DriverConnection
from app.infra.db.tables import Namespace
from app.infra.registry import Registry
from app.retrieval.recall.candidates import find_neighbours
from app.retrieval.recall.examples import Example, load_actions, load_examples
from app.retrieval.recall.views import RecalledAction, RecallReply, RecallRequest, RecallWarning
from app.retrieval.recall.voting import Tally, vote
from app.settings import Settings
from app.wire import check_text_size


def recall(
    registry: Registry, caller: Caller, request: RecallRequest, held: Sequence[str] = ()
) -> RecallReply:
    """The actions that were taken in states like this one, best first.

    `held` has further texts that the asking agent has already seen. Values that occur in them, or
    in the request, are not masked.
    """
    _check_sizes(request, registry.settings)
    names = _namespaces(registry, caller, request.namespace)
    given = request.previous_action
    previous = given.model_dump() if isinstance(given, ToolCall) else given
    situation = Situation(
        read_state(request.observation), read_goal(request.goal), parts_of(previous)
    )
    keys = keys_of(situation)
    with registry.db.driver() as connection:
        neighbours = find_neighbours(
            connection, list(names), keys, caller.principal_id, request.episode
        )
        own = [request.observation, request.goal, as_text(previous) or "", *held]
        audience = Audience(registry, connection, own)
        advised, warned = _merge_alike(
            connection, *vote(situation, neighbours, request.min_similarity), audience
        )
        results = list(islice(_distinct(connection, advised, request, audience), request.limit))
        taken = [(example.action, example.element) for _, example in results]
        avoided = (
            (tally, example)
            for tally, example in _distinct(connection, warned, request, audience)
            if (example.action, example.element) not in taken
        )
        warnings = list(islice(avoided, request.limit))
    return RecallReply(
        results=[RecalledAction(**_fields(*found, names)) for found in results],
        warnings=[RecallWarning(**_fields(*found, names)) for found in warnings],
    )


def _merge_alike(
    connection: DriverConnection, advised: list[Tally], warned: list[Tally], audience: Audience
) -> tuple[list[Tally], list[Tally]]:
    """Actions that differ only in withheld values look the same, so they count as one.

    Otherwise one customer's failed refund would read as a warning against all refunds.
    """
    tallies = [*advised, *warned]
    actions = load_actions(connection, [tally.best.step for tally in tallies]) if tallies else []
    first: dict[str, Tally] = {}
    kept: tuple[list[Tally], list[Tally]] = [], []
    for at, (tally, action) in enumerate(zip(tallies, actions, strict=True)):
        if action is None:
            continue
        step = tally.best.step
        shown = audience.mask(step.namespace_id).action(action)
        # The same element id can mean different elements on different pages, so actions on an
        # element are merged only if their stored `identity` is equal too.
        is_element = tally.best.in_view is not None and element_id_of(action) is not None
        key = json.dumps([shown, step.identity if is_element else None], sort_keys=True)
        if first.setdefault(key, tally) is tally:
            kept[at >= len(advised)].append(tally)
        else:
            first[key].absorb(tally)
    return kept


def _distinct(
    connection: DriverConnection,
    tallies: Sequence[Tally],
    request: RecallRequest,
    audience: Audience,
) -> Iterator[tuple[Tally, Example]]:
    """The tallies whose shown actions differ, with their examples, which are loaded in batches."""
    shown: list[RawAction] = []
    for start in range(0, len(tallies), request.limit):
        page = tallies[start : start + request.limit]
        steps = [each.best.step for each in page]
        examples = load_examples(connection, steps, request.observation, audience)
        for tally, example in zip(page, examples, strict=True):
            # `click('12')` has two tallies if 12 was a different element on two pages. Show it
            # once.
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
