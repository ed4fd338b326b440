from typing import Annotated

from fastapi import Query

from app.access.people import logins, manage
from app.access.people.logins import LoginResult, LoginSecret, NewLogin, StartedLogin
from app.access.people.manage import DisabledPerson, Disabling, PeopleQuery, PersonView
from app.infra.db.paging import Page
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router
from app.web.http.tokenless_route import tokenless_router

router = authenticated_router("people")
open_router = tokenless_router("people")


@router.get("/people")
def list_people(
    registry: CurrentRegistry, caller: CurrentCaller, query: Annotated[PeopleQuery, Query()]
) -> Page[PersonView]:
    """For admins. Those who have signed in through the provider."""
    return manage.list_people(registry, caller, query)


@router.post("/people/{name}/disable")
def disable_person(
    registry: CurrentRegistry, caller: CurrentCaller, name: str, body: Disabling | None = None
) -> DisabledPerson:
    """For admins. Ends their tokens, console sessions and feeds, at once on every replica."""
    return manage.disable_person(registry, caller, name, body or Disabling())


@router.post("/people/{name}/enable")
def enable_person(registry: CurrentRegistry, caller: CurrentCaller, name: str) -> PersonView:
    """For admins. They can sign in again. What they held stays ended."""
    return manage.enable_person(registry, caller, name)


@router.post("/logout", status_code=204, responses={409: {}})
def log_out(registry: CurrentRegistry, caller: CurrentCaller) -> None:
    """Revokes the token that made this request, if it is from a login through the browser."""
    logins.log_out(registry, caller)


@open_router.post("/logins", status_code=201)
def start_login(registry: CurrentRegistry, body: NewLogin) -> StartedLogin:
    """Asks for a person's token, which they confirm in a browser. 404 without single sign-on."""
    return logins.start_login(registry, body)


@open_router.post("/logins/collect")
def collect_login(registry: CurrentRegistry, body: LoginSecret) -> LoginResult:
    """Gives the token once. It expires, and its role is at most `agent`."""
    return logins.collect_login(registry, body)
