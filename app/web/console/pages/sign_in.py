"""Signing in and out, the home page, and the page for unknown paths."""

import secrets

from fastapi import Response

from app.access.console_sessions import SESSION_LIFETIME, close_session, open_session
from app.errors import Forbidden, NotFound, Unauthenticated
from app.web.console.csrf import check_csrf
from app.web.console.pages.start import first_steps
from app.web.console.request import SESSION_COOKIE, ConsoleRequest, sign
from app.web.console.signed_in_route import (
    CurrentRequest,
    OpenRoute,
    console_router,
    session_secret,
)

# Ties the form to this browser, so that no other site can sign a visitor in as someone else.
_FORM_COOKIE = "skillyard_sign_in"
_FORM_SECONDS = 24 * 3600
_REASONS = {
    "session_ended": "Your session has ended. Sign in again.",
    "token_revoked": "Your token was revoked. Ask an admin for another.",
    "token_paused": "Your access has changed. Sign in again.",
    "token_expired": "Your token has expired. Ask an admin for another.",
}

open_router = console_router(OpenRoute)
router = console_router()
last_router = console_router()


@open_router.get("/sign-in")
def show_sign_in(console: CurrentRequest) -> Response:
    return sign_in_form(console, _REASONS.get(console.query.get("reason", "")), 200)


@open_router.post("/sign-in")
def sign_in(console: CurrentRequest) -> Response:
    if console.is_secure and console.request.headers.get("origin", "").startswith("http://"):
        public = console.registry.settings.public_url
        return sign_in_form(console, f"Sign in over HTTPS, at {public}/console.", 403)
    try:
        check_csrf(console, console.request.cookies.get(_FORM_COOKIE))
        caller, secret = open_session(console.registry, console.form.get("token", "").strip())
    except (Unauthenticated, Forbidden) as error:
        return sign_in_form(console, error.detail, 403)
    console.request.state.caller = caller
    response = console.redirect(console.came_from)
    console.set_cookie(response, SESSION_COOKIE, secret, int(SESSION_LIFETIME.total_seconds()))
    return response


@open_router.post("/sign-out")
def sign_out(console: CurrentRequest) -> Response:
    """Checks only the cookie, so that a user who is over the rate limit can still sign out."""
    secret = session_secret(console)
    check_csrf(console, secret)
    close_session(console.registry, secret)
    response = console.redirect("/sign-in")
    console.set_cookie(response, SESSION_COOKIE, "", 0)
    return response


@router.get("")
@router.get("/")
def go_home(console: CurrentRequest) -> Response:
    if first_steps(console).is_empty:
        return console.redirect("/start")
    return console.redirect("/review" if console.caller.has_role("reviewer") else "/skills")


@last_router.get("/{rest:path}")
def show_not_found(console: CurrentRequest) -> Response:
    raise NotFound("page_not_found", "The console has no page at this address.")


def sign_in_form(
    console: ConsoleRequest, problem: str | None, status: int, back: str | None = None
) -> Response:
    secret = console.request.cookies.get(_FORM_COOKIE) or secrets.token_urlsafe(32)
    response = console.page(
        "sign_in.html",
        status=status,
        problem=problem,
        csrf=sign(secret, "csrf"),
        back=back or console.came_from,
    )
    console.set_cookie(response, _FORM_COOKIE, secret, _FORM_SECONDS)
    return response
