"""A language model, asked for replies of a given shape."""

import json
import logging
import math
import re
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from app.errors import TooLarge
from app.infra.providers.chat_endpoint import (
    BadReply,
    ChatEndpoint,
    Completion,
    ContextTooShort,
    Prompt,
    unavailable,
)
from app.infra.providers.schemas import plain_schema
from app.settings import MIN_CHAT_INPUT_TOKENS, Settings

__all__ = [
    "BadReply",
    "Chat",
    "Meter",
    "prompt_tokens",
    "read_reply",
    "response_format",
    "system_prompt",
]

# The model's tokenizer is not known, so this ratio is set low, to overestimate token counts.
_BYTES_PER_TOKEN = 3
_CORRECTION_BYTES = 400
_MIN_OUTPUT_TOKENS = 1000
_THINKING = re.compile(r"\A.*</think>", re.DOTALL)

Shape = TypeVar("Shape", bound=BaseModel)
# The user message: a text, or a function that takes a limit in bytes and returns a text that fits.
Material = str | Callable[[int], str]

log = logging.getLogger(__name__)


class Meter:
    """Hooks around each request, for keeping a token budget. This base class sets no limit."""

    def allow(self, most_tokens: int) -> None:
        """Called before a request. Raise to prevent it."""

    def count(self, tokens: int) -> None:
        """Called after a request."""


class Chat:
    """Never call it inside a transaction. Its errors quote neither the prompt nor the reply."""

    def __init__(self, settings: Settings) -> None:
        self.model = settings.chat_model
        self._endpoint = ChatEndpoint(settings)
        # These two shrink if the model's context turns out to be shorter.
        self.input_tokens = settings.chat_input_tokens
        self.output_tokens = settings.chat_output_tokens

    @property
    def input_bytes(self) -> int:
        return self.input_tokens * _BYTES_PER_TOKEN

    def room(self, shape: type[BaseModel], instructions: str) -> int:
        """How many bytes of material fit beside these instructions. See `text.cut_middle`."""
        fixed = len(system_prompt(shape, instructions).encode()) + _CORRECTION_BYTES
        return self.input_bytes - fixed

    def ask(
        self, shape: type[Shape], instructions: str, material: Material, meter: Meter | None = None
    ) -> Shape:
        """A reply that fails validation is asked for once more, with what was wrong.

        Raises `TooLarge` if the material is over `room`, `BadReply`, or `Unavailable`.
        """
        correction = ""
        for _ in range(2):
            completion = self._complete(shape, instructions, correction, material, meter or Meter())
            try:
                return _parse(shape, completion)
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
        """Returns one unvalidated reply, and its total tokens if the endpoint reports them."""
        _fitted("".join(message["content"] for message in messages), self.input_bytes)
        prompt = Prompt(messages, response_format(shape) if shape else None, self.output_tokens)
        try:
            completion = self._endpoint.complete(prompt)
        except ContextTooShort:
            raise unavailable("the prompt is too long for its context", BadReply) from None
        return completion.text, completion.total_tokens

    def _complete(
        self,
        shape: type[BaseModel],
        instructions: str,
        correction: str,
        material: Material,
        meter: Meter,
    ) -> Completion:
        system = system_prompt(shape, instructions) + correction
        while True:
            text = _fitted(material, self.room(shape, instructions))
            messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
            prompt = Prompt(messages, response_format(shape), self.output_tokens)
            sent = _tokens_of(system + text)
            meter.allow(sent + self.output_tokens)
            try:
                completion = self._endpoint.complete(prompt)
            except ContextTooShort:
                self._shrink(sent)
                continue
            written = completion.output_tokens or _tokens_of(completion.text)
            meter.count((completion.input_tokens or sent) + written)
            if not _was_cut(sent, completion.input_tokens):
                return completion
            self._shrink(min(sent, completion.input_tokens * 3 // 2))

    def _shrink(self, refused_tokens: int) -> None:
        smaller = (
            max(min(refused_tokens, self.input_tokens) // 2, MIN_CHAT_INPUT_TOKENS),
            max(self.output_tokens // 2, min(self.output_tokens, _MIN_OUTPUT_TOKENS)),
        )
        if refused_tokens < smaller[1] * 2 < self.output_tokens * 2:
            # The prompt is short, so the limit on output tokens must be what overflows the context.
            smaller = (self.input_tokens, smaller[1])
        if smaller == (self.input_tokens, self.output_tokens):
            raise unavailable("even the shortest prompt is too long for its context", BadReply)
        self.input_tokens, self.output_tokens = smaller
        log.warning(
            "The chat model's context is too short, so prompts now have at most %d tokens and "
            "replies %d. Give it a longer one, or lower SKILLYARD_CHAT_INPUT_TOKENS.",
            *smaller,
        )


def prompt_tokens(shape: type[BaseModel], instructions: str, material: str) -> int:
    return _tokens_of(system_prompt(shape, instructions) + material)


def _tokens_of(text: str) -> int:
    return math.ceil(len(text.encode()) / _BYTES_PER_TOKEN)


def _fitted(material: Material, room: int) -> str:
    text = material if isinstance(material, str) else material(room)
    if (excess := len(text.encode()) - room) > 0:
        raise TooLarge(
            "chat_input_too_large",
            f"The prompt is about {math.ceil(excess / _BYTES_PER_TOKEN):,} tokens over "
            "SKILLYARD_CHAT_INPUT_TOKENS. Raise that, if the model's context allows it.",
        )
    return text


def _was_cut(estimated: int, counted: int) -> bool:
    """Whether the server seems to have cut the prompt, judging by the tokens that it counted.

    Ollama silently cuts a prompt to its context, or to half of that plus two tokens. So a cut is
    assumed if the count is far below our estimate, or somewhat below it and at a power of two.
    """
    is_at_limit = any((counted - extra).bit_count() == 1 for extra in (0, 2))
    return counted >= 1024 and estimated > counted * (1.3 if is_at_limit else 2.5)


def response_format(shape: type[BaseModel]) -> dict[str, Any]:
    schema = {"name": shape.__name__, "schema": plain_schema(shape)}
    return {"type": "json_schema", "json_schema": schema}


def system_prompt(shape: type[BaseModel], instructions: str) -> str:
    schema = json.dumps(plain_schema(shape), separators=(",", ":"))
    return (
        f"{instructions}\n\nReply with one JSON object, and nothing else, of this schema: {schema}"
    )


def _parse(shape: type[Shape], completion: Completion) -> Shape:
    if completion.was_cut_short:
        raise ValueError("it was too long (SKILLYARD_CHAT_OUTPUT_TOKENS)")
    return read_reply(shape, completion.text)


def read_reply(shape: type[Shape], text: str) -> Shape:
    """Parses a reply. Raises a `ValueError` that says what is wrong with the reply."""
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
