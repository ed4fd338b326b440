"""Taking in spans, and making episodes of the runs that have ended or gone quiet."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.access import Caller, find_namespace
from app.episodes.ownership import lock_episode_id, not_yours
from app.episodes.redaction import ANY_NESTING
from app.episodes.secrets import at_both_ends
from app.episodes.traces.conventions import read_span
from app.episodes.traces.episodes import Links, Writer, erase
from app.episodes.traces.otlp import SentSpan
from app.episodes.traces.redaction import hide_typed_passwords, scrub_spans
from app.episodes.traces.runs import runs_by_episode
from app.episodes.traces.spans import Span, dump_spans, load_spans
from app.episodes.traces.timeline import transcript_of
from app.errors import Forbidden
from app.infra.db.tables import Episode, Namespace, Principal, Trace, TracedEpisode
from app.infra.registry import Registry
from app.settings import Settings
from app.skill_format import Redactor

# The span around a whole run is sent last, and never if the agent was killed. So when a trace has
# had no new span for this long, its episodes are made from the spans that have arrived.
QUIET = timedelta(seconds=30)
_MAX_WARNINGS = 5
_BATCH = 200


@dataclass
class Receipt:
    rejected: int = 0
    warnings: list[str] = field(default_factory=list)

    def warn(self, message: str) -> None:
        if message not in self.warnings and len(self.warnings) < _MAX_WARNINGS:
            self.warnings.append(message)

    def reject(self, count: int, message: str) -> None:
        if count:
            self.rejected += count
            self.warn(message)


def receive_spans(
    registry: Registry, caller: Caller, namespace_name: str | None, sent: Iterable[SentSpan]
) -> Receipt:
    """Each trace is one transaction. Sending spans again changes nothing, so a retry is safe."""
    with registry.db.read() as session:
        namespace = _find_namespace(session, caller, namespace_name)
    receipt = Receipt()
    traces: dict[bytes, dict[str, Span]] = defaultdict(dict)
    for each in sent:
        if each.has_valid_ids:
            traces[each.trace_id].setdefault(each.id.hex(), read_span(each, receipt.warn))
        else:
            receipt.reject(1, "A span needs a trace id of 16 bytes and an id of 8, in JSON as hex.")
    for trace_id in _of_agents(registry, caller, namespace, traces):
        with registry.db.transaction() as session:
            intake = _Intake(session, caller, namespace, registry.settings, receipt)
            intake.take(trace_id, list(traces.pop(trace_id).values()))
    return receipt


def finish_quiet_traces(registry: Registry) -> None:
    quiet = (
        select(Trace.trace_id, Namespace, Principal)
        .join(Namespace, Namespace.id == Trace.namespace_id)
        .join(Principal, Principal.id == Trace.owner_id)
        .where(Trace.is_waiting, Trace.unused_since < func.now() - QUIET)
        .order_by(Trace.unused_since.desc())
        .limit(_BATCH)
    )
    count = _BATCH
    while count == _BATCH:
        with registry.db.read() as session:
            rows = session.execute(quiet).all()
        for trace_id, namespace, owner in rows:
            caller = Caller(owner.id, owner.name, "agent", (namespace.id,))
            with registry.db.transaction() as session:
                intake = _Intake(session, caller, namespace, registry.settings, Receipt())
                intake.finish(trace_id)
        count = len(rows)


def _find_namespace(session: Session, caller: Caller, name: str | None) -> Namespace:
    if name is None and caller.namespace_ids and len(caller.namespace_ids) == 1:
        name = session.scalar(select(Namespace.name).filter_by(id=caller.namespace_ids[0]))
    return find_namespace(session, caller, name, "agent")


def _of_agents(
    registry: Registry, caller: Caller, namespace: Namespace, traces: dict[bytes, dict[str, Span]]
) -> list[bytes]:
    """The traces that have a span of an agent, in this request or an earlier one."""
    others = {
        trace_id
        for trace_id, spans in traces.items()
        if all(span.kind == "other" and not span.is_marked for span in spans.values())
    }
    if others:
        known = select(Trace.trace_id).filter_by(
            namespace_id=namespace.id, owner_id=caller.principal_id
        )
        with registry.db.read() as session:
            others -= set(session.scalars(known.where(Trace.trace_id == func.any(list(others)))))
    return [trace_id for trace_id in traces if trace_id not in others]


@dataclass(frozen=True)
class _Intake:
    session: Session
    caller: Caller
    namespace: Namespace
    settings: Settings
    receipt: Receipt

    def take(self, trace_id: bytes, sent: list[Span]) -> None:
        try:
            trace, links = self._lock(trace_id)
        except Forbidden as handed_over:
            self.receipt.reject(len(sent), handed_over.detail)
            return
        if trace.spans is None:
            self.receipt.reject(len(sent), "The episode of this trace was deleted.")
            return
        stored = load_spans(trace.spans)
        known = {span.id for span in stored}
        if not (new := [span for span in sent if span.id not in known]):
            return
        self._redact(trace, stored, new)
        spans = self._within_limit(trace, stored, new)
        self.session.add(trace)
        has_ended = any(span.is_root or span.kind == "agent" or span.is_marked for span in spans)
        if links or has_ended or any(span.erased for span in stored):
            self._make_episodes(trace, spans, links)
        else:
            trace.is_waiting, trace.unused_since = True, datetime.now(UTC)

    def finish(self, trace_id: bytes) -> None:
        trace, links = self._lock(trace_id)
        if trace.is_waiting:
            self._make_episodes(trace, load_spans(trace.spans or "[]"), links)

    def _lock(self, trace_id: bytes) -> tuple[Trace, Links]:
        """Locks the caller's trace, which may be new. Returns it with its ties to episodes."""
        session, owner_id = self.session, self.caller.principal_id
        session.execute(
            select(func.pg_advisory_xact_lock(int.from_bytes(trace_id[8:], signed=True)))
        )
        here = {"namespace_id": self.namespace.id}
        same_id = select(Trace.owner_id, Trace.name).filter_by(**here, trace_id=trace_id)
        names = dict(session.execute(same_id).all())
        if owner_id not in names:
            # A trace may pass through the agents of several principals, and each owns its part.
            name = f"{trace_id.hex()}-{owner_id}" if names else trace_id.hex()
            return Trace(**here, name=name, trace_id=trace_id, owner_id=owner_id, spans="[]"), {}
        return self._lock_known(self.namespace.id, names[owner_id])

    def _lock_known(self, namespace_id: int, name: str) -> tuple[Trace, Links]:
        """Whoever deletes or redacts an episode holds its lock and then writes to its traces, so
        those locks are taken before the spans are read.
        """
        linked = (
            select(Episode.key, Episode.owner_id, TracedEpisode)
            .join_from(Episode, TracedEpisode)
            .where(TracedEpisode.namespace_id == namespace_id, TracedEpisode.trace == name)
            .order_by(Episode.key)
        )
        owners = linked.with_only_columns(Episode.key, Episode.owner_id)
        for key, owner_id in self.session.execute(owners).all():
            lock_episode_id(self.session, owner_id, key)
        links = {}
        for key, owner_id, link in self.session.execute(linked):
            if owner_id != self.caller.principal_id:
                raise not_yours(key)
            links[key] = link
        return self.session.get_one(Trace, (namespace_id, name)), links

    def _redact(self, trace: Trace, stored: list[Span], new: list[Span]) -> None:
        # The episode's id is not known yet, so the fingerprints have a salt of their own.
        known = trace.secret_fingerprints or []
        redactor = Redactor(f"traces {trace.owner_id}", known)
        spans = [*stored, *new]
        for runs in runs_by_episode(spans, trace.name).values():
            hide_typed_passwords(spans, transcript_of(runs).steps, redactor)
        scrub_spans(new, self.settings.max_nesting, redactor)
        if learned := sorted(redactor.portable_fingerprints.difference(known)):
            trace.secret_fingerprints = at_both_ends([*known, *learned])
            scrub_spans(stored, ANY_NESTING, Redactor("", learned, only_echoes=True))

    def _within_limit(self, trace: Trace, stored: list[Span], new: list[Span]) -> list[Span]:
        """Stores the spans that fit, and returns all that are stored."""
        spans, limit = _without_repeated_requests([*stored, *new]), self.settings.max_trace_bytes
        trace.spans = dump_spans(spans)
        if len(trace.spans.encode()) <= limit:
            return spans
        spans, size = list(stored), len(dump_spans(stored).encode())
        for span in sorted(new, key=lambda span: span.order):
            cost = len(dump_spans([span]).encode())
            if size + cost > limit:
                self.receipt.reject(
                    1, f"A trace may hold {limit:,} bytes (SKILLYARD_MAX_TRACE_BYTES)."
                )
                # A span that does not fit loses its text. Its outcome and token counts still
                # matter, so the rest of the span may go over the limit.
                span.drop_content()
                cost = len(dump_spans([span]).encode())
                if size + cost > limit * (2 if span.is_marked else 1.5):
                    continue
            spans.append(span)
            size += cost
        trace.spans = dump_spans(spans)
        return spans

    def _make_episodes(self, trace: Trace, spans: list[Span], links: Links) -> None:
        episodes = runs_by_episode(spans, trace.name)
        deleted = [run for runs in episodes.values() for run in runs if run.is_erased]
        erased = erase(deleted)
        self.receipt.reject(erased, "The episode of this run was deleted, or is not yours.")
        trace.is_waiting = False
        trace.unused_since = None if episodes else datetime.now(UTC)
        if erased:
            trace.spans = dump_spans(spans)
        place = self.session, self.caller, self.namespace, self.settings
        if refused := Writer(*place, trace, self.receipt.warn).update(episodes, links):
            self.receipt.rejected += refused
            trace.spans = dump_spans(spans)


def _without_repeated_requests(spans: list[Span]) -> list[Span]:
    """Every model call repeats the request, which may be long. Only the earliest span keeps it."""
    seen = set()
    for span in sorted(spans, key=lambda span: span.order):
        if span.request in seen:
            span.request = None
        seen.add(span.request)
    return spans
