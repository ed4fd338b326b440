"""Refusing a form that was not sent from one of our own pages."""

from app.errors import Forbidden
from app.web.console.request import ConsoleRequest, is_signed


def check_csrf(console: ConsoleRequest, secret: str | None) -> None:
    is_foreign = console.request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if is_foreign or not secret or not is_signed(secret, "csrf", console.form.get("csrf", "")):
        raise Forbidden(
            "form_not_ours",
            "This form is out of date, or came from another site. Nothing was changed. "
            "Load its page again, with cookies allowed.",
        )
