"""Issuing, listing and revoking tokens."""

from datetime import UTC, datetime
from typing import Annotated
from uuid import UUID

from pydantic import BeforeValidator, Field, StringConstraints
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.access import audit
from app.access.caller import Caller
from app.access.credentials import derive_secret, store_token
from app.access.idempotency import write
from app.access.repeatable_secrets import KeptSecret, seeded_secret
from app.access.scope import DEFAULT_NAMESPACE, find_namespace
from app.errors import Invalid, NotFound
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import Namespace, Role, Token
from app.infra.registry import Registry
from app.text import clean_if_text
from app.wire import Reference, Reply, RequestBody, example, parse_id

PrincipalName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=100, pattern=r"^[^\t\r\n]+$"),
    BeforeValidator(clean_if_text),
]

# Python cannot read a later time back in every time zone.
_LATEST_EXPIRY = datetime(9999, 12, 30, tzinfo=UTC)


class NewToken(RequestBody):
    model_config = example(name="build-agent", role="agent", namespaces=["default"])

    name: PrincipalName = Field(description="The principal. Using a name again is a rotation.")
    role: Role
    namespaces: list[Reference] = Field(
        default=[], max_length=1000, description="`default` if empty. Admins reach all."
    )
    expires_at: datetime | None = Field(None, description="UTC, unless it names an offset.")


class TokenView(Reply):
    id: UUID
    name: str
    role: Role
    namespaces: list[str] | None = Field(description="Null for an admin, who reaches all.")
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


class IssuedToken(TokenView):
    token: str = Field(description="The secret. It is shown once; only its hash is stored.")


class _Issued(KeptSecret):
    view: TokenView


def create_token(registry: Registry, caller: Caller, request: NewToken) -> IssuedToken:
    issued = _issue(registry, caller, request)
    secret = issued.reveal(caller, derive_secret, f"token {issued.view.id}")
    return IssuedToken(**issued.view.model_dump(), token=secret)


@write
def _issue(session: Session, caller: Caller, request: NewToken) -> _Issued:
    caller.require("admin")
    found = [find_namespace(session, caller, name) for name in request.namespaces]
    found = found or [find_namespace(session, caller, DEFAULT_NAMESPACE)]
    names = {namespace.id: namespace.name for namespace in found}
    seed, secret = seeded_secret(caller, derive_secret)
    token = store_token(
        session,
        secret,
        issuer_id=caller.principal_id,
        name=request.name,
        role=request.role,
        namespaces=None if request.role == "admin" else names,
        expires_at=_expiry(request.expires_at),
    )
    return _Issued(view=_view(token, names), seed=seed, secret_hash=token.secret_hash.hex())


@write
def revoke_token(session: Session, caller: Caller, token_id: str) -> None:
    caller.require("admin")
    id_ = parse_id(token_id)
    token = session.get(Token, id_) if id_ else None
    if token is None:
        raise NotFound("token_not_found", "No token has this id. GET /v1/tokens lists them.")
    if token.revoked_at is None:
        token.revoked_at = func.now()
        audit.record(
            session,
            caller.principal_id,
            "token.revoke",
            token_id=str(token.id),
            name=token.principal.name,
        )


def list_tokens(registry: Registry, caller: Caller, page: PageRequest) -> Page[TokenView]:
    caller.require("admin")
    with registry.db.read() as session:
        names = _namespace_names(session)
        return paginate(
            session,
            select(Token),
            page,
            by=[Token.created_at, Token.id],
            render=lambda row: _view(row.Token, names),
        )


def describe_own_token(registry: Registry, caller: Caller) -> TokenView:
    with registry.db.read() as session:
        return _view(session.get_one(Token, caller.token_id), _namespace_names(session))


def _expiry(moment: datetime | None) -> datetime | None:
    if moment is None:
        return None
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    if moment <= datetime.now(UTC):
        raise Invalid("expiry_in_past", "`expires_at` has already passed. Give a later time.")
    return min(moment, _LATEST_EXPIRY).astimezone(UTC)


def _namespace_names(session: Session) -> dict[int, str]:
    return {row.id: row.name for row in session.execute(select(Namespace.id, Namespace.name))}


def _view(token: Token, namespace_names: dict[int, str]) -> TokenView:
    reach = token.namespace_ids
    return TokenView(
        id=token.id,
        name=token.principal.name,
        role=token.role,
        namespaces=None if reach is None else sorted(namespace_names[id_] for id_ in reach),
        created_at=token.created_at,
        expires_at=token.expires_at,
        revoked_at=token.revoked_at,
    )
