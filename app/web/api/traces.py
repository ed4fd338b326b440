"""OTLP over HTTP. Its replies, errors included, are those of that protocol."""

import zlib
from collections.abc import Callable, Coroutine, Iterator
from http import HTTPStatus
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar
from fastapi import APIRouter, Header, Request, Response
from fastapi.responses import JSONResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceResponse,
)

from app.episodes.traces.otlp import SentSpan, spans_in_json, spans_in_protobuf
from app.episodes.traces.receive import Receipt, receive_spans
from app.errors import Invalid, SkillyardError, TooLarge, UnsupportedMediaType
from app.settings import Settings
from app.text import clean_text
from app.web.http.authenticated_route import AuthenticatedRoute, CurrentCaller, CurrentRegistry
from app.web.http.bodies import BodyLimit, media_type, parse_json
from app.web.http.error_replies import error_headers, explain

PROTOBUF, JSON = "application/x-protobuf", "application/json"

_LIMIT = "SKILLYARD_MAX_TRACE_BYTES"
_SEND_LESS = "Lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE, or ask the operator to raise it."
# The codes of `google.rpc.Status`, by HTTP status.
_RPC_CODES = {400: 3, 401: 16, 403: 7, 404: 5, 408: 4, 413: 8, 415: 3, 429: 8, 503: 14}
_RPC_INTERNAL = 13
# Exporters send in the background, while an agent waits for its search. So traces are read one
# request at a time, which also bounds the memory that unpacking them takes.
_reader = RunVar[CapacityLimiter]("trace_reader")

_OBJECT = {"schema": {"type": "object"}}
_BINARY = {"schema": {"type": "string", "format": "binary"}}
_EITHER = {JSON: _OBJECT, PROTOBUF: _BINARY}


class OtlpRoute(AuthenticatedRoute):
    def body_limit(self, request: Request, settings: Settings) -> BodyLimit:
        return BodyLimit(settings.max_trace_bytes, _LIMIT, _SEND_LESS)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def with_otlp_errors(request: Request) -> Response:
            try:
                return await handle(request)
            except Exception as error:
                return _failure(explain(error), media_type(request))

        return with_otlp_errors


router = APIRouter(prefix="/v1", tags=["episodes"], route_class=OtlpRoute)


@router.post(
    "/traces",
    response_class=Response,
    responses={
        200: {"description": "An `ExportTraceServiceResponse`.", "content": _EITHER},
        "default": {"description": "A `google.rpc.Status`.", "content": _EITHER},
    },
    openapi_extra={"requestBody": {"required": True, "content": _EITHER}},
)
async def export_traces(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    request: Request,
    skillyard_namespace: Annotated[
        str | None, Header(description="By default the token's only one, or `default`.")
    ] = None,
) -> Response:
    """Make episodes of OpenTelemetry spans. This is OTLP/HTTP, as protobuf or JSON."""
    body = await request.body()

    def receive() -> Receipt:
        spans = _spans(request, body, registry.settings)
        return receive_spans(registry, caller, skillyard_namespace or None, spans)

    if _reader.get(None) is None:
        _reader.set(CapacityLimiter(1))
    return _success(await to_thread.run_sync(receive, limiter=_reader.get()), media_type(request))


def _spans(request: Request, body: bytes, settings: Settings) -> Iterator[SentSpan]:
    encoding = request.headers.get("content-encoding", "identity").strip().lower()
    if media_type(request) not in _EITHER or encoding not in ("identity", "gzip", "deflate"):
        raise UnsupportedMediaType(
            "unsupported_media_type", f"This route takes {PROTOBUF} or {JSON}, gzipped or not."
        )
    if encoding != "identity":
        body = _unpacked(body, settings.max_trace_bytes)
    if media_type(request) == PROTOBUF:
        yield from spans_in_protobuf(body)
    else:
        yield from spans_in_json(parse_json(body or b"{}", settings, _SEND_LESS, allow_nan=True))


def _unpacked(body: bytes, limit: int) -> bytes:
    # Adding 32 makes zlib accept either a gzip or a zlib header.
    stream = zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        content = stream.decompress(body, limit + 1)
    except zlib.error:
        content = b""
    if len(content) > limit:
        detail = f"Unpacked, the body is over the limit of {limit:,} bytes ({_LIMIT}). {_SEND_LESS}"
        raise TooLarge("request_too_large", detail)
    if not stream.eof or stream.unused_data:
        raise Invalid("invalid_otlp", "The body is not one whole stream in its Content-Encoding.")
    return content


def _success(receipt: Receipt, sent_as: str) -> Response:
    message = clean_text(" ".join(receipt.warnings))
    if sent_as == JSON:
        partly = {"rejectedSpans": str(receipt.rejected), "errorMessage": message}
        return JSONResponse({"partialSuccess": partly} if message else {})
    partial = ExportTracePartialSuccess(rejected_spans=receipt.rejected, error_message=message)
    reply = ExportTraceServiceResponse(partial_success=partial if message else None)
    return Response(reply.SerializeToString(), media_type=PROTOBUF)


def _failure(error: SkillyardError, sent_as: str) -> Response:
    status = HTTPStatus.BAD_REQUEST if isinstance(error, Invalid) else error.status
    code, message = (
        _RPC_CODES.get(status, _RPC_INTERNAL),
        clean_text(f"{error.code}: {error.detail}"),
    )
    if error.code == "namespace_not_found":
        message += " Name yours in the header Skillyard-Namespace."
    headers = error_headers(status, error.extra)
    if sent_as != PROTOBUF:
        return JSONResponse({"code": code, "message": message}, status, headers)
    # OTLP's errors are `google.rpc.Status` messages. This class has the same layout, a number in
    # field 1 and a text in field 2, so it serialises to the same bytes.
    reply = ExportTracePartialSuccess(rejected_spans=code, error_message=message)
    return Response(reply.SerializeToString(), status, headers, PROTOBUF)
