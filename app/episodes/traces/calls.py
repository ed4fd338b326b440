"""Counting each call once, though several spans may report it. Pure."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from app.episodes.formats.events import Event
from app.episodes.traces.runs import Placed, Run
from app.episodes.traces.spans import Span
from app.episodes.traces.twins import NEIGHBOURS, are_twins

T = TypeVar("T")


def distinct_calls(run: Run) -> list[Placed]:
    """The model and tool calls in order, as copies. Spans that report one call are merged."""
    kept: list[Placed] = []
    merged_into: dict[str, Span] = {}
    calls = [each for each in run.members if each.span.kind in ("model", "tool")]
    # A span that wraps another starts no later and ends no sooner, so it comes first.
    for each in sorted(calls, key=lambda each: (each.span.start, -each.span.end)):
        span = replace(each.span)
        holder = each.holder and merged_into.get(each.holder.id, each.holder)
        near = (other.span for other in reversed(kept[-NEIGHBOURS:]))
        if twin := next((other for other in near if are_twins(other, span, holder)), None):
            _merge(twin, span)
            merged_into[span.id] = twin
        else:
            kept.append(replace(each, span=span, holder=holder))
    # A model span that still encloses other model calls is a loop or a retry around them. It only
    # repeats their output, so it is dropped.
    wrappers = {each.holder.id for each in kept if each.holder and _speaks(each.span)}
    own = (each for each in kept if each.span.kind == "tool" or each.span.id not in wrappers)
    return sorted(own, key=lambda each: each.span.order)


def reported(run: Run, amount: Callable[[Span], T | None]) -> list[T]:
    """The amounts, such as token counts, that add up to the run's total.

    An enclosing span reports the sum of the spans inside it, so only the innermost amounts count.
    Two spans of the same call count once.
    """
    holders = {each.span.id: each.holder for each in run.members}
    parents = {each.span.id: each.span.parent for each in run.members}
    having = [each for each in run.members if amount(each.span) is not None]
    covered: set[str] = set()
    for each in having:
        at: str | None = each.span.id
        while at in parents and (at := _above(at, parents, holders)) and at not in covered:
            covered.add(at)
    counted: list[Span] = []
    for span in sorted((e.span for e in having if e.span.id not in covered), key=lambda s: s.order):
        if not any(are_twins(other, span) for other in counted[-NEIGHBOURS:]):
            counted.append(span)
    return [value for span in counted if (value := amount(span)) is not None]


def _above(id: str, parents: dict[str, str | None], holders: dict[str, Span | None]) -> str | None:
    """The id of the enclosing span: the parent, or the holder if the parent is not in the run."""
    holder = holders[id]
    return parents[id] if parents[id] in parents or holder is None else holder.id


def _speaks(span: Span) -> bool:
    return span.kind == "model" and bool(span.output)


def _merge(kept: Span, twin: Span) -> None:
    kept.output = max(kept.output, twin.output, key=_richness)
    if len(twin.news) > len(kept.news) or (twin.history_length or 0) > (kept.history_length or 0):
        kept.news, kept.history_length = twin.news, twin.history_length
    kept.model, kept.request = kept.model or twin.model, kept.request or twin.request


def _richness(events: list[Event]) -> tuple[int, int]:
    return len(events), len(repr(events))
