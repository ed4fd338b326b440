"""Five ways for the follower to get advice. All go through the client."""

import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any

from benchmarks.retrieval.transfer.follower import Advice
from benchmarks.retrieval.transfer.games import View
from skillyard import Client, SkillRef
from skillyard.models import RecalledAction

Arm = Callable[[Client, str, View], AbstractContextManager[Advice]]

# This is more than a model would want, since many recalled actions name things that are not in this
# game.
_RECALLED = 20


def whole_runs_namespace(namespace: str) -> str:
    """These skills get their own namespace, so that no other arm finds them."""
    return f"{namespace}-whole"


@contextmanager
def no_memory(client: Client, namespace: str, start: View) -> Iterator[Advice]:
    yield Advice()


@contextmanager
def whole_task(client: Client, namespace: str, start: View) -> Iterator[Advice]:
    yield Advice(_search(client, whole_runs_namespace(namespace), start))


@contextmanager
def workflows(client: Client, namespace: str, start: View) -> Iterator[Advice]:
    yield Advice(_search(client, namespace, start))


@contextmanager
def recall(client: Client, namespace: str, start: View) -> Iterator[Advice]:
    def suggest(view: View, previous: str | None) -> Mapping[str, float]:
        reply = client.recall(
            view.observation,
            view.task,
            previous_action=previous,
            namespace=namespace,
            limit=_RECALLED,
        )
        return _weights(reply.results)

    yield Advice(suggest=suggest)


@contextmanager
def context(client: Client, namespace: str, start: View) -> Iterator[Advice]:
    """The follower uploads no steps, so it learns nothing from one seed for the next."""
    id = str(uuid.uuid4())
    client.record_episode(id, namespace=namespace, task=start.task)
    try:
        first = client.get_context(
            id, namespace=namespace, observation=start.observation, min_confidence=0
        )

        def suggest(view: View, previous: str | None) -> Mapping[str, float]:
            if previous is None:
                return _weights(first.recall)
            # The other parts of the context depend only on the task, so they are not fetched again.
            later = client.get_context(
                id,
                namespace=namespace,
                observation=view.observation,
                previous_action=previous,
                parts=["recall"],
            )
            return _weights(later.recall)

        routines = [_actions(workflow.steps) for workflow in first.workflows]
        routines += [list(map(str, example.actions)) for example in first.examples]
        # Each part is weighted by its share of the prompt, as a stand-in for a model's attention.
        share = {part: spent.share for part, spent in first.budget.items()}
        yield Advice(routines, suggest, (share["workflows"] + share["examples"]) / share["recall"])
    finally:
        client.delete_episode(id, namespace=namespace)


ARMS: dict[str, Arm] = {
    "none": no_memory,
    "whole-task": whole_task,
    "workflows": workflows,
    "recall": recall,
    "context": context,
}


def _search(client: Client, namespace: str, start: View) -> list[list[str]]:
    query = f"{start.task} {start.observation}"
    found = client.search(query, namespace=namespace, kind="workflow", min_confidence=0)
    return [_steps(client, result.ref) for result in found.results]


@cache
def _steps(client: Client, skill: SkillRef) -> list[str]:
    return _actions(client.get_skill(skill, expand=True).steps)


def _actions(steps: Sequence[Mapping[str, Any]]) -> list[str]:
    return [step["action"] for step in steps]


def _weights(recalled: Sequence[RecalledAction]) -> dict[str, float]:
    return {str(each.action): each.score for each in recalled}
