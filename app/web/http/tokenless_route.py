"""The route class for the few requests of /v1 that come before a caller has a token."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute

from app.settings import KIB
from app.web.http.authenticated_route import ReadRequest, require_json
from app.web.http.bodies import BodyLimit, parse_json, read_body

_LIMIT = BodyLimit(2 * KIB, "for a request without a token", "Send less.")


class TokenlessRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def bounded(request: Request) -> Response:
            if body := await read_body(request, _LIMIT):
                require_json(request)
                request.state.json = parse_json(body, request.app.state.registry.settings)
            return await handle(ReadRequest(request, body))

        return bounded


def tokenless_router(tag: str) -> APIRouter:
    errors: dict[int | str, dict[str, Any]] = {status: {} for status in (403, 404, 413, 422, 429)}
    return APIRouter(prefix="/v1", tags=[tag], route_class=TokenlessRoute, responses=errors)
