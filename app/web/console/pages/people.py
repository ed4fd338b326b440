"""People, and confirming a machine's login."""

from fastapi import Response

from app.access.people import logins, manage
from app.access.people.groups import EXAMPLE_RULES, read_rules
from app.errors import Forbidden, NotFound, SkillyardError
from app.web.console.request import ConsoleRequest
from app.web.console.signed_in_route import CurrentRequest, console_router

router = console_router()


@router.get("/people")
def show_people(console: CurrentRequest) -> Response:
    page = manage.list_people(console.registry, console.caller, console.paging(manage.PeopleQuery))
    rules = read_rules(console.registry.settings)
    return console.page("people/list.html", page=page, rules=rules, example=EXAMPLE_RULES)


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
    try:
        logins.check_approver(console.registry, console.caller)
    except Forbidden as error:
        return _ask_for_code(console, error)
    return _ask_for_code(console)


@router.post("/login")
def decide_login(console: CurrentRequest) -> Response:
    code = console.form.get("code", "")
    if "decision" not in console.form:
        return _ask_to_confirm(console, code)
    approve = console.form["decision"] == "approve"
    machine = logins.decide_login(console.registry, console.caller, code, approve=approve)
    if approve:
        return console.redirect("/skills", f"Approved {machine}. Go back to its terminal.")
    return console.redirect("/skills", f"Denied. {machine} gets no token.")


def _ask_for_code(console: ConsoleRequest, problem: SkillyardError | None = None) -> Response:
    status = problem.status if problem else 200
    return console.page("people/login.html", status=status, login=None, problem=problem)


def _ask_to_confirm(console: ConsoleRequest, code: str) -> Response:
    try:
        login = logins.read_login(console.registry, console.caller, code)
    except (Forbidden, NotFound) as error:
        return _ask_for_code(console, error)
    return console.page("people/login.html", login=login, problem=None)
