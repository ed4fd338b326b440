"""One request to an OpenAI-compatible `/chat/completions`, in a form that the server takes."""

import json
import re
import time
from dataclasses import dataclass, replace
from typing import Any

import httpx

from app.errors import Unavailable
from app.infra.providers.endpoints import describe_refusal, error_message, key_headers, route_url
from app.infra.providers.retries import ATTEMPTS, TransientFailure, is_transient, with_retries
from app.settings import MIB, Settings

FIRST_WAIT_SECONDS = 0.5
_MAX_REPLY_BYTES = MIB
_REFUSALS = (400, 413, 422)
_TOO_LONG = re.compile(
    r"context[ _](?:length|size|window)|(?:prompt|input) is too long|too many tokens"
    r"|exceeds the maximum number of tokens|`max_new_tokens` must be",
    re.IGNORECASE,
)
_PROBE = "Reply with the shortest JSON object that you can."
# Servers differ in the options that they take, so these sets of options, or dialects, are tried in
# order. The prompt also holds the schema, so a dialect can do without it. The second dialect is for
# reasoning models, which refuse `temperature` and `max_tokens`.
_DIALECTS = (
    ("json_schema", "max_tokens", "temperature"),
    ("json_schema", "max_completion_tokens"),
    ("json_object", "max_tokens", "temperature"),
    ("max_tokens", "temperature"),
    ("max_completion_tokens",),
    (),
)


class BadReply(Unavailable):
    """The endpoint works, but the model did not give what was asked for."""


class ContextTooShort(Exception):
    """The prompt and the limit on output tokens together exceed the model's context."""


@dataclass(frozen=True)
class Prompt:
    messages: list[dict[str, str]]
    # None for a reply in free text, which is sampled at the server's own temperature.
    response_format: dict[str, Any] | None
    output_tokens: int

    @property
    def texts(self) -> list[str]:
        return [message["content"] for message in self.messages]


@dataclass(frozen=True)
class Completion:
    text: str
    was_cut_short: bool
    # 0 if the server does not say.
    input_tokens: int
    output_tokens: int
    total_tokens: int | None


class ChatEndpoint:
    def __init__(self, settings: Settings) -> None:
        self._model, self._timeout = settings.chat_model, settings.chat_timeout_seconds
        self._url = route_url(settings.chat_url or "", "/chat/completions")
        self._key = settings.chat_api_key.get_secret_value() if settings.chat_api_key else None
        # The dialect that worked for each response format. A server may refuse one schema and take
        # another.
        self._dialects: dict[str, tuple[str, ...]] = {}

    def complete(self, prompt: Prompt) -> Completion:
        form = json.dumps(prompt.response_format)
        with httpx.Client(headers=key_headers(self._url, self._key)) as http:
            dialect = self._dialects.get(form, _DIALECTS[0])
            status, body = self._post(http, prompt, dialect)
            if status in _REFUSALS and (taken := self._find_dialect(http, prompt)) != dialect:
                self._dialects[form] = taken
                status, body = self._post(http, prompt, taken)
        if status != 200:
            # After a refusal, `_find_dialect` has shown that the server accepts a harmless prompt.
            # So this input is the cause, as with a content filter, and the endpoint is not down.
            kind = BadReply if status in _REFUSALS else Unavailable
            raise unavailable(describe_refusal(status, body, self._key, prompt.texts), kind)
        return _read_completion(body)

    def _find_dialect(self, http: httpx.Client, prompt: Prompt) -> tuple[str, ...]:
        """Returns the first dialect in which the server accepts a harmless prompt.

        A 400 can be caused by an option, by the input or, at Gemini, by a bad key. Sending a
        harmless prompt rules out the input.
        """
        probe = replace(prompt, messages=[{"role": "user", "content": _PROBE}])
        for dialect in _DIALECTS:
            status, body = self._post(http, probe, dialect)
            if status == 200:
                return dialect
            if status not in _REFUSALS:
                break
        raise unavailable(describe_refusal(status, body, self._key, []))

    def _post(
        self, http: httpx.Client, prompt: Prompt, dialect: tuple[str, ...]
    ) -> tuple[int, bytes]:
        request = {"model": self._model, "messages": prompt.messages} | _options(prompt, dialect)
        try:
            return with_retries(
                lambda: self._post_once(http, request, prompt.texts), FIRST_WAIT_SECONDS
            )
        except TransientFailure as failure:
            raise unavailable(f"{failure}, after {ATTEMPTS} attempts") from None

    def _post_once(
        self, http: httpx.Client, request: dict[str, Any], texts: list[str]
    ) -> tuple[int, bytes]:
        try:
            response, body = self._exchange(http, request)
        except httpx.HTTPError as error:
            raise TransientFailure(type(error).__name__) from None
        status = response.status_code
        if status == 413 or (status in (*_REFUSALS, 500) and _TOO_LONG.search(error_message(body))):
            raise ContextTooShort
        if is_transient(response):
            raise TransientFailure(describe_refusal(status, body, self._key, texts), response)
        return status, body

    def _exchange(
        self, http: httpx.Client, request: dict[str, Any]
    ) -> tuple[httpx.Response, bytes]:
        """httpx's timeout is for each read, so a reply that trickles needs a deadline too."""
        deadline, body = time.monotonic() + self._timeout, bytearray()
        with http.stream("POST", self._url, json=request, timeout=self._timeout) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > _MAX_REPLY_BYTES:
                    raise unavailable(f"its reply is over {_MAX_REPLY_BYTES:,} bytes")
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("The reply came too slowly.")
        return response, bytes(body)


def _options(prompt: Prompt, dialect: tuple[str, ...]) -> dict[str, Any]:
    known = {
        "json_schema": ("response_format", prompt.response_format),
        "json_object": ("response_format", {"type": "json_object"}),
        "max_tokens": ("max_tokens", prompt.output_tokens),
        "max_completion_tokens": ("max_completion_tokens", prompt.output_tokens),
        "temperature": ("temperature", 0),
    }
    return dict(known[name] for name in dialect if prompt.response_format or "tokens" in name)


def _read_completion(body: bytes) -> Completion:
    try:
        reply = json.loads(body)
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        content = choice["message"].get("content")
        total = usage.get("total_tokens")
        return Completion(
            content if isinstance(content, str) else "",
            choice.get("finish_reason") == "length",
            int(usage.get("prompt_tokens") or 0),
            int(usage.get("completion_tokens") or 0),
            total if isinstance(total, int) and 0 <= total < 2**31 else None,
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise unavailable("its reply is not a chat completion") from None


def unavailable(cause: str, kind: type[Unavailable] = Unavailable) -> Unavailable:
    return kind(
        "chat_unavailable",
        f"The chat endpoint failed ({cause}). Check it, and SKILLYARD_CHAT_URL, "
        "SKILLYARD_CHAT_MODEL and SKILLYARD_CHAT_API_KEY.",
    )
