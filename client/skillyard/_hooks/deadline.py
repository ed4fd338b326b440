"""One time limit for a series of blocking calls."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    T = TypeVar("T")


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    def run(self, work: Callable[[], T]) -> T:
        """Return the result of `work`, or raise `TimeoutError` at the deadline.

        A socket's timeout covers neither a DNS lookup nor a reply that trickles in. So the work
        runs in a thread, which is abandoned if it is late.
        """
        results: list[T] = []
        errors: list[Exception] = []

        def attempt() -> None:
            try:
                results.append(work())
            except Exception as error:
                errors.append(error)

        thread = threading.Thread(target=attempt, daemon=True)
        thread.start()
        thread.join(max(0.0, self._end - time.monotonic()))
        if results:
            return results[0]
        raise errors[0] if errors else TimeoutError()
