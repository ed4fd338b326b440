"""Waiting for work that the registry does in the background."""

import math
import time
from collections.abc import Callable
from typing import TypeVar

from skillyard._calls import Flow, on_disk

T = TypeVar("T")

_POLL_SECONDS = 0.25


def poll(
    state: T, read: Callable[[], Flow[T]], *, until: Callable[[T], bool], wait: float = math.inf
) -> Flow[T]:
    """The first state that satisfies `until`, or the latest after `wait` seconds."""
    deadline = time.monotonic() + wait
    while not until(state) and time.monotonic() < deadline:
        yield from on_disk(lambda: time.sleep(_POLL_SECONDS))
        state = yield from read()
    return state
