from typing import Annotated

from fastapi import Query

from app.access import tokens
from app.access.tokens import IssuedToken, NewToken, TokensQuery, TokenView
from app.infra.db.paging import Page
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router

router = authenticated_router("tokens")


@router.post("/tokens", status_code=201, responses={409: {}})
def create_token(registry: CurrentRegistry, caller: CurrentCaller, body: NewToken) -> IssuedToken:
    """For admins. Earlier tokens of the same name stay valid until they are revoked."""
    return tokens.create_token(registry, caller, body)


@router.get("/tokens")
def list_tokens(
    registry: CurrentRegistry, caller: CurrentCaller, query: Annotated[TokensQuery, Query()]
) -> Page[TokenView]:
    """For admins."""
    return tokens.list_tokens(registry, caller, query)


@router.delete("/tokens/{id}", status_code=204, responses={409: {}})
def revoke_token(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    id: str,
    allow_last_admin: Annotated[
        bool, Query(description="If false, the last working admin token is refused with 409.")
    ] = True,
) -> None:
    """For admins. Takes effect at once on every replica."""
    tokens.revoke_token(registry, caller, id, allow_last_admin=allow_last_admin)


@router.get("/whoami")
def whoami(registry: CurrentRegistry, caller: CurrentCaller) -> TokenView:
    """The token that made this request."""
    return tokens.describe_own_token(registry, caller)
