"""A route class for the busiest POST routes. It does a request's work in one visit to a thread.

FastAPI's own handling, and a separate visit for the token, cost a search a tenth of its time.
"""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.concurrency import run_in_threadpool

from app.access import Caller
from app.access.credentials import authenticate, hash_secret
from app.infra.registry import Registry
from app.settings import KIB
from app.web.http.authenticated_route import AuthenticatedRoute, bearer_token
from app.web.http.bodies import media_type, parse_json, read_body

_MAX_BODY_BYTES = 64 * KIB
_MAX_REMEMBERED_TOKENS = 10_000


class OneThreadRoute(AuthenticatedRoute):
    """For an endpoint `def (registry, caller, body) -> reply` that keeps no reply for retries.

    A stranger must not make the server wait for a body. So a body is read before the token is
    checked only if the body is small and the token's last request here succeeded. The token is
    still checked every time. Any other request is handled in the usual way.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        as_usual = super().get_route_handler()
        succeeded: set[bytes] = set()

        async def handle(request: Request) -> Response:
            token = hash_secret(bearer_token(request))
            is_quick = token in succeeded and _is_small_json(request)
            try:
                response = await (self._in_one_thread if is_quick else as_usual)(request)
            except Exception:
                succeeded.discard(token)
                raise
            if len(succeeded) >= _MAX_REMEMBERED_TOKENS:
                succeeded.clear()
            succeeded.add(token)
            return response

        return handle

    async def _in_one_thread(self, request: Request) -> Response:
        registry: Registry = request.app.state.registry
        body = await read_body(request, self.body_limit(request, registry.settings))

        def answer() -> Response:
            caller = request.state.caller = authenticate(registry, bearer_token(request))
            return Response(self._reply(registry, caller, body), media_type="application/json")

        return await run_in_threadpool(answer)

    def _reply(self, registry: Registry, caller: Caller, body: bytes) -> str:
        assert self.body_field is not None
        value = parse_json(body, registry.settings)
        parsed, errors = self.body_field.validate(value, loc=("body",))
        if errors:
            raise RequestValidationError(errors)
        return str(self.endpoint(registry, caller, parsed).model_dump_json())


def _is_small_json(request: Request) -> bool:
    """Whether it has a small JSON body, and nothing else that the usual handling would check."""
    length = request.headers.get("content-length", "")
    return (
        length.isdecimal()
        and 0 < int(length) <= _MAX_BODY_BYTES
        and media_type(request) == "application/json"
        and not request.scope["query_string"]
        and "idempotency-key" not in request.headers
    )
