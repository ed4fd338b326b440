"""Taking secrets out of spans, by the rules for any episode's steps. Pure."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from app.episodes.formats.events import Called, Event, Heard, Instructed
from app.episodes.redaction import scrub, storable, without_passwords
from app.episodes.steps import Step, ToolCall, as_text
from app.episodes.traces.spans import Span
from app.episodes.typed_passwords import STEPS_SINCE_PAGE, typed_password
from app.errors import Invalid
from app.skill_format import Redactor


def scrub_spans(spans: Sequence[Span], max_nesting: int, redactor: Redactor) -> None:
    """Redacts the spans in place. A secret that is recognised in one is removed from all."""
    texts = list(dict.fromkeys(text for span in spans for text in _texts(span)))
    calls = [_as_step(event, max_nesting) for span in spans for event in _calls(span)]
    steps = [*calls, *(Step(action="", result=text) for text in texts)]
    scrubbed = scrub(None, steps, max_nesting, (), redactor)[1]
    actions = (step.action for step in scrubbed if isinstance(step.action, ToolCall))
    clean = {
        text: step.result or "" for text, step in zip(texts, scrubbed[len(calls) :], strict=True)
    }
    for span in spans:
        span.news = [_scrubbed(event, clean, actions) for event in span.news]
        span.output = [_scrubbed(event, clean, actions) for event in span.output]
        span.agent, span.model, span.request, span.error = (
            text and clean[text] for text in (span.agent, span.model, span.request, span.error)
        )


def hide_typed_passwords(spans: Sequence[Span], steps: Sequence[Step], redactor: Redactor) -> None:
    """Redacts, in place, what the spans' tool calls typed into password fields.

    A span alone does not show the page that was typed into, so this reads the `steps` made from the
    spans.
    """
    passwords = {
        password
        for at, step in enumerate(steps)
        if (password := typed_password(step, steps[max(at - STEPS_SINCE_PAGE, 0) : at]))
    }
    for password in passwords:
        redactor.know(password)
    for span in spans if passwords else ():
        span.output = [
            replace(event, action=without_passwords(event.action, passwords))
            if isinstance(event, Called)
            else event
            for event in span.output
        ]


def _calls(span: Span) -> Iterator[Called]:
    return (event for event in (*span.news, *span.output) if isinstance(event, Called))


def _texts(span: Span) -> Iterator[str]:
    yield from filter(None, (span.agent, span.model, span.request, span.error))
    for event in (*span.news, *span.output):
        if isinstance(event, Heard):
            yield from event.texts
        elif not isinstance(event, Called | Instructed):
            yield event.text


def _as_step(call: Called, max_nesting: int) -> Step:
    """An exporter cannot correct a refused call, so arguments that nest too deeply become text."""
    try:
        return storable(Step(action=call.action), max_nesting)
    except Invalid:
        flat = {"input": as_text(call.action.arguments)}
        return Step(action=ToolCall(name=call.action.name, arguments=flat))


def _scrubbed(event: Event, clean: dict[str, str], actions: Iterator[ToolCall]) -> Event:
    if isinstance(event, Called):
        return replace(event, action=next(actions))
    if isinstance(event, Heard):
        return Heard([clean[text] for text in event.texts])
    return event if isinstance(event, Instructed) else replace(event, text=clean[event.text])
