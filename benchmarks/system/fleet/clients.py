"""A client that retries as ours does: with one idempotency key, on whichever process answers."""

import http.client
import json
import random
import time
import uuid
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import urlsplit

GIVE_UP_SECONDS = 120
NO_ANSWER = 0


class Attempt(NamedTuple):
    kind: str
    sent: float
    seconds: float
    url: str
    status: int
    # The error's code, a search's warning, or the name of the network error.
    code: str


class Refused(Exception):
    pass


class Client:
    def __init__(self, urls: Sequence[str], token: str, attempts: list[Attempt]) -> None:
        self._urls = urls
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._attempts = attempts

    def call(self, kind: str, method: str, path: str, body: object = None) -> Any:
        headers = self._headers | {"Idempotency-Key": uuid.uuid4().hex}
        content = None if body is None else json.dumps(body)
        deadline = time.monotonic() + GIVE_UP_SECONDS
        while True:
            url, sent = random.choice(self._urls), time.monotonic()
            status, reply = _exchange(url, method, path, content, headers)
            warnings = reply.get("warnings") if kind == "search" else None
            code = warnings[0]["code"] if warnings else reply.get("code", "")
            self._attempts.append(Attempt(kind, sent, time.monotonic() - sent, url, status, code))
            if 200 <= status < 300:
                return reply
            if status not in (NO_ANSWER, 429, 503) or time.monotonic() > deadline:
                raise Refused(f"{method} {path}: {status} {reply}")
            time.sleep(random.uniform(0.2, 1.0) + (status != NO_ANSWER))


def _exchange(
    url: str, method: str, path: str, content: str | None, headers: dict[str, str]
) -> tuple[int, Any]:
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    try:
        connection.request(method, path, content, headers)
        response = connection.getresponse()
        return response.status, json.loads(response.read())
    except (OSError, http.client.HTTPException) as error:
        return NO_ANSWER, {"code": type(error).__name__}
    finally:
        connection.close()
