"""Reading request bodies within limits."""

import asyncio
import json
import re
from dataclasses import dataclass
from typing import Any

from starlette.requests import ClientDisconnect, Request

from app.errors import Invalid, TooLarge, TooSlow
from app.settings import KIB, Settings

# A slow upload counts towards the limit on requests in flight. So a body may fall only this many
# seconds behind the minimum rate.
GRACE_SECONDS = 20
MIN_BYTES_PER_SECOND = KIB

# Matches up to the next `,`, `[` or `{` outside a string. A JSON value follows each of those.
_TO_NEXT_VALUE = r'(?:[^",\[{]++|"(?:[^"\\]++|\\.)*+")*+[,\[{]'


@dataclass(frozen=True)
class BodyLimit:
    size: int
    # The setting to name when it is exceeded.
    variable: str
    remedy: str = "Send less, or ask the operator to raise it."


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def read_body(request: Request, limit: BodyLimit) -> bytes:
    """Refuses on the declared length if it can, and otherwise as soon as the limit is passed."""
    too_large = TooLarge(
        "request_too_large",
        f"The request body is over the limit of {limit.size:,} bytes ({limit.variable}). "
        f"{limit.remedy}",
    )
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > limit.size:
        raise too_large
    chunks, size = [], 0
    now = asyncio.get_running_loop().time
    deadline = now() + GRACE_SECONDS
    try:
        async with asyncio.timeout_at(deadline) as timeout:
            async for chunk in request.stream():
                size += len(chunk)
                if size > limit.size:
                    raise too_large
                chunks.append(chunk)
                # Each chunk extends the deadline, but never beyond the grace period from now.
                # Otherwise a fast start would allow a long silence.
                deadline = min(deadline + len(chunk) / MIN_BYTES_PER_SECOND, now() + GRACE_SECONDS)
                timeout.reschedule(deadline)
    except ClientDisconnect:
        raise Invalid("incomplete_request", "The body ended early. Send it again.") from None
    except TimeoutError:
        raise TooSlow(
            "request_too_slow",
            f"The body came too slowly: it fell {GRACE_SECONDS} seconds behind "
            f"{MIN_BYTES_PER_SECOND:,} bytes a second. Nothing was changed. Send it again.",
        ) from None
    return b"".join(chunks)


def parse_json(
    body: bytes, settings: Settings, remedy: str = BodyLimit.remedy, *, allow_nan: bool = False
) -> Any:
    max_nesting = settings.max_nesting
    too_deep = Invalid(
        "nesting_too_deep",
        f"The JSON nests deeper than {max_nesting} levels (SKILLYARD_MAX_NESTING). Flatten it.",
    )
    try:
        text = body.decode(json.detect_encoding(body), "surrogatepass")
        _check_value_count(text, settings.max_json_values, remedy)
        value = json.loads(text, parse_constant=float if allow_nan else _refuse_constant)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise Invalid("invalid_json", f"The body is not valid JSON: {error}.") from None
    if _nests_deeper(value, max_nesting):
        raise too_deep
    return value


def _check_value_count(text: str, limit: int, remedy: str) -> None:
    """Counts values before parsing, since a parsed value can take thirty times its text's size."""
    may_be_over = len(text) > limit and sum(map(text.count, ",[{")) >= limit
    if may_be_over and re.match(f"(?:{_TO_NEXT_VALUE}){{{limit}}}+", text):
        raise TooLarge(
            "too_many_values",
            f"The JSON holds more than {limit:,} values (SKILLYARD_MAX_JSON_VALUES). A string "
            f"counts as one, so send a tool's large result as a string. {remedy}",
        )


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")


def _nests_deeper(value: Any, limit: int) -> bool:
    level, kinds = [value], (dict, list)
    for _ in range(limit + 1):
        containers = [item for item in level if isinstance(item, kinds)]
        if not containers:
            return False
        level = [
            child
            for container in containers
            for child in (container.values() if isinstance(container, dict) else container)
        ]
    return True
