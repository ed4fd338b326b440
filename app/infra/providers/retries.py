"""Trying a request to a model endpoint again, when its failure may pass."""

from collections.abc import Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TypeVar

import httpx
import stamina

ATTEMPTS = 4
_MAX_WAIT_SECONDS = 30.0

T = TypeVar("T")

# By default stamina prints each retry to standard output, outside our log and its redaction.
stamina.instrumentation.set_on_retry_hooks([])


class TransientFailure(Exception):
    """The endpoint is busy or cannot be reached. The message names the cause."""

    def __init__(self, cause: str, response: httpx.Response | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after_seconds(response) if response else None


def retry_after_seconds(response: httpx.Response) -> float | None:
    """`Retry-After` holds a number of seconds, or a date."""
    value = response.headers.get("retry-after", "")
    if value.isdecimal():
        return float(value)
    try:
        moment = parsedate_to_datetime(value)
    except (ValueError, OverflowError):
        return None
    return max((moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds(), 0)


def is_transient(response: httpx.Response) -> bool:
    return response.status_code in (408, 429) or response.status_code >= 500


def with_retries(request: Callable[[], T], first_wait: float) -> T:
    """The wait doubles after each attempt, unless the endpoint says how long to wait."""
    retrying = stamina.retry(
        on=_wait_for,
        attempts=ATTEMPTS,
        timeout=None,
        wait_initial=first_wait,
        wait_jitter=first_wait,
        wait_max=_MAX_WAIT_SECONDS,
    )
    return retrying(request)()


def _wait_for(error: BaseException) -> bool | float:
    if not isinstance(error, TransientFailure):
        return False
    return True if error.retry_after is None else min(error.retry_after, _MAX_WAIT_SECONDS)
