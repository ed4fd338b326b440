from app.access import tokens
from app.access.tokens import IssuedToken, NewToken, TokenView
from app.infra.db.paging import Page
from app.web.api.paths import Paging
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router

router = authenticated_router("tokens")


@router.post("/tokens", status_code=201, responses={409: {}})
def create_token(registry: CurrentRegistry, caller: CurrentCaller, body: NewToken) -> IssuedToken:
    """For admins. Earlier tokens of the same name stay valid until they are revoked."""
    return tokens.create_token(registry, caller, body)


@router.get("/tokens")
def list_tokens(registry: CurrentRegistry, caller: CurrentCaller, page: Paging) -> Page[TokenView]:
    """For admins."""
    return tokens.list_tokens(registry, caller, page)


@router.delete("/tokens/{id}", status_code=204)
def revoke_token(registry: CurrentRegistry, caller: CurrentCaller, id: str) -> None:
    """For admins. Takes effect at once on every replica."""
    tokens.revoke_token(registry, caller, id)


@router.get("/whoami")
def whoami(registry: CurrentRegistry, caller: CurrentCaller) -> TokenView:
    """The token that made this request."""
    return tokens.describe_own_token(registry, caller)
