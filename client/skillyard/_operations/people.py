from skillyard._calls import (
    Call,
    Flow,
    PageFlow,
    listing,
    operation,
    pages,
    segment,
    send,
)
from skillyard.models import DisabledPerson, LoginResult, Person, StartedLogin


class People:
    @operation
    def start_login(self, machine: str) -> Flow[StartedLogin]:
        """Ask for a person's token, which they confirm at the reply's `url`. Needs no token."""
        return send(StartedLogin, "POST", "/v1/logins", machine=machine)

    @operation
    def collect_login(self, login: StartedLogin) -> Flow[LoginResult]:
        """Its `token` is None until the person confirms, and is given once. Needs no token."""
        return send(LoginResult, "POST", "/v1/logins/collect", secret=login.secret)

    @operation
    def log_out(self) -> Flow[None]:
        """Revoke this client's token, which must be from a login through the browser."""
        yield Call("POST", "/v1/logout")

    @listing
    def list_people(self, q: str | None = None) -> PageFlow[Person]:
        """`q` is a part of a name or an e-mail address. For admins."""
        return pages(Person, "/v1/people", q=q)

    @operation
    def disable_person(
        self, name: str, *, keep_issued_tokens: bool = False
    ) -> Flow[DisabledPerson]:
        """End their tokens, console sessions and feeds, and the tokens that they made."""
        path = f"/v1/people/{segment(name)}/disable"
        return send(DisabledPerson, "POST", path, keep_issued_tokens=keep_issued_tokens)

    @operation
    def enable_person(self, name: str) -> Flow[Person]:
        """Let them sign in again. What they held stays ended."""
        return send(Person, "POST", f"/v1/people/{segment(name)}/enable")
