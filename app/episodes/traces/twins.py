"""Recognising twins: two spans of one call, as when two instrumentations wrap it. Pure."""

from app.episodes.formats.events import Called
from app.episodes.traces.spans import Span

# Twins start at about the same time, so a span is compared with only this many before it.
NEIGHBOURS = 32


def are_twins(first: Span, second: Span, holder: Span | None = None) -> bool:
    """`holder` is the span around the second."""
    if first.kind != second.kind or max(first.start, second.start) > min(first.end, second.end):
        return False
    is_wrapped = holder is not None and holder.id == first.id
    if first.kind == "tool":
        return _same_tool_call(first, second, is_wrapped)
    if first.response_id and second.response_id and first.response_id != second.response_id:
        return False
    # A fake model answers instantly and always alike, so separate calls can look equal. Two spans
    # from one instrumentation must therefore overlap in time and share a response id.
    if first.source == second.source and not is_wrapped:
        return first.end > second.start and bool(first.response_id and second.response_id)
    if first.usage and second.usage:
        return first.usage.output == second.usage.output
    return bool(first.output) != bool(second.output) or first.output == second.output


def _same_tool_call(first: Span, second: Span, is_wrapped: bool) -> bool:
    one, other = (next(iter(span.output), None) for span in (first, second))
    if not isinstance(one, Called) or not isinstance(other, Called):
        return False
    if one.action.name != other.action.name or (first.source == second.source and not is_wrapped):
        return False
    if one.id and other.id:
        return one.id == other.id
    return one.action == other.action or not (one.action.arguments and other.action.arguments)
