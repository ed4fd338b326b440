"""Keeping what a span says about an agent's run, whichever convention it follows. Pure."""

import hashlib
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from types import ModuleType
from typing import Any

from pydantic import TypeAdapter, ValidationError

from app.episodes.formats import langchain
from app.episodes.formats.content import decoded, fields_of
from app.episodes.formats.events import (
    Answered,
    Called,
    Event,
    Heard,
    Said,
    Thought,
    Unreadable,
    answered,
    as_error,
    called,
)
from app.episodes.formats.injected import persons_words
from app.episodes.formats.messages import events_of
from app.episodes.ownership import EpisodeId
from app.episodes.traces import genai, openinference
from app.episodes.traces.attributes import number, text
from app.episodes.traces.otlp import Attributes, SentSpan
from app.episodes.traces.spans import Span, Usage

EPISODE, SUCCESS, SCORE = "skillyard.episode", "skillyard.success", "skillyard.score"

Warn = Callable[[str], None]

_EPISODE_ID: TypeAdapter[str] = TypeAdapter(EpisodeId)
_BOOLEAN = TypeAdapter(bool)
# OpenInference puts this in place of what it was told to hide.
_HIDDEN = "__REDACTED__"
# One instrumentation writes the model's tool calls and reasoning as Python's repr of them.
_REPR = re.compile(r"Response[A-Z]\w+\(\w+=.*\)", re.DOTALL)
_COUNTS = (
    ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
    ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
    (
        *("gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"),
        *("gen_ai.usage.details.cache_read_tokens", "llm.token_count.prompt_details.cache_read"),
    ),
    (
        *("gen_ai.usage.cache_creation.input_tokens", "gen_ai.usage.cache_write.input_tokens"),
        *("gen_ai.usage.cache_creation_input_tokens", "gen_ai.usage.details.cache_write_tokens"),
        "llm.token_count.prompt_details.cache_write",
    ),
    ("gen_ai.usage.total_tokens", "llm.token_count.total"),
)


def read_span(sent: SentSpan, warn: Warn) -> Span:
    parent = sent.parent.hex() if any(sent.parent) else None
    span = Span(
        id=sent.id.hex(),
        parent=parent and parent[:16],
        is_root=parent is None or sent.has_remote_parent,
        kind="other",
        start=sent.start,
        end=max(sent.start, sent.end),
    )
    for convention in (openinference, genai):
        if (kind := convention.kind_of(sent)) is not None:
            span.kind = kind
            break
    if span.kind != "other":
        _read_facts(span, sent)
        try:
            _read_content(span, sent, convention)
        except (Unreadable, RecursionError) as error:
            warn(f"The messages of a span were left out. {error}")
    if sent.lost_attributes and span.kind == "model":
        warn("A model's span lost attributes. Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT.")
    _read_marks(span, sent, warn)
    return span


def _read_facts(span: Span, sent: SentSpan) -> None:
    attributes, service = sent.attributes, text(sent.resource, "service.name") or ""
    named = text(attributes, "gen_ai.agent.name", "agent.name")
    span.agent = named if service.startswith("unknown_service") else service or named
    span.source = _hashed(sent.scope)
    span.usage = _usage(attributes)
    span.cost = number(attributes, "llm.cost.total", "gen_ai.usage.cost", "operation.cost")
    if span.kind == "model":
        models = ("gen_ai.response.model", "llm.model_name", "gen_ai.request.model")
        span.model = text(attributes, *models)
        span.response_id = _hashed(text(attributes, "gen_ai.response.id"))
    if sent.error is not None or "error.type" in attributes:
        raised = next((fields for name, fields in sent.events if name == "exception"), {})
        cause = text(raised, "exception.message") or sent.error
        span.error = cause or text(raised | attributes, "exception.type", "error.type") or ""


def _usage(attributes: Attributes) -> Usage | None:
    given, output, read, written, total = (int(number(attributes, *each) or 0) for each in _COUNTS)
    # Both conventions include cached tokens in the input count. If the input is smaller than the
    # cached tokens, this instrumentation left them out, and nothing is subtracted.
    fresh = given - read - written if given >= read + written else given
    total = total if not (given and output) and total else fresh + output + read + written
    return Usage(fresh, output, read, written, total) if total else None


def _read_content(span: Span, sent: SentSpan, convention: ModuleType) -> None:
    if span.kind == "tool":
        span.output = _kept(_tool_events(span, sent, *convention.tool_call(sent)))
    elif span.kind != "chain" or span.is_root:
        try:
            said = convention.output_messages(sent)
            span.output = _kept(event for message in said for event in events_of(message))
        finally:
            _read_history(span, convention.input_messages(sent))


def _tool_events(span: Span, sent: SentSpan, name: str, arguments: Any, result: Any) -> list[Event]:
    id = text(sent.attributes, "gen_ai.tool.call.id", "tool_call.id", "tool.id")
    answer = None if result in (None, _HIDDEN) else answered(id, result)
    # LangChain's result is a whole tool message. If the tool's error was handled, only that
    # message's status shows that the call failed.
    if (message := langchain.as_chat(fields_of(decoded(result)))) and message["tool_call_id"]:
        answer = answered(message["tool_call_id"], message["content"])
        span.error = "" if message["status"] == "error" else span.error
    if span.error is not None:
        answer = Answered(
            answer.id if answer else id, as_error(answer.text if answer else span.error)
        )
        span.error = None
    id = answer.id if answer else id
    call = called(id, name, None if arguments == _HIDDEN else arguments)
    return [call, answer] if answer else [call]


def _read_history(span: Span, messages: list[Any]) -> None:
    news: list[list[Event]] = []
    for message in reversed(messages):
        events = events_of(message)
        if any(isinstance(event, Said | Thought | Called) for event in events):
            break
        news.append(events)
    span.news = _kept(event for events in reversed(news) for event in events)
    span.history_length = len(messages)
    if not any(isinstance(event, Heard) for event in span.news):
        earlier = (event for message in messages for event in events_of(message))
        words = (persons_words(event.texts) for event in earlier if isinstance(event, Heard))
        with suppress(Unreadable):
            span.request = next((each for each in words if each not in (None, _HIDDEN)), None)


def _kept(events: Iterable[Event]) -> list[Event]:
    kept: list[Event] = []
    for event in events:
        if isinstance(event, Called):
            kept.append(replace(event, id=_hashed(event.id)))
        elif isinstance(event, Answered):
            kept.append(Answered(_hashed(event.id), event.text))
        elif isinstance(event, Heard):
            if texts := [each for each in event.texts if each.strip() and each != _HIDDEN]:
                kept.append(Heard(texts))
        elif isinstance(event, Said | Thought) and event.text.strip() not in ("", _HIDDEN):
            kept += [] if _REPR.fullmatch(event.text) else [event]
    return kept


def _read_marks(span: Span, sent: SentSpan, warn: Warn) -> None:
    """Reads the `skillyard.*` attributes, which name the episode and give its outcome.

    Frameworks pass a run's metadata on as JSON in one attribute, so that is searched too.
    """
    metadata = text(sent.attributes, "metadata") or ""
    holders = (
        sent.attributes,
        fields_of(decoded(metadata)) if "skillyard." in metadata else {},
        sent.resource if span.kind != "other" else {},
    )
    marks = {name: each[name] for each in holders[::-1] for name in _MARKS if name in each}
    for name, value in marks.items():
        field, read, expected = _MARKS[name]
        try:
            setattr(span, field, None if value is None else read(value))
        except (ValidationError, ValueError):
            warn(f"`{name}` was passed over. It must be {expected}.")


def _score(value: Any) -> float:
    score = number({"": value}, "")
    if score is None or score > 1:
        raise ValueError
    return score


_MARKS: dict[str, tuple[str, Callable[[Any], object], str]] = {
    EPISODE: (
        "episode",
        lambda value: _EPISODE_ID.validate_python(str(value)),
        "an id of up to 200 characters, without a slash",
    ),
    SUCCESS: ("success", _BOOLEAN.validate_python, "true or false"),
    SCORE: ("score", _score, "a number from 0 to 1"),
}


def _hashed(id: str | None) -> str | None:
    """Ids are only compared, and a hash needs no redaction."""
    return id and hashlib.blake2b(id.encode(errors="replace"), digest_size=6).hexdigest()
