"""Bringing a trace's episodes up to date with its spans."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access import Caller
from app.episodes.deletion import discard_episodes
from app.episodes.facts import Facts
from app.episodes.formats.transcript import RESPOND, Transcript
from app.episodes.ownership import claim, lock_episodes
from app.episodes.parts import Part
from app.episodes.record import Change, apply_change
from app.episodes.redaction import ANY_NESTING, scrub
from app.episodes.secrets import redactor_of
from app.episodes.steps import Step, ToolCall
from app.episodes.storage import load_steps
from app.episodes.traces.calls import reported
from app.episodes.traces.conventions import Warn
from app.episodes.traces.runs import Run, join_twins, runs_by_episode
from app.episodes.traces.spans import Span, Usage, load_spans
from app.episodes.traces.storage import redact_traces, traces_of
from app.episodes.traces.timeline import STOP, transcript_of
from app.errors import Forbidden, TooLarge
from app.infra.db.tables import Episode, Namespace, Trace, TracedEpisode
from app.settings import Settings
from app.skill_format import Redactor
from app.text import cut_to_bytes

_UNNAMED_AGENT = "opentelemetry"
_MAX_NAME_LENGTH = 200
_MAX_TOTAL = 10**12

# The rows that tie a trace to its episodes, by episode id.
Links = dict[str, TracedEpisode]


@dataclass(frozen=True)
class Writer:
    """The caller holds the trace's lock, and those of its linked episodes."""

    session: Session
    caller: Caller
    namespace: Namespace
    settings: Settings
    trace: Trace
    warn: Warn

    def update(self, episodes: dict[str, list[Run]], links: Links) -> int:
        """Returns how many spans were refused."""
        for key, link in list(links.items()):
            if link.anchor not in _span_ids(episodes.get(key, ())):
                self._unlink(links.pop(key), key)
        refused = 0
        for key, runs in sorted(episodes.items()):
            digest = hashlib.sha256("".join(sorted(_span_ids(runs))).encode()).digest()[:8]
            is_unchanged = key in links and links[key].digest == digest
            if is_unchanged or any(run.is_erased for run in runs):
                continue
            try:
                self._write(key, runs, links.get(key), digest)
            except Forbidden as error:
                self.warn(error.detail)
                refused += erase(runs)
        return refused

    def _unlink(self, link: TracedEpisode, key: str) -> None:
        """Later spans have shown that the run belongs to another episode."""
        self.session.delete(link)
        self.session.flush()
        if link.made_episode and key.startswith(self.trace.name):
            discard_episodes(self.session, link.namespace_id, [link.episode_id])

    def _write(self, key: str, runs: list[Run], link: TracedEpisode | None, digest: bytes) -> None:
        same_id = lock_episodes(self.session, self.caller, key)
        is_new = not same_id
        episode = claim(self.session, self.caller, same_id, self.namespace.id, key)
        others, written = ([], []) if is_new else self._earlier(episode)
        all_runs = join_twins(sorted([*runs, *_runs_in(others, key)], key=lambda run: run.order))
        known = [each for t in (self.trace, *others) for each in t.secret_fingerprints or ()]
        known += redactor_of(key, same_id).fingerprints
        redactor = Redactor(key, known, only_echoes=True)
        change = self._change(episode, all_runs, written, redactor, is_new=is_new)
        self._apply(episode, same_id, change, is_new=is_new)
        if link is None:
            link = TracedEpisode(trace=self.trace.name, episode_id=episode.id, made_episode=is_new)
            link.namespace_id = self.namespace.id
            self.session.add(link)
        link.anchor, link.digest, link.written = _anchor(runs), digest, _written(episode, change)
        if known and not is_new:
            redact_traces(self.session, episode, redactor)

    def _earlier(self, episode: Episode) -> tuple[list[Trace], list[dict[str, Any]]]:
        """The episode's other traces, and what any of its traces last gave it."""
        links = select(TracedEpisode.written).filter_by(
            namespace_id=episode.namespace_id, episode_id=episode.id
        )
        others = traces_of(episode.namespace_id, [episode.id]).where(Trace.name != self.trace.name)
        return list(self.session.scalars(others)), list(self.session.scalars(links))

    def _change(
        self,
        episode: Episode,
        runs: list[Run],
        written: list[dict[str, Any]],
        redactor: Redactor,
        *,
        is_new: bool,
    ) -> Change:
        """The change that the runs make to the episode.

        A task, model, agent name or steps that were not written from a trace are never replaced.
        """
        ours = {
            name
            for name, value in _state(episode).items()
            if not value or any(each.get(name) == value for each in written)
        }
        transcript = transcript_of(runs)
        task, steps = transcript.first_request, transcript.steps
        if redactor.fingerprints:
            task, steps = scrub(task, steps, ANY_NESTING, redactor=redactor)
        facts = _facts(runs, transcript, names_agent="agent" in ours)
        # If no span names the new episode, its agent may not know of the registry, so no outcome is
        # expected.
        facts.expects_outcome = False if is_new and not runs[0].episode else None
        has_spans = any(run.members for run in runs)
        return Change(
            task=cut_to_bytes(task, self.settings.max_text_bytes)
            if task and "task" in ours
            else None,
            replaces_task=True,
            part=self._part(episode, steps) if has_spans and "steps" in ours else None,
            model=_model(runs) if "model" in ours else None,
            success=self._outcome(episode, runs, "success"),
            score=self._outcome(episode, runs, "score"),
            facts=facts,
            redactor=redactor,
        )

    def _part(self, episode: Episode, steps: list[Step]) -> Part:
        """A run mostly grows at its end, so the part starts at the first step that differs."""
        if len(steps) > self.settings.max_episode_steps:
            self.warn("The run's last steps were left out (SKILLYARD_MAX_EPISODE_STEPS).")
            steps = steps[: self.settings.max_episode_steps]
        stored = load_steps(self.session, episode) if episode.step_count else []
        pairs = enumerate(zip(stored, steps, strict=False))
        same = next((at for at, (old, new) in pairs if old != new), min(len(stored), len(steps)))
        return Part(steps[same:], same, None)

    def _outcome(self, episode: Episode, runs: list[Run], name: str) -> Any:
        marks = [mark for run in runs for mark in run.marks if getattr(mark, name) is not None]
        given = getattr(max(marks, key=lambda mark: (mark.end, mark.id)), name) if marks else None
        if given is not None and getattr(episode, name) not in (None, given):
            self.warn(f"The episode {episode.key!r} has another {name}, which cannot be changed.")
            return None
        return given

    def _apply(
        self, episode: Episode, same_id: list[Episode], change: Change, *, is_new: bool
    ) -> None:
        def apply(change: Change) -> None:
            place = self.session, self.caller, self.namespace
            apply_change(*place, episode, same_id, change, self.settings, in_use=not is_new)

        # The savepoint undoes an oversized write, but costs two statements. A new episode's steps
        # all come from this trace, so a small trace needs no savepoint.
        if is_new and self.settings.max_episode_bytes > 4 * len(self.trace.spans or ""):
            return apply(change)
        try:
            with self.session.begin_nested():
                return apply(change)
        except TooLarge as error:
            self.warn(error.detail)
            return apply(replace(change, part=None))


def erase(runs: Sequence[Run]) -> int:
    spans = [span for run in runs for span in run.spans or run.marks if not span.erased]
    for span in spans:
        span.erase()
    return len(spans)


def _runs_in(traces: list[Trace], key: str) -> list[Run]:
    found = (runs_by_episode(load_spans(each.spans or "[]"), each.name) for each in traces)
    return [run for episodes in found for run in episodes.get(key, ()) if not run.is_erased]


def _span_ids(runs: Sequence[Run]) -> set[str]:
    return {span.id for run in runs for span in (*run.spans, *run.marks)}


def _anchor(runs: list[Run]) -> str:
    """The id of the span that ties the episode to these runs when later spans regroup them.

    An outcome cannot be changed, so the span that gave the outcome is preferred.
    """
    judging = [mark for run in runs for mark in run.marks if mark.has_outcome]
    return (judging or runs[0].spans or runs[0].marks)[0].id


def _state(episode: Episode) -> dict[str, Any]:
    return {
        "task": episode.task_key and episode.task_key.hex(),
        "model": episode.model,
        "agent": episode.agent,
        "steps": episode.step_count,
    }


def _written(episode: Episode, change: Change) -> dict[str, Any]:
    given = {"task": change.task, "model": change.model, "steps": change.part}
    given["agent"] = change.facts.agent
    return {name: value for name, value in _state(episode).items() if given[name] is not None}


def _facts(runs: list[Run], transcript: Transcript, *, names_agent: bool) -> Facts:
    real = [run for run in runs if run.members]
    agents = (span.agent for run in real for span in run.spans)
    agent = _name(next(filter(None, agents), None)) or _UNNAMED_AGENT
    if not real:
        return Facts(agent=agent if names_agent else None)
    usages = [usage for run in real for usage in reported(run, lambda span: span.usage)]
    costs = [cost for run in real for cost in reported(run, lambda span: span.cost)]
    actions = (step.action for step in transcript.steps if isinstance(step.action, ToolCall))
    started = real[0].order[0] / 1e9
    return Facts.model_validate(
        {
            "agent": agent if names_agent else None,
            "started_at": datetime.fromtimestamp(started, UTC) if started else None,
            "duration_seconds": _capped(sum(run.end - run.order[0] for run in real) / 1e9),
            "tool_calls": sum(action.name not in (RESPOND, STOP) for action in actions),
            "tokens": _tokens(usages) if usages else None,
            "cost_usd": _capped(sum(costs)) if costs else None,
        }
    )


def _tokens(usages: list[Usage]) -> dict[str, float]:
    sums = dict(zip(Usage._fields, map(_capped, map(sum, zip(*usages, strict=True))), strict=True))
    total = sums.pop("total")
    return sums if sum(sums.values()) >= total else {"total": total}


def _capped(total: float) -> float:
    return min(total, _MAX_TOTAL)


def _model(runs: list[Run]) -> str | None:
    """The model that the agent called most often, not counting calls made inside its tools."""
    spans: list[Span] = [m.span for run in runs for m in run.members if not m.in_tool]
    models = Counter(span.model for span in spans if span.model)
    return _name(models.most_common(1)[0][0]) if models else None


def _name(text: str | None) -> str | None:
    return (text and re.sub(r"\s+", " ", text).strip()[:_MAX_NAME_LENGTH]) or None
