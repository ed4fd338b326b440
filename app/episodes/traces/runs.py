"""Sorting a trace's spans into runs, and the runs into episodes. Pure.

A run is an outermost span of an agent, with all that is inside it. Calls that no such span holds,
as in a loop without a framework, are one more run.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from app.episodes.traces.spans import Span
from app.episodes.traces.twins import NEIGHBOURS, are_twins


@dataclass(frozen=True)
class Placed:
    """A span, with what it inherits from the spans that enclose it."""

    span: Span
    # The span that starts its run.
    top: Span | None = None
    # The nearest span of an agent, a model or a tool that holds it.
    holder: Span | None = None
    in_tool: bool = False
    # The nearest span that names an episode, and the nearest with an outcome. It may be this one.
    naming: Span | None = None
    judging: Span | None = None


@dataclass
class Run:
    """`members` has parents before their children. It is empty if a span only gave an outcome."""

    members: list[Placed]
    # The spans, inside the run or around it, that name its episode or give its outcome.
    marks: list[Span] = field(default_factory=list)

    @property
    def spans(self) -> list[Span]:
        return [member.span for member in self.members]

    @property
    def top(self) -> Span | None:
        return self.members[0].top if self.members else None

    @property
    def order(self) -> tuple[int, str]:
        return min((span.start, span.id) for span in self.spans or self.marks)

    @property
    def end(self) -> int:
        return max(span.end for span in self.spans or self.marks)

    @property
    def episode(self) -> str | None:
        return next((mark.episode for mark in self.marks if mark.episode), None)

    @property
    def is_erased(self) -> bool:
        return any(span.erased for span in self.spans or self.marks)


def runs_by_episode(spans: Sequence[Span], default_id: str) -> dict[str, list[Run]]:
    """Groups the runs by episode id.

    Of the runs that name no episode, the first gets `default_id`. Each later run gets `default_id`
    with a span's id appended.
    """
    episodes = defaultdict(list)
    unnamed = 0
    for run in sorted(_runs(spans), key=lambda run: run.order):
        own_id = f"{default_id}-{(run.top or run.spans[0]).id}" if unnamed and run.members else None
        episodes[run.episode or own_id or default_id].append(run)
        unnamed += run.episode is None
    return episodes


def join_twins(runs: Sequence[Run]) -> list[Run]:
    """Merges runs that two instrumentations both recorded, known by their first model call."""
    joined: list[tuple[Span | None, Run]] = []
    for run in runs:
        call = next((span for span in run.spans if span.kind == "model"), None)
        for other, twin in joined[-NEIGHBOURS:]:
            if call and other and call.source != other.source and are_twins(other, call):
                twin.members += run.members
                twin.marks += run.marks
                break
        else:
            joined.append((call, Run(list(run.members), list(run.marks))))
    return [run for _, run in joined]


def _runs(spans: Sequence[Span]) -> list[Run]:
    placed = list(_place(spans))
    by_top: dict[str, list[Placed]] = defaultdict(list)
    for each in placed:
        if each.top:
            by_top[each.top.id].append(each)
    loose = [each for each in placed if not each.top and each.span.kind != "other"]
    groups = [part for members in by_top.values() for part in _split_by_name(members)]
    groups = [members for members in groups if _did_something(members)]
    groups += _loose_runs(_adopt(loose, groups), has_others=bool(groups))
    runs = join_twins([Run(members, _marks_of(members)) for members in groups])
    taken = {mark.id for run in runs for mark in run.marks}
    strays = [each.span for each in placed if each.span.is_marked and each.span.id not in taken]
    return runs + _place_marks(strays, runs)


def _place(spans: Sequence[Span]) -> Iterator[Placed]:
    """Parents come before their children, and earlier spans before later ones."""
    known = {span.id for span in spans}
    children: dict[str | None, list[Span]] = defaultdict(list)
    for span in sorted(spans, key=lambda span: span.order, reverse=True):
        children[span.parent if span.parent in known else None].append(span)
    waiting: list[tuple[Span, Placed | None]] = [(span, None) for span in children[None]]
    while waiting:
        span, parent = waiting.pop()
        yield (placed := _inside(span, parent))
        waiting += [(child, placed) for child in children.get(span.id, ())]


def _inside(span: Span, parent: Placed | None) -> Placed:
    around = parent or Placed(span)
    # A chain span whose parent has not arrived is more often one turn than a whole run, so it
    # starts no run unless it has an outcome.
    is_whole = span.is_root or parent is not None or span.has_outcome
    may_start = around.holder is None and not (parent and parent.span.kind != "other")
    starts_run = span.kind == "agent" or (span.kind == "chain" and is_whole and may_start)
    holds = parent is not None and parent.span.kind in ("agent", "model", "tool")
    in_tool = around.in_tool or (parent is not None and parent.span.kind == "tool")
    return Placed(
        span,
        top=around.top or (span if starts_run and not in_tool else None),
        holder=around.span if holds else around.holder,
        in_tool=in_tool,
        naming=span if span.episode else around.naming,
        judging=span if span.has_outcome else around.judging,
    )


def _split_by_name(members: list[Placed]) -> list[list[Placed]]:
    """A workflow may hold the runs of several episodes."""
    by_name = defaultdict(list)
    for each in members:
        by_name[_name(each)].append(each)
    return list(by_name.values()) if len(by_name.keys() - {None}) > 1 else [members]


def _did_something(members: list[Placed]) -> bool:
    spans = (member.span for member in members)
    return any(span.kind in ("agent", "model", "tool") or span.erased for span in spans)


def _adopt(loose: list[Placed], groups: list[list[Placed]]) -> list[Placed]:
    """Adds each loose span to the run during which it happened, and returns those left over.

    A missing parent or a second instrumentation can leave a call outside its run's span tree.
    """
    ordered = sorted(groups, key=lambda members: members[0].span.order)
    starts = [members[0].span.start for members in ordered]
    left = []
    for each in loose:
        at = bisect_right(starts, each.span.start) - 1
        first = ordered[at][0] if at >= 0 else None
        is_apart = first and each.naming and _name(each) != _name(first)
        if first and each.span.end <= first.span.end and not is_apart:
            adopted = replace(each, top=first.top, holder=each.holder or first.span)
            ordered[at].append(replace(adopted, naming=None, judging=None))
        else:
            left.append(each)
    return left


def _name(placed: Placed) -> str | None:
    return placed.naming.episode if placed.naming else None


def _loose_runs(loose: list[Placed], *, has_others: bool) -> list[list[Placed]]:
    by_mark = defaultdict(list)
    for each in loose:
        by_mark[_name(each) or (each.judging and each.judging.id)].append(each)
    # If the trace has other runs, loose model calls without any tool call are probably not the
    # agent's. They may be a judge's, so they make no run.
    kinds = ("tool",) if has_others else ("tool", "model")
    return [
        members
        for members in by_mark.values()
        if any(member.span.kind in kinds or member.span.erased for member in members)
    ]


def _marks_of(members: list[Placed]) -> list[Span]:
    marks = (mark for each in members for mark in (each.naming, each.judging) if mark)
    return list({mark.id: mark for mark in marks}.values())


def _place_marks(strays: list[Span], runs: list[Run]) -> list[Run]:
    """Assigns the spans that name an episode or give an outcome, but belong to no run.

    Such a span may apply to the trace's only run. Otherwise it is returned as an empty run if it
    names an episode, and is dropped if it does not.
    """
    only = runs[0] if len(runs) == 1 else None
    left = []
    for stray in strays:
        if only and _speaks_for(stray, only):
            only.marks.append(stray)
        elif stray.episode:
            left.append(Run([], [stray]))
    return left


def _speaks_for(stray: Span, run: Run) -> bool:
    first = run.members[0].span
    is_near = stray.parent == first.parent or stray.start <= first.start <= stray.end
    return stray.episode is None or (run.episode is None and is_near)
