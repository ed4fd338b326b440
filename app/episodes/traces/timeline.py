"""Turning runs into one transcript, from which steps are made as for chat messages. Pure.

Three spans may describe one tool call: the model call that asked for it, the tool's own span, and
the next model call, whose history has the result. Any of them may be missing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from app.episodes.formats.events import (
    Answered,
    Called,
    Event,
    Heard,
    Instructed,
    Said,
    as_error,
)
from app.episodes.formats.transcript import StepMaker, Transcript
from app.episodes.steps import ToolCall
from app.episodes.traces.calls import distinct_calls
from app.episodes.traces.runs import Placed, Run
from app.episodes.traces.spans import Span

# The action of the last step of a run that ended in an error.
STOP = "stop"
# A tool call that is still unanswered after this many later calls is forgotten.
_OPEN_CALLS = 256


@dataclass
class _Call:
    id: str | None
    # The call's index in the events. Real ids may repeat, so the events use this index as the id.
    place: int
    action: ToolCall
    asked_by: str
    was_run: bool = False


def transcript_of(runs: Sequence[Run]) -> Transcript:
    timeline = _Timeline()
    for run in runs:
        timeline.add_run(run)
    maker = StepMaker()
    maker.take(timeline.events)
    transcript = maker.finish()
    requests = (span.request for run in runs for span in sorted(run.spans, key=lambda s: s.order))
    transcript.first_request = transcript.first_request or next(filter(None, requests), None)
    return transcript


class _Timeline:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self._open: list[_Call] = []
        # The results of tools, each with its call's place and the time at which it came.
        self._results: list[tuple[int, int, str]] = []
        self._heard: set[object] = set()

    def add_run(self, run: Run) -> None:
        calls = distinct_calls(run)
        models = [each.span for each in calls if each.span.kind == "model" and not each.in_tool]
        # If the model spans hold no messages, the request and the answer come from the agent spans.
        agents = [
            m.span for m in run.members if m.span.kind in ("agent", "chain") and not m.in_tool
        ]
        self._heard.clear()
        if not any(isinstance(event, Heard) for span in models for event in span.news):
            self.events += next(filter(None, (_only(Heard, span.news) for span in agents)), [])
        for each in calls:
            self._give_results(until=each.span.start)
            (self._model if each.span.kind == "model" else self._tool)(each)
        self._give_results(until=run.end)
        if not any(span.output for span in models):
            self.events += next(filter(None, (_only(Said, span.output) for span in agents)), [])
        self.events.append(Instructed())
        if (error := _final_error(run, calls)) is not None:
            self.events += [Called(STOP, ToolCall(name=STOP)), Answered(STOP, as_error(error))]

    def _model(self, placed: Placed) -> None:
        """Adds a model call's input and output.

        A tool may run a sub-agent. The tool's arguments and result already hold that agent's
        request and answer, so those are skipped.
        """
        span = placed.span
        for event in span.news:
            if isinstance(event, Answered):
                self._answer(event)
            elif isinstance(event, Heard) and not placed.in_tool and self._is_new(span, event):
                self.events.append(event)
        if placed.in_tool and not _only(Called, span.output):
            return
        for event in span.output:
            if isinstance(event, Called):
                self._call(event, span)
            elif isinstance(event, Answered):
                self._answer(event)
            else:
                self.events.append(event)

    def _is_new(self, span: Span, heard: Heard) -> bool:
        """Whether this user message is not yet in the timeline.

        A retry repeats its input, and one instrumentation repeats the first call's input on every
        later call.
        """
        key = span.history_length, *heard.texts
        is_new = key not in self._heard
        self._heard.add(key)
        return is_new

    def _tool(self, placed: Placed) -> None:
        span = placed.span
        for made in span.output:
            if isinstance(made, Called):
                call = self._asked_for(made) or self._call(made, span)
                call.was_run = True
                if not call.action.arguments:
                    self.events[call.place] = Called(str(call.place), made.action)
            elif isinstance(made, Answered):
                self._open = [other for other in self._open if other is not call]
                self._results.append((call.place, span.end, made.text))

    def _asked_for(self, made: Called) -> _Call | None:
        """The call that the model asked for and this tool span ran: by id, or else best match."""
        waiting = [call for call in self._open if not call.was_run]
        named = [call for call in waiting if call.action.name == made.action.name]
        latest = [call for call in named if call.asked_by == named[-1].asked_by]
        fitting = (
            [call for call in [*latest, *named, *waiting] if made.id and call.id == made.id]
            or [call for call in [*latest, *named] if call.action == made.action]
            or [call for call in latest if _same_values(call.action, made.action)]
            or [call for call in latest if not (call.id and made.id)]
        )
        return next(iter(fitting), None)

    def _call(self, event: Called, span: Span) -> _Call:
        call = _Call(event.id, len(self.events), event.action, span.id)
        self.events.append(Called(str(call.place), event.action))
        self._open = [*self._open[-_OPEN_CALLS:], call]
        return call

    def _answer(self, event: Answered) -> None:
        if call := next((call for call in self._open if call.id == event.id), None):
            self._open.remove(call)
            self.events.append(Answered(str(call.place), event.text))

    def _give_results(self, until: int) -> None:
        """Adds the results that had arrived by `until`, in the order of their calls."""
        ready = sorted(result for result in self._results if result[1] <= until)
        self._results = [result for result in self._results if result[1] > until]
        self.events += [Answered(str(place), text) for place, _, text in ready]


def _same_values(asked: ToolCall, run: ToolCall) -> bool:
    """LangChain's span of a tool gives a lone argument without its name."""
    return list(map(str, asked.arguments.values())) == list(map(str, run.arguments.values()))


def _only(kind: type[Event], events: list[Event]) -> list[Event]:
    return [event for event in events if isinstance(event, kind)]


def _final_error(run: Run, calls: list[Placed]) -> str | None:
    """The error that ended the run. Failed calls are retried, so only the last call's counts."""
    ends = [run.top, calls[-1].span if calls and not calls[-1].in_tool else None]
    return next((span.error for span in ends if span and span.error is not None), None)
