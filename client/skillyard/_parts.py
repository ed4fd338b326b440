"""Sending an episode that is too long for one request."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from http import HTTPStatus
from typing import Any, TypeVar

from skillyard._calls import Call, Flow, as_json, get, parse, send
from skillyard._objects import plain_record
from skillyard.errors import InvalidInput, NotFound, ServerError, SkillyardError
from skillyard.models import EpisodeState, RecordedEpisode

T = TypeVar("T")

# These fit a registry's default limits. If its limits are lower, a refused part is cut in half.
MAX_WHOLE_BYTES = 16 * 1024 * 1024
PART_BYTES = 4 * 1024 * 1024
# `http_413` is the code of a proxy's refusal, and the others are the registry's.
_ONE_REQUEST_TOO_LARGE = ("request_too_large", "too_many_values", "http_413")


def put_episode(path: str, content: bytes) -> Flow[RecordedEpisode]:
    """One request takes effect entirely or not at all, so the episode is sent whole if it fits."""
    if len(content) <= MAX_WHOLE_BYTES:
        try:
            reply = yield Call("PUT", path, content=content, slow=len(content) > PART_BYTES)
            return parse(RecordedEpisode, reply)
        except InvalidInput as error:
            if error.code not in _ONE_REQUEST_TOO_LARGE:
                raise
    fields = json.loads(content)
    success = fields.pop("success", None)
    yield from _refuse_another_outcome(path, success)
    try:
        recorded = yield from _put_parts(path, fields)
    except InvalidInput as error:
        if success is None or error.status != HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            raise
        raise (yield from _keep_outcome(path, fields, success, error)) from None
    if success is None:
        return recorded
    # The registry learns from an episode once it has an outcome, so that goes after the steps.
    ended = yield from send(RecordedEpisode, "PUT", path, success=success)
    return ended.model_copy(update={"created": recorded.created})


def in_parts(items: Iterable[Any], send_part: Callable[[list[Any], int], Flow[T]]) -> Flow[list[T]]:
    """Call `send_part(part, how many came before it)` in order. One part is held at a time."""
    replies: list[T] = []
    sent = 0
    for batch in _batches(items):
        waiting = [batch]
        while waiting:
            part = waiting.pop()
            try:
                replies.append((yield from send_part(part, sent)))
                sent += len(part)
            except InvalidInput as error:
                if error.code not in _ONE_REQUEST_TOO_LARGE or len(part) < 2:
                    raise
                waiting += part[len(part) // 2 :], part[: len(part) // 2]
    return replies


def _batches(items: Iterable[Any]) -> Iterator[list[Any]]:
    batch: list[Any] = []
    size = 0
    for item in items:
        length = len(as_json({"": item}, plain_record))
        if batch and size + length > PART_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += length
    yield batch


def _put_parts(path: str, fields: dict[str, Any]) -> Flow[RecordedEpisode]:
    kind = "messages" if "messages" in fields else "steps"

    def put(part: list[Any], start: int) -> Flow[RecordedEpisode]:
        content = as_json(fields | {kind: part, "start": start})
        reply = parse(RecordedEpisode, (yield Call("PUT", path, content=content, slow=True)))
        if reply.next_start is None:
            raise ServerError(
                "parts_not_supported", "This registry cannot take a run in parts. Upgrade it."
            )
        return reply

    if not isinstance(fields.get(kind), list):
        return (yield from send(RecordedEpisode, "PUT", path, **fields))
    replies = yield from in_parts(fields[kind], put)
    if not replies[0].created:
        # A part that repeats stored steps keeps the steps after it, so an interrupted re-send
        # loses nothing. An empty part then removes what is left of a longer earlier version.
        replies.append((yield from put([], len(fields[kind]))))
    return replies[-1].model_copy(update={"created": replies[0].created})


def _refuse_another_outcome(path: str, success: object) -> Flow[None]:
    """An id with another outcome belongs to another attempt. Send the outcome first in that case,
    so that the registry refuses it before any part replaces that attempt's steps."""
    if success is None:
        return
    with suppress(NotFound):
        stored = yield from get(EpisodeState, path, limit=0)
        if stored.success not in (None, success):
            yield from send(RecordedEpisode, "PUT", path, success=success)


def _keep_outcome(
    path: str, fields: dict[str, Any], success: object, error: InvalidInput
) -> Flow[SkillyardError]:
    """Record the outcome of an episode that is too large even in parts, and say so in its error."""
    outcome = {"model": fields.get("model"), "success": success}
    try:
        yield from send(RecordedEpisode, "PUT", path, task=_task_of(fields), **outcome)
    except InvalidInput as refusal:
        if not refusal.extra.get("outcome_recorded"):
            return error
    cause = error.detail.partition(". ")[0]
    detail = f"{cause}. The outcome was recorded, with the steps before the part that was refused."
    return InvalidInput(error.code, detail, error.status, error.extra | {"outcome_recorded": True})


def _task_of(fields: dict[str, Any]) -> object:
    """The task itself may be too large to send. The registry keeps only its start, so cut it."""
    task = fields.get("task")
    return task[: PART_BYTES // 16] if isinstance(task, str) else task
