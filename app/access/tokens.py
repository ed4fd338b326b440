"""Issuing, listing and revoking tokens."""

from datetime import UTC, datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import BeforeValidator, Field, StringConstraints
from sqlalchemy import Text, case, func, or_, select
from sqlalchemy.orm import Session

from app.access import audit
from app.access.caller import Caller
from app.access.credentials import (
    answering_person,
    derive_secret,
    refuse_name_of_person,
    store_token,
)
from app.access.idempotency import write
from app.access.people.holdings import IS_STANDING
from app.access.repeatable_secrets import KeptSecret, seeded_secret
from app.access.scope import DEFAULT_NAMESPACE, find_namespace, namespace_names
from app.errors import Conflict, Invalid, NotFound
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import Principal, Role, Token
from app.infra.registry import Registry
from app.text import clean_if_text
from app.wire import SHORT_ID_LENGTH, Reference, Reply, RequestBody, example, parse_id

PrincipalName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=100, pattern=r"^[^\t\r\n]+$"),
    BeforeValidator(clean_if_text),
]
TokenState = Literal["active", "expired", "revoked"]

LAST_ADMIN_WARNING = (
    "This is the last admin token that works. Without it, nobody can manage tokens or namespaces "
    "until the operator runs `skillyard-server admin-token`."
)

_STATE = case(
    (Token.revoked_at.is_not(None), "revoked"),
    (Token.expires_at <= func.now(), "expired"),
    else_="active",
)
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
    allow_existing_name: bool = Field(
        True, description="If false, a name that any token ever had is refused with 409."
    )


class TokensQuery(PageRequest):
    q: Reference | None = Field(
        None, description="A part of the name, or the id's first 8 characters."
    )
    role: Role | None = None
    state: TokenState | None = None


class TokenView(Reply):
    id: UUID
    name: str
    role: Role
    namespaces: list[str] | None = Field(description="Null for an admin, who reaches all.")
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None
    machine: str | None = Field(None, description="Set if a person logged it in by browser.")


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
    expires_at = _expiry(request.expires_at)
    if not request.allow_existing_name:
        _refuse_existing_name(session, request.name)
    seed, secret = seeded_secret(caller, derive_secret)
    token = store_token(
        session,
        secret,
        issuer_id=caller.principal_id,
        name=request.name,
        role=request.role,
        namespaces=None if request.role == "admin" else names,
        expires_at=expires_at,
        person_id=answering_person(session, caller),
    )
    return _Issued(view=view_token(token, names), seed=seed, secret_hash=token.secret_hash.hex())


@write
def revoke_token(
    session: Session, caller: Caller, token_id: str, *, allow_last_admin: bool = True
) -> None:
    token = _find_token(session, caller, token_id)
    # Two admins who revoke each other at once must not both count on the other's token.
    session.execute(select(func.pg_advisory_xact_lock(func.hashtext("skillyard.revoke_token"))))
    if not allow_last_admin and _is_last_admin(session, token):
        raise Conflict("last_admin_token", LAST_ADMIN_WARNING)
    if token.revoked_at is None:
        token.revoked_at = func.now()
        audit.record(
            session,
            caller.principal_id,
            "token.revoke",
            token_id=str(token.id),
            name=token.principal.name,
        )


def get_token(registry: Registry, caller: Caller, token_id: str) -> TokenView:
    with registry.db.read() as session:
        return view_token(_find_token(session, caller, token_id), namespace_names(session))


def is_last_admin_token(registry: Registry, caller: Caller, token_id: str) -> bool:
    with registry.db.read() as session:
        return _is_last_admin(session, _find_token(session, caller, token_id))


def list_tokens(registry: Registry, caller: Caller, query: TokensQuery) -> Page[TokenView]:
    caller.require("admin")
    found = select(Token).join(Token.principal).where(~IS_STANDING)
    if text := (query.q or "").strip():
        by_name = Principal.name.icontains(text, autoescape=True)
        by_id = Token.id.cast(Text).istartswith(text, autoescape=True)
        # A few letters, such as "ada", would also be the start of unrelated ids.
        found = found.where(or_(by_name, by_id) if len(text) >= SHORT_ID_LENGTH else by_name)
    for column, wanted in ((Token.role, query.role), (_STATE, query.state)):
        if wanted is not None:
            found = found.where(column == wanted)
    with registry.db.read() as session:
        names = namespace_names(session)
        return paginate(
            session,
            found,
            query,
            by=[Token.created_at, Token.id],
            render=lambda row: view_token(row.Token, names),
        )


def describe_own_token(registry: Registry, caller: Caller) -> TokenView:
    with registry.db.read() as session:
        return view_token(session.get_one(Token, caller.token_id), namespace_names(session))


def _find_token(session: Session, caller: Caller, token_id: str) -> Token:
    caller.require("admin")
    id_ = parse_id(token_id)
    token = session.get(Token, id_) if id_ else None
    if token is None:
        raise NotFound("token_not_found", "No token has this id. GET /v1/tokens lists them.")
    return token


def _is_last_admin(session: Session, token: Token) -> bool:
    # An admin who signs in through the provider does not count, since the provider may be down.
    working = select(Token.id).where(Token.role == "admin", _STATE == "active", ~IS_STANDING)
    return session.scalars(working.limit(2)).all() == [token.id]


def _refuse_existing_name(session: Session, name: str) -> None:
    principal = session.scalar(select(Principal).filter_by(name=name))
    if principal is None:
        return
    refuse_name_of_person(session, name)
    working = select(Token.role).where(Token.principal_id == principal.id, _STATE == "active")
    roles = ", ".join(sorted(set(session.scalars(working))))
    others = f"Its other tokens ({roles}) keep working." if roles else "It has no working token."
    raise Conflict(
        "principal_exists",
        f"The name {name!r} has been in use since {principal.created_at.astimezone(UTC):%Y-%m-%d}. "
        "A new token of that name takes over its runs, and publishes and reports as it. "
        f"{others} That is right for a rotation; for anyone else, choose another name.",
    )


def _expiry(moment: datetime | None) -> datetime | None:
    if moment is None:
        return None
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    if moment <= datetime.now(UTC):
        raise Invalid("expiry_in_past", "`expires_at` has already passed. Give a later time.")
    return min(moment, _LATEST_EXPIRY).astimezone(UTC)


def view_token(token: Token, names: dict[int, str]) -> TokenView:
    reach = token.namespace_ids
    return TokenView(
        id=token.id,
        name=token.principal.name,
        role=token.role,
        namespaces=None if reach is None else sorted(names[id_] for id_ in reach),
        created_at=token.created_at,
        expires_at=token.expires_at,
        revoked_at=token.revoked_at,
        machine=token.machine,
    )
