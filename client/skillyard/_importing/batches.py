"""Sending skills many to a request, so that one of them cannot fail the others."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, Generic, TypeVar

from skillyard._importing.outcomes import concerns_one_item
from skillyard.errors import SkillyardError

T = TypeVar("T")
Result = TypeVar("Result")

MAX_SKILLS = 50
# In base64 this is under a megabyte, which is all that some proxies accept by default.
MAX_BYTES = 700_000


@dataclass
class Batch(Generic[T]):
    members: list[T] = field(default_factory=list)
    size: int = 0

    def make_room(self, size: int) -> list[T]:
        """The members that have to be sent before another of this size is added."""
        is_full = len(self.members) >= MAX_SKILLS or self.size + size > MAX_BYTES
        return self.take() if is_full else []

    def add(self, member: T, size: int) -> None:
        self.members.append(member)
        self.size += size

    def take(self) -> list[T]:
        members, self.members, self.size = self.members, [], 0
        return members


async def each_result(
    send: Callable[[Sequence[T]], Awaitable[Sequence[Result]]], members: Sequence[T]
) -> list[Result | SkillyardError]:
    """Sends a batch, and returns each member's result or error.

    One bad member can get the whole request refused. The batch is then halved until that member is
    alone.
    """
    try:
        return list(await send(members)) if members else []
    except SkillyardError as error:
        if not (concerns_one_item(error) or error.status == HTTPStatus.NOT_FOUND):
            raise
        if len(members) == 1 or error.status == HTTPStatus.NOT_FOUND:
            return [error] * len(members)
    half = len(members) // 2
    return await each_result(send, members[:half]) + await each_result(send, members[half:])


async def side_by_side(work: Callable[[], Coroutine[Any, Any, None]], jobs: int) -> None:
    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(jobs):
                group.create_task(work())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
