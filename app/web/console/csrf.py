"""Telling the forms of our own pages from those that another site sends."""

from urllib.parse import urlsplit

from app.errors import Forbidden
from app.web.console.request import SESSION_COOKIE, ConsoleRequest, is_signed


def check_csrf(console: ConsoleRequest, secret: str | None) -> None:
    if not _has_token(console, secret):
        raise Forbidden(
            "form_not_ours",
            "This form is out of date, or came from another site. Nothing was changed. "
            "Load its page again, with cookies allowed.",
        )


def is_from_own_page(console: ConsoleRequest) -> bool:
    """Also true of a form whose session is gone, which may be shown again but not acted on."""
    headers = console.request.headers
    if site := headers.get("sec-fetch-site"):
        return site == "same-origin"
    # Over plain HTTP, browsers send only `Origin`.
    own_hosts = (headers.get("host"), urlsplit(console.registry.settings.public_url or "").netloc)
    host = headers.get("origin", "").partition("://")[2]
    return bool(host and host in own_hosts) or _has_token(
        console, console.request.cookies.get(SESSION_COOKIE)
    )


def _has_token(console: ConsoleRequest, secret: str | None) -> bool:
    if not secret or console.request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        return False
    return is_signed(secret, "csrf", console.form.get("csrf", ""))
