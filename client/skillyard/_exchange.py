"""From a `Call` to a reply: headers, retries and errors. No I/O, so both clients share it."""

import random
import time
import uuid
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlencode

import httpx

from skillyard import __version__, errors
from skillyard._calls import Call

FIRST_DELAY = 0.25
MAX_BACKOFF = 8.0
MAX_RETRY_AFTER = 60.0
SLOW_TIMEOUT = 1800.0
_TEMPORARY_STATUSES = {408, 429, 502, 503, 504}
_STANDARD_MEMBERS = ("type", "title", "status")
_ERRORS: dict[int, type[errors.SkillyardError]] = {
    401: errors.Unauthenticated,
    403: errors.Forbidden,
    404: errors.NotFound,
    409: errors.Conflict,
    410: errors.NotFound,
    429: errors.RateLimited,
} | dict.fromkeys((400, 413, 414, 415, 422), errors.InvalidInput)

Answer = httpx.Response | httpx.RequestError


@dataclass(frozen=True)
class Endpoint:
    url: str
    token: str | None = field(repr=False)
    timeout: httpx.Timeout
    retries: int

    def attempts(self, call: Call) -> Generator[httpx.Request | float, Any, bytes]:
        """Yields a request, to be answered with its `Answer`, or seconds to wait."""
        request = self._request(call)
        answer: Answer = yield request
        for attempt in range(self.retries):
            if (delay := _delay(answer, attempt)) is None:
                break
            yield delay
            answer = yield request
        if isinstance(answer, httpx.RequestError):
            raise self._unreachable(answer) from answer
        if not answer.is_success:
            raise self._refusal(answer)
        return answer.content

    def _request(self, call: Call) -> httpx.Request:
        headers = {"User-Agent": f"skillyard/{__version__}", "Accept-Encoding": "gzip"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        if call.content is not None:
            headers["Content-Type"] = call.media_type
        if call.method != "GET" and call.writes:
            headers["Idempotency-Key"] = str(uuid.uuid4())
        given = {key: value for key, value in call.params.items() if value is not None}
        query = f"?{urlencode(given, errors='replace')}" if given else ""
        timeout = self.timeout.as_dict()
        if call.slow:
            timeout["read"] = max(timeout["read"] or 0, SLOW_TIMEOUT)
        try:
            return httpx.Request(
                call.method,
                self.url + call.path + query,
                headers=headers,
                content=call.content,
                extensions={"timeout": timeout},
            )
        except httpx.InvalidURL as error:
            raise errors.InvalidInput("invalid_url", f"This cannot be sent: {error}.") from error

    def _unreachable(self, error: httpx.RequestError) -> errors.Unreachable:
        if isinstance(error, httpx.TimeoutException):
            return errors.Unreachable(
                "timeout", f"{self.url} did not answer in time. Try again, or allow it longer."
            )
        return errors.Unreachable(
            "connection_failed",
            f"Cannot reach {self.url}: {str(error).rstrip('.') or type(error).__name__}. "
            "Check the URL, and that the server is running.",
        )

    def _refusal(self, response: httpx.Response) -> errors.SkillyardError:
        status = response.status_code
        kind = _ERRORS.get(status, errors.ServerError)
        extra: dict[str, Any] = {}
        if (seconds := _retry_after(response)) is not None:
            extra["retry_after"] = seconds
        with suppress(ValueError):
            match response.json():
                case {"code": str(code), "detail": str(detail), **rest}:
                    extra |= {str(key): rest[key] for key in rest if key not in _STANDARD_MEMBERS}
                    return kind(code, detail, status, extra)
        # A redirect is not followed, since it would take the token somewhere else.
        target = f" to {response.headers['location']}" if response.has_redirect_location else ""
        detail = (
            f"{self.url} answered {status} {response.reason_phrase}{target}, which is not a "
            "registry's own reply. Check the URL, and any proxy in between."
        )
        return kind(f"http_{status}", detail, status, extra)


def _delay(answer: Answer, attempt: int) -> float | None:
    """Seconds until the next try, or None if there should be none."""
    backoff = min(MAX_BACKOFF, FIRST_DELAY * 2.0 ** min(attempt, 16)) * random.uniform(0.5, 1)
    if isinstance(answer, httpx.RequestError):
        return backoff
    if answer.status_code not in _TEMPORARY_STATUSES:
        return None
    asked = _retry_after(answer) or 0.0
    return asked + backoff if asked <= MAX_RETRY_AFTER else None


def _retry_after(response: httpx.Response) -> float | None:
    value = response.headers.get("retry-after", "")
    try:
        if value.isdecimal():
            return float(value)
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
