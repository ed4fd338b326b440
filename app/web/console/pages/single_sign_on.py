"""The way to the provider and back."""

import logging

from fastapi import Response
from fastapi.responses import RedirectResponse

from app.access.people import sign_in
from app.access.people.sign_in import ATTEMPT_LIFETIME, SESSION_LIFETIME, Attempt
from app.errors import Forbidden, Unavailable
from app.text import quoted
from app.web.console.pages.sign_in import sign_in_form
from app.web.console.request import SESSION_COOKIE, ConsoleRequest, own_path
from app.web.console.signed_in_route import CurrentRequest, OpenRoute, console_router

_CALLBACK = "/sign-in/callback"
# The address to go back to travels in a cookie, which holds about 4 KB.
_MAX_BACK_LENGTH = 2000

log = logging.getLogger(__name__)
open_router = console_router(OpenRoute)


# A link leads here, since `form-action` forbids a form to be redirected to another origin.
@open_router.get("/sign-in/provider")
def go_to_provider(console: CurrentRequest) -> Response:
    attempt, back = Attempt.new(), console.came_from
    try:
        url = sign_in.begin_sign_in(console.registry, attempt, _redirect_uri(console))
    except Unavailable as error:
        return _failed(console, error, back)
    response = RedirectResponse(url, 303)
    kept = f"{attempt.secret}|{back if len(back) <= _MAX_BACK_LENGTH else '/'}"
    seconds = int(ATTEMPT_LIFETIME.total_seconds())
    console.set_cookie(response, _cookie_name(attempt.challenge.state), kept, seconds)
    return response


@open_router.get(_CALLBACK)
def return_from_provider(console: CurrentRequest) -> Response:
    state = console.query.get("state", "")
    kept = console.request.cookies.get(_cookie_name(state), "")
    secret, _, back = kept.partition("|")
    try:
        response = _finish(console, Attempt(secret), state, own_path(back))
    except (Forbidden, Unavailable) as error:
        response = _failed(console, error, own_path(back))
    if kept:
        console.set_cookie(response, _cookie_name(state), "", 0)
    return response


def _finish(console: ConsoleRequest, attempt: Attempt, state: str, back: str) -> Response:
    # Anyone can write a link to this page, so its text is shown only if it answers our request.
    if "error" in console.query and attempt.awaits(state):
        reason = quoted(console.query.get("error_description") or console.query["error"], 300)
        raise Forbidden("provider_refused", f"The provider did not sign you in: {reason}.")
    code = console.query.get("code", "")
    secret = sign_in.finish_sign_in(console.registry, attempt, state, code, _redirect_uri(console))
    response = console.redirect(back)
    console.set_cookie(response, SESSION_COOKIE, secret, int(SESSION_LIFETIME.total_seconds()))
    return response


def _failed(console: ConsoleRequest, error: Forbidden | Unavailable, back: str) -> Response:
    log.warning("A single sign-on failed: %s", error.detail)
    return sign_in_form(console, error.detail, error.status, back)


def _redirect_uri(console: ConsoleRequest) -> str:
    return f"{(console.registry.settings.public_url or '').rstrip('/')}/console{_CALLBACK}"


def _cookie_name(state: str) -> str:
    """Each attempt has its own cookie, so that several tabs can sign in side by side."""
    return f"skillyard_attempt_{state[:12]}"
