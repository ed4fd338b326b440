"""Finding, issuing and revoking tokens."""

from datetime import UTC, datetime, timedelta

from fastapi import Response
from pydantic import BaseModel, Field

from app.access import tokens
from app.errors import Conflict
from app.web.console.confirmation import confirm
from app.web.console.signed_in_route import CurrentRequest, console_router
from app.web.console.wording import timestamp
from app.wire import short_id

router = console_router()


class _Lifetime(BaseModel):
    days: int | None = Field(None, ge=1, le=36_500)


@router.get("/tokens")
def show_tokens(console: CurrentRequest) -> Response:
    page = tokens.list_tokens(console.registry, console.caller, console.paging(tokens.TokensQuery))
    return console.page("admin/tokens.html", page=page, now=datetime.now(UTC))


@router.post("/tokens")
def create_token(console: CurrentRequest) -> Response:
    days = console.parse(_Lifetime).days
    request = console.parse(
        tokens.NewToken,
        namespaces=console.form.getlist("namespaces"),
        expires_at=datetime.now(UTC) + timedelta(days) if days else None,
        allow_existing_name=False,
    )
    try:
        issued = tokens.create_token(console.registry, console.caller, request)
    except Conflict as error:
        if error.code != "principal_exists":
            raise
        question = f"Issue another token as {request.name}?"
        confirm(console, question, error.detail, yes="Create token")
        request.allow_existing_name = True
        issued = tokens.create_token(console.registry, console.caller, request)
    return console.page("admin/secret.html", kind="token", name=issued.name, secret=issued.token)


@router.post("/tokens/{id}/revoke")
def revoke_token(console: CurrentRequest, id: str) -> Response:
    about = (console.registry, console.caller, id)
    token, is_last = tokens.get_token(*about), tokens.is_last_admin_token(*about)
    which = f"the {token.role} token {short_id(token.id)} of {token.name}"
    facts = [f"It was created on {timestamp(token.created_at)}, and stops working at once."]
    if token.id == console.caller.token_id:
        facts.append("You are signed in with it, and will be signed out.")
    if is_last:
        facts.append(tokens.LAST_ADMIN_WARNING)
    question = "Revoke the last admin token?" if is_last else f"Revoke {which}?"
    confirm(console, question, *facts, yes="Revoke")
    tokens.revoke_token(*about, allow_last_admin=is_last)
    return console.back(f"Revoked {which}, and ended its sessions.")
