"""`/mcp`: the REST API's authentication and limits, in front of the MCP SDK's transport."""

import json
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from mcp_types import INVALID_REQUEST, PARSE_ERROR
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.errors import Forbidden, Invalid, SkillyardError, TooLarge, UnsupportedMediaType
from app.infra.registry import Registry
from app.settings import Settings
from app.web.http.authenticated_route import AuthenticatedRoute
from app.web.http.bodies import BodyLimit, media_type, parse_json
from app.web.http.error_replies import Problem
from app.web.mcp.errors import describe_error
from app.web.mcp.profiles import DEFAULT_PROFILE, PROFILES, Profile
from app.web.mcp.server import build_server

# Both paths are served, since a redirect would lose a proxy's prefix and some clients follow none.
PATHS = ("/mcp", "/mcp/")
_SEND_LESS = (
    "Nothing was stored. Send less: finish_episode records the outcome without `steps`, and "
    "save_progress takes them a few at a time before that."
)
_DEFAULT_PORTS = {"http": 80, "https": 443}


class Endpoint:
    """Keeps no sessions, so any replica can answer any request."""

    def __init__(self, registry: Registry) -> None:
        self._settings = registry.settings
        self._transports = {name: _transport(registry, each) for name, each in PROFILES.items()}
        self.router = APIRouter(route_class=_Route, include_in_schema=False)
        for path in PATHS:
            self.router.add_api_route(path, self._serve, methods=["POST", "GET", "DELETE"])

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for transport in self._transports.values():
                await stack.enter_async_context(transport.run())
            yield

    async def _serve(self, request: Request) -> Response:
        self._refuse_foreign_origin(request)
        transport = self._transports.get(request.query_params.get("profile", DEFAULT_PROFILE))
        if transport is None:
            raise Invalid("invalid_request", f"`profile` must be one of: {', '.join(PROFILES)}.")
        body = await self._message(request) if request.method == "POST" else b""
        return _DelegatedResponse(transport.handle_request, body)

    def _refuse_foreign_origin(self, request: Request) -> None:
        origin = request.headers.get("origin")
        if origin and not _same_origin(origin, self._settings.public_url or ""):
            raise Forbidden(
                "foreign_origin",
                "Pages of other sites may not call /mcp. Use a client outside the browser, or "
                "check that SKILLYARD_PUBLIC_URL is this registry's address.",
            )

    async def _message(self, request: Request) -> bytes:
        """The body as plain UTF-8. The SDK would refuse all of it over one broken character."""
        if media_type(request) != "application/json":
            raise UnsupportedMediaType(
                "unsupported_media_type", "MCP takes JSON. Set Content-Type to application/json."
            )
        message = parse_json(await request.body(), self._settings, _SEND_LESS, allow_nan=True)
        text = json.dumps(message, ensure_ascii=False, separators=(",", ":"))
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


def _transport(registry: Registry, profile: Profile) -> StreamableHTTPSessionManager:
    return StreamableHTTPSessionManager(
        build_server(registry, profile),
        stateless=True,
        json_response=True,
        # The SDK's check of Host is not needed, since a DNS-rebinding page still sends a foreign
        # Origin, which `_serve` refuses.
        security_settings=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        # The route has already applied the real limit. This one is higher, since `_message` writes
        # the JSON again, which can lengthen it.
        max_request_body_size=8 * registry.settings.max_request_bytes,
    )


class _Route(AuthenticatedRoute):
    def body_limit(self, request: Request, settings: Settings) -> BodyLimit:
        return replace(super().body_limit(request, settings), remedy=_SEND_LESS)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def explained(request: Request) -> Response:
            try:
                return await handle(request)
            except TooLarge as error:
                return _rpc_error(error, INVALID_REQUEST, error.status)
            except Invalid as error:
                if error.code != "invalid_json":
                    raise
                return _rpc_error(error, PARSE_ERROR, HTTPStatus.BAD_REQUEST)

        return explained


def _rpc_error(error: SkillyardError, code: int, status: int) -> Response:
    """The SDK's client shows only JSON-RPC errors, so this is both that and a problem document."""
    message = describe_error(error)
    problem = Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        code=error.code,
        detail=message.removeprefix(f"{error.code}: "),
    )
    reply = {"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}}
    return JSONResponse(reply | problem.model_dump(), status)


class _DelegatedResponse(Response):
    """Lets another ASGI application answer a request whose body has been read."""

    def __init__(self, app: ASGIApp, request_body: bytes) -> None:
        super().__init__()
        self._app = app
        self._unread = [{"type": "http.request", "body": request_body}]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def replay() -> Message:
            return self._unread.pop() if self._unread else await receive()

        await self._app(scope, replay, send)


def _same_origin(one: str, other: str) -> bool:
    try:
        first, second = (
            (url.scheme, url.hostname, url.port or _DEFAULT_PORTS.get(url.scheme))
            for url in (urlsplit(one), urlsplit(other))
        )
    except ValueError:
        return False
    return first == second and first[1] is not None
