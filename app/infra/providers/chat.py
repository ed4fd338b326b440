"""An OpenAI-compatible `/chat/completions` endpoint, asked for replies of a given shape."""

import json
import math
import re
import time
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from app.errors import TooLarge, Unavailable
from app.infra.providers.retries import ATTEMPTS, TransientFailure, is_transient, with_retries
from app.infra.providers.schemas import plain_schema
from app.settings import MIB, Settings

FIRST_WAIT_SECONDS = 0.5
_MAX_REPLY_BYTES = MIB
# The model's tokenizer is not known, and some servers silently cut long input. So this estimate is
# low, which overestimates the tokens.
_BYTES_PER_TOKEN = 3
_CORRECTION_BYTES = 400
_THINKING = re.compile(r"\A.*</think>", re.DOTALL)

Shape = TypeVar("Shape", bound=BaseModel)


class BadReply(Unavailable):
    """The endpoint works, but the model did not give what was asked for."""


class Chat:
    """Never call it inside a transaction. Its errors quote neither the prompt nor the reply."""

    def __init__(self, settings: Settings) -> None:
        self.model = settings.chat_model
        self.input_bytes = settings.chat_input_tokens * _BYTES_PER_TOKEN
        self._settings = settings
        self._url = f"{(settings.chat_url or '').rstrip('/')}/chat/completions"
        key = settings.chat_api_key
        self._headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
        self._takes_options = True

    def room(self, shape: type[BaseModel], instructions: str) -> int:
        """How many bytes of material fit beside these instructions. See `text.cut_middle`."""
        fixed = len(system_prompt(shape, instructions).encode()) + _CORRECTION_BYTES
        return self.input_bytes - fixed

    def ask(self, shape: type[Shape], instructions: str, material: str) -> Shape:
        """A reply that fails validation is asked for once more, with what was wrong.

        Raises `TooLarge` if the material is over `room`, `BadReply`, or `Unavailable`.
        """
        self._require_room(len(material.encode()), self.room(shape, instructions))
        system, correction = system_prompt(shape, instructions), ""
        with httpx.Client(headers=self._headers) as http:
            for _ in range(2):
                messages = [
                    {"role": "system", "content": system + correction},
                    {"role": "user", "content": material},
                ]
                try:
                    return _parse(shape, self._complete(http, messages, shape))
                except ValueError as error:
                    fault = str(error)[: _CORRECTION_BYTES // 2]
                    correction = f"\n\nYour last reply was refused, because {fault}."
        raise BadReply(
            "chat_bad_reply",
            f"The chat model twice gave a reply that cannot be used: {fault}. Try again, or set "
            "SKILLYARD_CHAT_MODEL to a stronger one.",
        )

    def answer(
        self, messages: list[dict[str, str]], shape: type[BaseModel] | None = None
    ) -> tuple[str, int | None]:
        """One reply as it came, unchecked, and the tokens that it took if the endpoint says so."""
        self._require_room(
            sum(len(each["content"].encode()) for each in messages), self.input_bytes
        )
        with httpx.Client(headers=self._headers) as http:
            body = self._complete(http, messages, shape)
        text, _ = _read_choice(body)
        usage = json.loads(body).get("usage")
        tokens = usage.get("total_tokens") if isinstance(usage, dict) else None
        return text, tokens if isinstance(tokens, int) and 0 <= tokens < 2**31 else None

    def _require_room(self, size: int, room: int) -> None:
        if size > room:
            raise TooLarge(
                "chat_input_too_large",
                f"The prompt is about {math.ceil((size - room) / _BYTES_PER_TOKEN):,} tokens over "
                "SKILLYARD_CHAT_INPUT_TOKENS. Raise that, if the model's context allows it.",
            )

    def _complete(
        self, http: httpx.Client, messages: list[dict[str, str]], shape: type[BaseModel] | None
    ) -> bytes:
        bare = {"model": self.model, "messages": messages}
        options: dict[str, Any] = {"max_tokens": self._settings.chat_output_tokens}
        if shape:
            options |= {"temperature": 0, "response_format": response_format(shape)}
        status, body = self._post(http, bare | options if self._takes_options else bare)
        if status in (400, 422) and self._takes_options:
            # Some servers refuse one or another of these options. The prompt holds the schema too,
            # so the request is tried again without them.
            status, body = self._post(http, bare)
            self._takes_options = status != 200
        if status in (400, 413, 422):
            # A content filter or a short context refuses only this input, so the endpoint does not
            # count as down.
            raise _unavailable(f"it answered {status}", BadReply)
        if status != 200:
            raise _unavailable(f"it answered {status}")
        return body

    def _post(self, http: httpx.Client, request: dict[str, Any]) -> tuple[int, bytes]:
        try:
            return with_retries(lambda: self._post_once(http, request), FIRST_WAIT_SECONDS)
        except TransientFailure as failure:
            raise _unavailable(f"{failure}, after {ATTEMPTS} attempts") from None

    def _post_once(self, http: httpx.Client, request: dict[str, Any]) -> tuple[int, bytes]:
        try:
            response, body = self._exchange(http, request)
        except httpx.HTTPError as error:
            raise TransientFailure(type(error).__name__) from None
        if is_transient(response):
            raise TransientFailure(f"it answered {response.status_code}", response)
        return response.status_code, body

    def _exchange(
        self, http: httpx.Client, request: dict[str, Any]
    ) -> tuple[httpx.Response, bytes]:
        """httpx's timeout is for each read, so a reply that trickles needs a deadline too."""
        timeout = self._settings.chat_timeout_seconds
        deadline, body = time.monotonic() + timeout, bytearray()
        with http.stream("POST", self._url, json=request, timeout=timeout) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > _MAX_REPLY_BYTES:
                    raise _unavailable(f"its reply is over {_MAX_REPLY_BYTES:,} bytes")
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("The reply came too slowly.")
        return response, bytes(body)


def response_format(shape: type[BaseModel]) -> dict[str, Any]:
    schema = {"name": shape.__name__, "schema": plain_schema(shape)}
    return {"type": "json_schema", "json_schema": schema}


def system_prompt(shape: type[BaseModel], instructions: str) -> str:
    schema = json.dumps(plain_schema(shape), separators=(",", ":"))
    return (
        f"{instructions}\n\nReply with one JSON object, and nothing else, of this schema: {schema}"
    )


def _read_choice(body: bytes) -> tuple[str, object]:
    """The reply's text, and why it ended."""
    try:
        choice = json.loads(body)["choices"][0]
        content = choice["message"].get("content")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise _unavailable("its reply is not a chat completion") from None
    return content if isinstance(content, str) else "", choice.get("finish_reason")


def _parse(shape: type[Shape], body: bytes) -> Shape:
    text, ending = _read_choice(body)
    if ending == "length":
        raise ValueError("it was too long (SKILLYARD_CHAT_OUTPUT_TOKENS)")
    return read_reply(shape, text)


def read_reply(shape: type[Shape], text: str) -> Shape:
    """Raises a `ValueError` that says what is wrong with it."""
    if not text.lstrip().startswith("{"):
        text = _THINKING.sub("", text)
    # A model that is not held to the schema puts code fences and prose around the object.
    try:
        return shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError as error:
        first = error.errors()[0]
        field = next((part for part in first["loc"] if part in shape.model_fields), "it")
        if first["type"] == "missing":
            field = ".".join(map(str, first["loc"]))
        raise ValueError(f"{field} is not valid ({first['msg']})") from None


def _unavailable(cause: str, kind: type[Unavailable] = Unavailable) -> Unavailable:
    return kind(
        "chat_unavailable",
        f"The chat endpoint failed ({cause}). Check it, and SKILLYARD_CHAT_URL, "
        "SKILLYARD_CHAT_MODEL and SKILLYARD_CHAT_API_KEY.",
    )
