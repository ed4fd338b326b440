"""Around every request: its id, a refusal under overload, its log line and its metrics."""

import asyncio
import logging
import math
import re
import secrets
import time
from dataclasses import dataclass
from http import HTTPMethod, HTTPStatus

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from structlog.contextvars import bind_contextvars, clear_contextvars

from app.web.http.error_replies import explain, problem_response
from app.web.http.metrics import Metrics

# These are never refused under overload: a busy process must not be restarted as dead, and metrics
# matter most under load.
_PROBES = ("/healthz", "/readyz", "/metrics")
# An installer asks for all of a feed's archives at once, and retries none. Feed requests therefore
# have their own threads and their own limit, so neither they nor other requests are crowded out.
_FEEDS = "/feeds/"
_MAX_FEED_REQUESTS = 25_000
_REQUEST_ID = re.compile(rb"[\w.:=-]{1,64}")
_METHODS = {method.value for method in HTTPMethod}

log = logging.getLogger("app.requests")


@dataclass
class _Lane:
    limit: float
    carries: str
    in_flight: int = 0

    def refusal(self) -> ASGIApp:
        detail = f"This server is already answering {self.limit} {self.carries}. Try again shortly."
        return problem_response(503, "overloaded", detail)


class RequestMiddleware:
    """Plain ASGI, since Starlette's middleware class costs a task for each request."""

    def __init__(self, app: ASGIApp, metrics: Metrics, max_in_flight: int) -> None:
        self._app = app
        self._metrics = metrics
        self._probes = _Lane(math.inf, "probes")
        self._feeds = _Lane(_MAX_FEED_REQUESTS, "requests for feeds")
        self._others = _Lane(max_in_flight, "requests (SKILLYARD_MAX_REQUESTS_IN_FLIGHT)")
        metrics.in_flight.set_function(lambda: self._others.in_flight + self._feeds.in_flight)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request_id, started, status = _request_id(scope), time.perf_counter(), 0
        lane = self._lane_of(scope["path"].removeprefix(scope.get("root_path", "")))
        clear_contextvars()
        bind_contextvars(request_id=request_id.decode())

        async def reply(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", request_id)]
                if status == HTTPStatus.REQUEST_TIMEOUT:
                    # Without this, uvicorn would keep waiting for the rest of the body.
                    message["headers"].append((b"connection", b"close"))
            await send(message)

        answer = self._app if lane.in_flight < lane.limit else lane.refusal()
        lane.in_flight += 1
        try:
            await answer(scope, receive, reply)
        except asyncio.CancelledError:
            # A request is cancelled only when the server stops. uvicorn would answer 500, but
            # clients retry only a 503.
            if not status:
                await _cut_off()(scope, receive, reply)
        except Exception as error:
            known = explain(error)
            if not status:
                await problem_response(known.status, known.code, known.detail)(
                    scope, receive, reply
                )
        finally:
            lane.in_flight -= 1
            self._record(scope, status, time.perf_counter() - started, quiet=lane is self._probes)

    def _lane_of(self, path: str) -> _Lane:
        if path in _PROBES:
            return self._probes
        return self._feeds if path.startswith(_FEEDS) else self._others

    def _record(self, scope: Scope, status: int, seconds: float, *, quiet: bool) -> None:
        # A path or a query can hold feed keys and users' text, so only the route's pattern is
        # recorded.
        route = getattr(scope.get("route"), "path", "none")
        method = scope["method"] if scope["method"] in _METHODS else "other"
        self._metrics.requests.labels(method, route, status).inc()
        self._metrics.seconds.labels(method, route).observe(seconds)
        if not quiet or status >= 400:
            fields = {"method": method, "route": route, "status": status}
            fields["ms"] = round(1000 * seconds, 1)
            if caller := scope.get("state", {}).get("caller"):
                fields["principal"] = caller.name
            log.info("request", extra={"fields": fields})


def _cut_off() -> ASGIApp:
    return problem_response(
        503,
        "shutting_down",
        "This server stopped before it could answer. A write may still take effect, so send it "
        "again with the same Idempotency-Key.",
        headers={"Connection": "close"},
    )


def new_request_id() -> str:
    return secrets.token_hex(8)


def _request_id(scope: Scope) -> bytes:
    given = next((value for name, value in scope["headers"] if name == b"x-request-id"), b"")
    return given if _REQUEST_ID.fullmatch(given) else new_request_id().encode()
