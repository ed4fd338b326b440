"""The OTLP wire format, as protobuf and as JSON. Pure."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, InstrumentationScope, KeyValue
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1.trace_pb2 import Span, SpanFlags, Status

from app.errors import Invalid, TooLarge

Attributes = dict[str, Any]

# An exporter sends 512 spans at a time, and a collector 8,192.
MAX_SPANS = 100_000
_VARINT, _LENGTH_DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


@dataclass(frozen=True)
class SentSpan:
    trace_id: bytes
    id: bytes
    parent: bytes
    has_remote_parent: bool
    name: str
    # In nanoseconds since 1970.
    start: int
    end: int
    # The status's message, if the status is an error.
    error: str | None
    attributes: Attributes
    lost_attributes: bool
    events: list[tuple[str, Attributes]]
    # The instrumentation that made it.
    scope: str
    resource: Attributes

    @property
    def has_valid_ids(self) -> bool:
        return (len(self.trace_id), len(self.id)) == (16, 8) and any(self.trace_id) and any(self.id)


def spans_in_protobuf(body: bytes) -> Iterator[SentSpan]:
    """One span is parsed at a time, so that a large request takes little more than its own size."""
    return _checked(_protobuf_spans(memoryview(body)), "protobuf")


def spans_in_json(request: Any) -> Iterator[SentSpan]:
    return _checked(_json_spans(request), "JSON")


def _checked(spans: Iterator[SentSpan], encoding: str) -> Iterator[SentSpan]:
    try:
        for count, span in enumerate(spans):
            if count == MAX_SPANS:
                raise _too_many()
            yield span
    except (DecodeError, ValueError, TypeError, AttributeError, IndexError, OverflowError):
        raise Invalid(
            "invalid_otlp",
            f"The body is not an OTLP ExportTraceServiceRequest in {encoding}. Check the "
            "exporter's protocol, and that Content-Type and Content-Encoding match the body.",
        ) from None


def _too_many() -> TooLarge:
    return TooLarge("too_many_spans", f"A request may hold {MAX_SPANS:,} spans. Send fewer.")


def _protobuf_spans(request: memoryview) -> Iterator[SentSpan]:
    # `ResourceSpans` and `ScopeSpans` both have their description in field 1 and their list in 2.
    budget = iter(range(5 * MAX_SPANS))
    for of_resource in _fields(request, budget).get(1, ()):
        fields = _fields(of_resource, budget)
        resource = _attributes(Resource.FromString(b"".join(fields.get(1, ()))).attributes)
        for of_scope in fields.get(2, ()):
            inner = _fields(of_scope, budget)
            scope = InstrumentationScope.FromString(b"".join(inner.get(1, ()))).name
            for span in inner.get(2, ()):
                yield _protobuf_span(Span.FromString(bytes(span)), scope, resource)


def _fields(message: memoryview, budget: Iterator[int]) -> dict[int, list[memoryview]]:
    """The nested messages, unparsed, by field number. Each field uses up one of `budget`."""
    found: dict[int, list[memoryview]] = {}
    at = 0
    while at < len(message):
        if next(budget, None) is None:
            raise _too_many()
        tag, at = _varint(message, at)
        number, wire_type = divmod(tag, 8)
        if wire_type == _LENGTH_DELIMITED:
            size, at = _varint(message, at)
            found.setdefault(number, []).append(message[at : at + size])
            at += size
            if len(found[number]) > MAX_SPANS:
                raise _too_many()
        elif wire_type == _VARINT:
            at = _varint(message, at)[1]
        else:
            at += _FIXED_SIZES.get(wire_type, len(message))
        if at > len(message) or not number:
            raise DecodeError
    return found


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    value = 0
    for size in range(10):
        value |= (data[at + size] & 0x7F) << 7 * size
        if data[at + size] < 0x80:
            return value, at + size + 1
    raise DecodeError


def _protobuf_span(span: Span, scope: str, resource: Attributes) -> SentSpan:
    return SentSpan(
        trace_id=span.trace_id,
        id=span.span_id,
        parent=span.parent_span_id,
        has_remote_parent=bool(span.flags & SpanFlags.SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK),
        name=span.name,
        start=span.start_time_unix_nano,
        end=span.end_time_unix_nano,
        error=span.status.message if span.status.code == Status.STATUS_CODE_ERROR else None,
        attributes=_attributes(span.attributes),
        lost_attributes=bool(span.dropped_attributes_count),
        events=[(event.name, _attributes(event.attributes)) for event in span.events],
        scope=scope,
        resource=resource,
    )


def _attributes(pairs: Iterable[KeyValue]) -> Attributes:
    # Nearly all values are strings, and asking for one is quicker than asking for the type.
    return {pair.key: pair.value.string_value or _value(pair.value) for pair in pairs}


def _value(value: AnyValue) -> Any:
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [_value(item) for item in value.array_value.values]
    if kind == "kvlist_value":
        return _attributes(value.kvlist_value.values)
    return None if kind in (None, "bytes_value") else getattr(value, str(kind))


def _json_spans(request: Any) -> Iterator[SentSpan]:
    for of_resource in request.get("resourceSpans") or ():
        resource = _json_attributes((of_resource.get("resource") or {}).get("attributes"))
        for of_scope in of_resource.get("scopeSpans") or ():
            scope = str((of_scope.get("scope") or {}).get("name"))
            for span in of_scope.get("spans") or ():
                yield _json_span(span, scope, resource)


def _json_span(span: Any, scope: str, resource: Attributes) -> SentSpan:
    status, flags = span.get("status") or {}, int(span.get("flags") or 0)
    failed = status.get("code") in (Status.STATUS_CODE_ERROR, "STATUS_CODE_ERROR")
    return SentSpan(
        trace_id=_json_id(span.get("traceId")),
        id=_json_id(span.get("spanId")),
        parent=_json_id(span.get("parentSpanId")),
        has_remote_parent=bool(flags & SpanFlags.SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK),
        name=str(span.get("name") or ""),
        start=int(span.get("startTimeUnixNano") or 0) % 2**64,
        end=int(span.get("endTimeUnixNano") or 0) % 2**64,
        error=str(status.get("message") or "") if failed else None,
        attributes=_json_attributes(span.get("attributes")),
        lost_attributes=bool(span.get("droppedAttributesCount")),
        events=[
            (str(event.get("name")), _json_attributes(event.get("attributes")))
            for event in span.get("events") or ()
        ],
        scope=scope,
        resource=resource,
    )


def _json_id(text: Any) -> bytes:
    """OTLP writes ids in hex. Any other id counts as missing, so its span is rejected."""
    try:
        return bytes.fromhex(text or "")
    except ValueError:
        return b""


def _json_attributes(pairs: Any) -> Attributes:
    return {str(pair.get("key")): _json_value(pair.get("value") or {}) for pair in pairs or ()}


def _json_value(value: Any) -> Any:
    for kind, plain in (("stringValue", str), ("intValue", int), ("doubleValue", float)):
        if value.get(kind) is not None:
            return plain(value[kind])
    if array := value.get("arrayValue"):
        return [_json_value(item) for item in array.get("values") or ()]
    if "kvlistValue" in value:
        return _json_attributes((value["kvlistValue"] or {}).get("values"))
    return value.get("boolValue")
