"""People, and confirming a machine's login."""

from fastapi import Response

from app.access.people import logins, manage
from app.errors import Forbidden, NotFound
from app.web.console.signed_in_route import CurrentRequest, console_router

router = console_router()


@router.get("/people")
def show_people(console: CurrentRequest) -> Response:
    page = manage.list_people(console.registry, console.caller, console.paging(manage.PeopleQuery))
    return console.page("people/list.html", page=page)


@router.post("/people/{name}/disable")
def disable_person(console: CurrentRequest, name: str) -> Response:
    request = console.parse(manage.Disabling)
    person = manage.disable_person(console.registry, console.caller, name, request)
    notice = f"Disabled {person.name}. Their sign-ins, logins and feeds have ended."
    if revoked := sorted({token.name for token in person.revoked_tokens}):
        notice += f" So have the tokens that they made: {', '.join(revoked)}."
    return console.back(notice)


@router.post("/people/{name}/enable")
def enable_person(console: CurrentRequest, name: str) -> Response:
    person = manage.enable_person(console.registry, console.caller, name)
    return console.back(f"{person.name} can sign in again. What they held stays ended.")


@router.get("/login")
def show_login(console: CurrentRequest) -> Response:
    if not (code := console.query.get("code")):
        return console.page("people/login.html", login=None, problem=None)
    try:
        login = logins.read_login(console.registry, console.caller, code)
    except (Forbidden, NotFound) as error:
        return console.page("people/login.html", status=error.status, login=None, problem=error)
    return console.page("people/login.html", login=login, problem=None)


@router.post("/login")
def decide_login(console: CurrentRequest) -> Response:
    code, approve = console.form.get("code", ""), console.form.get("decision") == "approve"
    machine = logins.decide_login(console.registry, console.caller, code, approve=approve)
    if approve:
        return console.redirect("/skills", f"Approved {machine}. Go back to its terminal.")
    return console.redirect("/skills", f"Denied. {machine} gets no token.")
