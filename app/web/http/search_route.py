"""The route class of a search by POST. Hooks call that on every prompt, so it takes short cuts.

The usual handling visits a thread and the database for the token, and then solves FastAPI's
dependencies. Here a request is one visit to a thread, and the search's first statement checks the
token.
"""

from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.concurrency import run_in_threadpool

from app.access import Caller
from app.access.credentials import hash_secret, identify
from app.access.rate_limits import count_call
from app.errors import SkillyardError
from app.infra.registry import Registry
from app.settings import KIB
from app.web.http.authenticated_route import AuthenticatedRoute, bearer_token
from app.web.http.bodies import media_type, parse_json, read_body

_MAX_BODY_BYTES = 64 * KIB
_MAX_REMEMBERED_CALLERS = 10_000


class SearchRoute(AuthenticatedRoute):
    """A token's principal, role and namespaces never change, so they are safe to remember.

    Only a token whose last search succeeded is remembered. Any other is authenticated before its
    body is read, as usual, so a stranger cannot make the server wait for a body.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        as_usual = super().get_route_handler()
        callers: dict[bytes, Caller] = {}

        async def handle(request: Request) -> Response:
            token = hash_secret(bearer_token(request))
            try:
                if token in callers and _is_small_json(request):
                    response = await self._handle_known(request, callers[token])
                else:
                    response = await as_usual(request)
            except Exception:
                callers.pop(token, None)
                raise
            if len(callers) >= _MAX_REMEMBERED_CALLERS:
                callers.clear()
            if callers.get(token) is not request.state.caller:
                callers[token] = replace(request.state.caller, secret="", request_key=None)
            return response

        return handle

    async def _handle_known(self, request: Request, caller: Caller) -> Response:
        registry: Registry = request.app.state.registry
        request.state.caller = caller
        body = await read_body(request, self.body_limit(request, registry.settings))

        def answer() -> Response:
            try:
                count_call(registry, caller)
                return self._reply(registry, caller, body)
            except (SkillyardError, RequestValidationError):
                # The request may have failed before its token was checked. A 401 takes precedence
                # over any other error, so the token is checked now.
                current = identify(registry, bearer_token(request))
                if current.token_id == caller.token_id:
                    raise
            # After a restore, the same secret can belong to another token.
            request.state.caller = current
            return self._reply(registry, current, body)

        return await run_in_threadpool(answer)

    def _reply(self, registry: Registry, caller: Caller, body: bytes) -> Response:
        assert self.body_field is not None
        value = parse_json(body, registry.settings)
        parsed, errors = self.body_field.validate(value, loc=("body",))
        if errors:
            raise RequestValidationError(errors)
        reply = self.endpoint(registry, caller, parsed)
        return Response(reply.model_dump_json(), media_type="application/json")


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
