"""The route class of /v1. It authenticates the caller before it reads any of the body."""

import hashlib
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Annotated, Any, cast

from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams

from app.access import Caller, RequestKey
from app.access.credentials import authenticate
from app.errors import Invalid, Unauthenticated, UnsupportedMediaType
from app.infra.registry import Registry
from app.settings import Settings
from app.web.http.bodies import BodyLimit, media_type, parse_json, read_body
from app.wire import refuse_blank_namespace

MAX_KEY_LENGTH = 255


class ReadRequest(Request):
    """A request whose body is already in memory."""

    def __init__(self, request: Request, content: bytes) -> None:
        super().__init__(request.scope, request.receive)
        self._content = content

    async def body(self) -> bytes:
        return self._content

    async def json(self) -> Any:
        return self.state.json


class AuthenticatedRoute(APIRoute):
    # Whether a body may hold NaN and Infinity. They are not valid JSON, but Python writes them.
    allows_nan = False

    def body_limit(self, request: Request, settings: Settings) -> BodyLimit:
        return BodyLimit(settings.max_request_bytes, "SKILLYARD_MAX_REQUEST_BYTES")

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            registry = await _registry(request)
            caller = await run_in_threadpool(authenticate, registry, bearer_token(request))
            for name in QueryParams(request.scope["query_string"]).getlist("namespace"):
                refuse_blank_namespace(name)
            body = b""
            if request.method not in ("GET", "HEAD"):
                limit = self.body_limit(request, registry.settings)
                body = await read_body(request, limit)
                caller = replace(caller, request_key=_request_key(request, body))
                if body and self.body_field:
                    require_json(request)
                    request.state.json = parse_json(
                        body, registry.settings, limit.remedy, allow_nan=self.allows_nan
                    )
            request.state.caller = caller
            request.scope["query_string"] = _without_nulls(request.scope["query_string"])
            return await handle(ReadRequest(request, body))

        return guarded


def authenticated_router(tag: str) -> APIRouter:
    return APIRouter(prefix="/v1", tags=[tag], route_class=AuthenticatedRoute)


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Unauthenticated(
            "token_required", "This needs a token. Send it as `Authorization: Bearer <token>`."
        )
    return token.strip()


def _without_nulls(query: bytes) -> bytes:
    """Drops empty parameters, which is how HTTP libraries send null. `q=` stays, to be refused."""
    pairs = (pair for pair in query.split(b"&") if pair.partition(b"=")[2] or pair == b"q=")
    return b"&".join(pairs)


def require_json(request: Request) -> None:
    if media_type(request) != "application/json":
        raise UnsupportedMediaType(
            "unsupported_media_type",
            "This route takes JSON. Set Content-Type to application/json.",
        )


def _request_key(request: Request, body: bytes) -> RequestKey | None:
    key = request.headers.get("idempotency-key")
    if not key:
        return None
    if len(key) > MAX_KEY_LENGTH:
        raise Invalid(
            "invalid_idempotency_key",
            f"An Idempotency-Key has at most {MAX_KEY_LENGTH} characters. A UUID is a good one.",
        )
    target = (request.method, request.scope["path"], request.scope["query_string"])
    fingerprint = hashlib.sha256(ascii(target).encode())
    fingerprint.update(body)
    return RequestKey(key, fingerprint.digest())


# Both are async so that FastAPI does not spend a thread on them.
async def _registry(request: Request) -> Registry:
    return cast(Registry, request.app.state.registry)


async def _caller(request: Request) -> Caller:
    return cast(Caller, request.state.caller)


CurrentRegistry = Annotated[Registry, Depends(_registry)]
CurrentCaller = Annotated[Caller, Depends(_caller)]
