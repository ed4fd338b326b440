"""One request to the console: who makes it, what it carries, and the ways to answer it."""

import base64
import hmac
import re
import secrets
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import BaseModel, ValidationError
from starlette.datastructures import ImmutableMultiDict

from app.access import Caller
from app.access.namespaces import list_names
from app.errors import SkillyardError, Unauthenticated
from app.infra.db.paging import Page
from app.infra.registry import Registry
from app.web.console.drafts import Draft
from app.web.console.refill import refill
from app.web.console.templating import render
from app.web.http.error_replies import invalid_request
from app.web.http.prefix import path_prefix

SESSION_COOKIE = "skillyard_session"
NOTICE_COOKIE = "skillyard_notice"
PAGE_SIZE = 40

_OWN_PATH = re.compile(r"/[\w\-./%?=&+~*@:,]*", re.ASCII)
_MAX_NOTICE_LENGTH = 700

Model = TypeVar("Model", bound=BaseModel)


def sign(secret: str, text: str) -> str:
    return hmac.digest(secret.encode(), text.encode(), "sha256").hex()


@dataclass
class ConsoleRequest:
    request: Request
    registry: Registry
    form: ImmutableMultiDict[str, str] = field(default_factory=ImmutableMultiDict)
    signed_in: Caller | None = None
    draft: Draft | None = None

    def __post_init__(self) -> None:
        settings = self.registry.settings
        # Links need the public URL's path, whether or not a proxy strips it.
        self.base = f"{path_prefix(settings)}/console"
        self.is_secure = (settings.public_url or "").lower().startswith("https:")
        self.offers_sso = settings.oidc_issuer is not None
        self.query = self.request.query_params
        # Forms carry this value as their idempotency key, so one that is sent twice takes effect
        # once.
        self.nonce = secrets.token_hex(8)

    @property
    def caller(self) -> Caller:
        if self.signed_in is None:
            raise Unauthenticated("sign_in_required", "Sign in first.")
        return self.signed_in

    @property
    def csrf_token(self) -> str:
        """Derived from the cookie alone, so that a user over the rate limit can still sign out."""
        secret = self.request.cookies.get(SESSION_COOKIE)
        return sign(secret, "csrf") if secret else ""

    @property
    def namespace(self) -> str | None:
        """The namespace that the page's list is filtered by, if any."""
        return self.query.get("namespace") or None

    @property
    def queue_filters(self) -> dict[str, str | None]:
        """How the reviewer chose to see the queue. Links within the queue carry these along."""
        return {"namespace": self.namespace, "order": self.query.get("order")}

    @property
    def path(self) -> str:
        """This page's path, without the part up to and including /console."""
        return quote(self.request.scope["path"].partition("/console")[2]) or "/"

    @property
    def address(self) -> str:
        return self.path + _query_string(dict(self.query))

    def url(self, path: str, **query: object) -> str:
        return f"{self.base}{path}{_query_string(query)}"

    def url_with(self, **changes: object) -> str:
        """This page's URL with other parameters, from the start of its list."""
        return self.base + self.path + _query_string({**self.query, "cursor": None, **changes})

    def skill_url(self, skill: Any, rest: str = "") -> str:
        return self.url(skill_path(skill) + rest)

    def version_url(self, version: Any, rest: str = "", **query: object) -> str:
        return self.url(version_path(version) + rest, **query)

    def parse(self, model: type[Model], **fixed: object) -> Model:
        """Builds `model` from a POST's form or a GET's query. A blank field counts as missing."""
        source = self.form if self.request.method == "POST" else self.query
        given = {name: value for name, value in source.items() if value.strip()}
        fields = {name: given[name] for name in model.model_fields if name in given}
        try:
            return model.model_validate(fields | fixed)
        except ValidationError as error:
            raise invalid_request(error.errors()) from None

    def as_draft(self, error: SkillyardError | None = None) -> Draft:
        return Draft.of(self.path, self.form.multi_items(), error)

    def paging(self, model: type[Model], **fixed: object) -> Model:
        return self.parse(model, limit=PAGE_SIZE, **fixed)

    def namespaces(self) -> list[str]:
        return list_names(self.registry, self.caller)

    def page(self, template: str, *, status: int = 200, **context: object) -> Response:
        listed = context.get("page")
        if isinstance(listed, Page) and not listed.items and self.query.get("cursor"):
            # A later page can run empty while earlier ones have not, so it must not say "none".
            return RedirectResponse(self.url_with(), 303)
        notice = self._notice()
        write = partial(render, template, console=self, notice=notice, **context)
        html = write(form_is_gone=False)
        if draft := self.draft:
            html = refill(html, self.base + draft.path, draft.fields) or write(form_is_gone=True)
        response = HTMLResponse(html, status)
        if notice:
            self.set_cookie(response, NOTICE_COOKIE, "", 0)
        return response

    def redirect(self, path: str, notice: str | None = None) -> Response:
        """To a path within the console, where the notice is shown once."""
        response = RedirectResponse(self.base + path, 303)
        if notice:
            # The notice travels in a signed cookie, since another replica may serve the next page.
            text = base64.urlsafe_b64encode(notice[:_MAX_NOTICE_LENGTH].encode()).decode()
            text = text.rstrip("=")
            self.set_cookie(response, NOTICE_COOKIE, f"{text}.{sign(self.caller.secret, text)}", 60)
        return response

    @property
    def came_from(self) -> str:
        """The page that a form was on, or that a visitor wanted before they had to sign in."""
        return own_path(self.form.get("back") or self.query.get("back") or "")

    def back(self, notice: str) -> Response:
        return self.redirect(self.came_from, notice)

    def set_cookie(
        self, response: Response, name: str, value: str, seconds: int, under: str = ""
    ) -> None:
        response.set_cookie(
            name, value, seconds, path=self.base + under, secure=self.is_secure, httponly=True
        )

    def _notice(self) -> str | None:
        text, _, signature = self.request.cookies.get(NOTICE_COOKIE, "").partition(".")
        if self.signed_in and text and is_signed(self.caller.secret, text, signature):
            return base64.urlsafe_b64decode(text + "==").decode()
        return None


def own_path(path: str) -> str:
    """`path` if it stays within the console, or else the console's start."""
    climbs = re.search(r"/(\.|%2e){2}", path.partition("?")[0], re.IGNORECASE)
    return path if _OWN_PATH.fullmatch(path) and not climbs else "/"


def is_signed(secret: str, text: str, signature: str) -> bool:
    return hmac.compare_digest(sign(secret, text).encode(), signature.encode())


def skill_path(skill: Any) -> str:
    """The path for anything that has a `namespace` and a `name`, as attributes or as keys."""
    return f"/skills/{_part(skill, 'namespace')}/{_part(skill, 'name')}"


def version_path(version: Any) -> str:
    return f"{skill_path(version)}/versions/{_part(version, 'version')}"


def _part(thing: Any, name: str) -> str:
    return quote(str(thing[name] if isinstance(thing, dict) else getattr(thing, name)), safe="")


def _query_string(query: dict[str, object]) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"?{urlencode(given)}" if given else ""
