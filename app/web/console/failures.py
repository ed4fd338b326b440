"""Answering a request that failed, without losing what was typed into its form.

A signed-in person gets the form's page again at once. For anyone else the draft waits in a cookie
while they sign in, and only its sender gets it back. A draft only ever fills a form; it takes a new
click to send it.
"""

import hashlib
from http import HTTPStatus
from urllib.parse import unquote, urlencode

from fastapi import Response
from starlette.types import Message, Receive, Scope, Send

from app.errors import Forbidden, SkillyardError, Unauthenticated
from app.web.console.csrf import is_from_own_page
from app.web.console.drafts import Draft
from app.web.console.request import SESSION_COOKIE, ConsoleRequest

_DRAFT_SECONDS = 24 * 3600
_SIGN_IN_CHANGED = Forbidden(
    "sign_in_changed",
    "Your earlier sign-in had ended, so nothing was changed. Check the form, and send it again.",
)


def answer_failure(console: ConsoleRequest, error: SkillyardError) -> Response:
    if draft := _sent_draft(console, error):
        if console.signed_in:
            return back_to_form(console, draft)
        console.draft = draft
    if isinstance(error, Unauthenticated):
        return _to_sign_in(console, error)
    return _error_page(console, error)


def back_to_form(console: ConsoleRequest, draft: Draft) -> Response:
    return _OtherPage(console.came_from, draft)


def sent_back_draft(console: ConsoleRequest) -> Draft | None:
    """The draft of a form that was sent just now, if this page is the answer to it."""
    return getattr(console.request.state, "draft", None)


def kept_draft(console: ConsoleRequest) -> Draft | None:
    """What the signed-in person had typed into this page before they had to sign in."""
    cookie = console.request.cookies.get(_cookie_name(console.path))
    draft = Draft.from_cookie(cookie, _SIGN_IN_CHANGED) if cookie else None
    return draft if draft and draft.sender == str(console.caller.principal_id) else None


def forget_kept_draft(console: ConsoleRequest, response: Response) -> None:
    """Once it has been shown, or someone else has come to its page."""
    name = _cookie_name(console.path)
    if console.request.method == "GET" and console.signed_in and name in console.request.cookies:
        console.set_cookie(response, name, "", 0, under=console.path)


class _OtherPage(Response):
    """A page of the console as if it had been asked for, with the status of the draft's error."""

    def __init__(self, address: str, draft: Draft) -> None:
        super().__init__()
        self._error = draft.error
        path, _, query = address.partition("?")
        self._request = {
            "method": "GET",
            "path": "/console" + unquote(path),
            "query_string": query.encode(),
            "path_params": {},
            "state": {"draft": draft},
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def reply(message: Message) -> None:
            if self._error and message.get("status") == HTTPStatus.OK:
                message["status"] = self._error.status
            await send(message)

        await scope["app"].router({**scope, **self._request}, receive, reply)


def _sent_draft(console: ConsoleRequest, error: SkillyardError) -> Draft | None:
    # Another site must not be able to fill in a form, which one careless click would then send.
    if "back" not in console.form or console.came_from == "/" or not is_from_own_page(console):
        return None
    cause = _SIGN_IN_CHANGED if error.code == "form_not_ours" else error
    return console.as_draft(cause)


def _to_sign_in(console: ConsoleRequest, error: Unauthenticated) -> Response:
    wanted = console.address if console.request.method == "GET" else console.came_from
    query = {} if wanted == "/" else {"back": wanted}
    if error.code != "sign_in_required":
        query["reason"] = error.code
    if console.draft is None:
        response = console.redirect(f"/sign-in?{urlencode(query)}".rstrip("?"))
    elif cookie := console.draft.as_cookie():
        response = console.redirect(f"/sign-in?{urlencode(query | {'kept': 'form'})}")
        page = wanted.partition("?")[0]
        console.set_cookie(response, _cookie_name(page), cookie, _DRAFT_SECONDS, under=page)
    else:
        # This page holds the draft, while the person signs in in another tab.
        response = console.page("error.html", status=HTTPStatus.FORBIDDEN, error=error)
    # A form posted from another site arrives without the cookie. Clearing the cookie then would
    # let that site sign users out.
    if SESSION_COOKIE in console.request.cookies:
        console.set_cookie(response, SESSION_COOKIE, "", 0)
    return response


def _error_page(console: ConsoleRequest, error: SkillyardError) -> Response:
    # If a form failed and now its page fails too, the first cause is the one to tell.
    if console.draft and console.draft.error is not _SIGN_IN_CHANGED:
        error = console.draft.error or error
    response = console.page("error.html", status=error.status, error=error)
    if error.status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        response.headers["Retry-After"] = str(error.extra.get("retry_after", 1))
    return response


def _cookie_name(page: str) -> str:
    """Each page has its own, since a browser also sends the cookies of the pages above it."""
    return f"skillyard_draft_{hashlib.sha256(page.encode()).hexdigest()[:12]}"
