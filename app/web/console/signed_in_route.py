"""Around every page: the session, the form's checks, the security headers, and errors as pages."""

import hashlib
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, cast
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, Path, Request, Response
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import ImmutableMultiDict

from app.access import RequestKey
from app.access.console_sessions import resume_session
from app.errors import Invalid, TooLarge, Unauthenticated
from app.settings import KIB
from app.skills.lookup import SkillPath
from app.text import clean_text
from app.web.console.confirmation import Cancelled, Question, check_answers
from app.web.console.csrf import check_csrf, is_from_own_page
from app.web.console.failures import (
    answer_failure,
    back_to_form,
    forget_kept_draft,
    kept_draft,
    sent_back_draft,
)
from app.web.console.request import SESSION_COOKIE, ConsoleRequest
from app.web.http.bodies import BodyLimit, read_body
from app.web.http.error_replies import explain
from app.wire import MAX_INT32

SKILL = "/skills/{namespace}/{name}"
VERSION = SKILL + "/versions/{number}"

_MAX_FIELDS = 2000
# Room for a token, and for the address of the page to go on to.
_MAX_OPEN_FORM_BYTES = 16 * KIB
# Room for a long comment from someone whose sign-in has ended.
_MAX_DRAFT_BYTES = 256 * KIB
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
            except Cancelled:
                response = back_to_form(console, console.as_draft())
            except Exception as error:
                response = await run_in_threadpool(answer_failure, console, explain(error))
            forget_kept_draft(console, response)
            for name, value in _HEADERS.items():
                response.headers.setdefault(name, value)
            return response

        return guarded


class SignedInRoute(OpenRoute):
    async def admit(self, console: ConsoleRequest) -> None:
        console.draft = sent_back_draft(console)
        try:
            request, secret = console.request, session_secret(console)
            caller = await run_in_threadpool(resume_session, console.registry, secret)
        except Exception:
            # The form is read anyway, so that what was typed is not lost.
            if console.request.method == "POST":
                room = _MAX_DRAFT_BYTES if is_from_own_page(console) else _MAX_OPEN_FORM_BYTES
                with suppress(TooLarge):
                    console.form = await _read_form(console, room)
            raise
        console.signed_in = request.state.caller = caller
        if request.method == "POST":
            console.form = await _read_form(console, console.registry.settings.max_request_bytes)
            check_csrf(console, secret)
            check_answers(console)
            console.signed_in = replace(caller, request_key=_request_key(console))
        else:
            console.draft = console.draft or kept_draft(console)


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


# Both are async so that FastAPI does not spend a thread on them.
async def _console_request(request: Request) -> ConsoleRequest:
    return cast(ConsoleRequest, request.state.console)


async def _skill(namespace: str, name: str) -> SkillPath:
    return SkillPath(namespace, name)


CurrentRequest = Annotated[ConsoleRequest, Depends(_console_request)]
SkillInPath = Annotated[SkillPath, Depends(_skill)]
NumberInPath = Annotated[int, Path(ge=1, le=MAX_INT32)]
IdInPath = Annotated[int, Path(ge=1, lt=2**63)]
