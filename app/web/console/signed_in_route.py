"""Around every page: the session, the form's checks, the security headers, and errors as pages."""

import hashlib
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from typing import Annotated, Any, cast
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Depends, Path, Request, Response
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import ImmutableMultiDict

from app.access import RequestKey
from app.access.console_sessions import resume_session
from app.errors import Invalid, SkillyardError, TooLarge, Unauthenticated
from app.settings import KIB
from app.skills.lookup import SkillPath
from app.text import clean_text
from app.web.console.confirmation import Question, confirm_if_form_asks
from app.web.console.csrf import check_csrf
from app.web.console.request import SESSION_COOKIE, ConsoleRequest
from app.web.http.bodies import BodyLimit, read_body
from app.web.http.error_replies import explain
from app.wire import MAX_INT32

SKILL = "/skills/{namespace}/{name}"
VERSION = SKILL + "/versions/{number}"

_MAX_FIELDS = 2000
# Room for a token, and for the address of the page to go on to.
_MAX_OPEN_FORM_BYTES = 16 * KIB
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "X-Frame-Options": "DENY",
}


class OpenRoute(APIRoute):
    """A page that needs no session."""

    async def admit(self, console: ConsoleRequest) -> None:
        if console.request.method != "POST":
            return
        try:
            console.form = await _read_form(console, _MAX_OPEN_FORM_BYTES)
        except TooLarge:
            # The usual message names a setting, but no setting raises this limit.
            raise TooLarge(
                "form_too_long",
                f"This form holds at most {_MAX_OPEN_FORM_BYTES:,} bytes. Send only the token.",
            ) from None

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            console = request.state.console = ConsoleRequest(request, request.app.state.registry)
            try:
                await self.admit(console)
                response = await handle(request)
            except Question as question:
                response = console.page("question.html", question=question)
            except Exception as error:
                response = _error_page(console, explain(error))
            for name, value in _HEADERS.items():
                response.headers.setdefault(name, value)
            return response

        return guarded


class SignedInRoute(OpenRoute):
    async def admit(self, console: ConsoleRequest) -> None:
        try:
            request, secret = console.request, session_secret(console)
            caller = await run_in_threadpool(resume_session, console.registry, secret)
        except Exception:
            # Read the form anyway if it is short, so that the error page can link back and show the
            # comment that was typed.
            with suppress(TooLarge):
                await super().admit(console)
            raise
        console.signed_in = request.state.caller = caller
        if request.method == "POST":
            console.form = await _read_form(console, console.registry.settings.max_request_bytes)
            check_csrf(console, secret)
            confirm_if_form_asks(console)
            console.signed_in = replace(caller, request_key=_request_key(console))


def console_router(route_class: type[APIRoute] = SignedInRoute) -> APIRouter:
    return APIRouter(prefix="/console", route_class=route_class, include_in_schema=False)


def session_secret(console: ConsoleRequest) -> str:
    if secret := console.request.cookies.get(SESSION_COOKIE):
        return secret
    raise Unauthenticated("sign_in_required", "Sign in first.")


async def _read_form(console: ConsoleRequest, max_bytes: int) -> ImmutableMultiDict[str, str]:
    limit = BodyLimit(max_bytes, "SKILLYARD_MAX_REQUEST_BYTES")
    body = (await read_body(console.request, limit)).decode(errors="replace")
    try:
        fields = parse_qsl(body, max_num_fields=_MAX_FIELDS)
    except ValueError:
        raise Invalid("form_too_long", f"A form has at most {_MAX_FIELDS:,} fields.") from None
    return ImmutableMultiDict(
        [(name, clean_text(value).replace("\r\n", "\n")) for name, value in fields]
    )


def _request_key(console: ConsoleRequest) -> RequestKey | None:
    if "nonce" not in console.form:
        return None
    digest = hashlib.sha256(ascii((console.path, console.form.multi_items())).encode())
    return RequestKey(f"console-{digest.hexdigest()}", digest.digest())


def _error_page(console: ConsoleRequest, error: SkillyardError) -> Response:
    if isinstance(error, Unauthenticated):
        wanted = console.address if console.request.method == "GET" else console.came_from
        query = {} if wanted == "/" else {"back": wanted}
        if error.code != "sign_in_required":
            query["reason"] = error.code
        response = console.redirect(f"/sign-in?{urlencode(query)}".rstrip("?"))
        # A form posted from another site arrives without the cookie. Clearing the cookie then would
        # let that site sign users out.
        if SESSION_COOKIE in console.request.cookies:
            console.set_cookie(response, SESSION_COOKIE, "", 0)
        return response
    response = console.page("error.html", status=error.status, error=error)
    if error.status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        response.headers["Retry-After"] = str(error.extra.get("retry_after", 1))
    return response


# Both are async so that FastAPI does not spend a thread on them.
async def _console_request(request: Request) -> ConsoleRequest:
    return cast(ConsoleRequest, request.state.console)


async def _skill(namespace: str, name: str) -> SkillPath:
    return SkillPath(namespace, name)


CurrentRequest = Annotated[ConsoleRequest, Depends(_console_request)]
SkillInPath = Annotated[SkillPath, Depends(_skill)]
NumberInPath = Annotated[int, Path(ge=1, le=MAX_INT32)]
IdInPath = Annotated[int, Path(ge=1, lt=2**63)]
