"""Logging a machine in: it asks, a person confirms its code in the console, and it gets a token.

The machine and the browser never talk to each other, so this works from a remote shell. The
code is typed and is in no link, since a link from a stranger would be one click from approval.
"""

import math
import re
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import NAMESPACE_URL, uuid5

from pydantic import Field
from sqlalchemy import delete, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.access import audit
from app.access.caller import Caller
from app.access.credentials import hash_secret, new_secret
from app.access.idempotency import write
from app.access.people.groups import Grant, grant_from, rules_for
from app.access.people.holdings import end_tokens, lock_person, store_own_token
from app.access.people.sign_in import require_provider
from app.access.scope import namespace_names
from app.access.tokens import IssuedToken, PrincipalName, view_token
from app.errors import Conflict, Forbidden, NotFound, TooManyRequests
from app.infra.db.tables import PendingLogin, Person, Token
from app.infra.registry import Registry
from app.settings import Settings
from app.wire import Reference, Reply, RequestBody, example

_LIFETIME = timedelta(minutes=10)
# Consonants spell no word, and none of these looks like another. Eight of them are 34 bits.
_CODE_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
_CODE_LENGTH = 8
_GUESSES_A_MINUTE = 20


class NewLogin(RequestBody):
    model_config = example(machine="laptop")

    machine: PrincipalName = Field(description="Shown to the person who confirms.")


class StartedLogin(Reply):
    url: str = Field(description="For the person to open, in any browser.")
    code: str = Field(description="For the person to type on that page.")
    secret: str = Field(description="For collecting the token. Show it to nobody.")
    expires_at: datetime


class LoginSecret(RequestBody):
    model_config = example(secret="what-starting-the-login-gave")

    secret: Reference


class LoginResult(Reply):
    token: IssuedToken | None = Field(description="Null until the person confirms. Ask again.")


@dataclass(frozen=True)
class LoginRequest:
    """What a person is asked to confirm."""

    code: str
    machine: str
    grant: Grant


def start_login(registry: Registry, request: NewLogin) -> StartedLogin:
    """Anyone may start one, so a limit would let anyone use it up. Expiry bounds the table."""
    require_provider(registry)
    secret = new_secret()
    with registry.db.transaction() as session:
        session.execute(delete(PendingLogin).where(PendingLogin.expires_at < func.now()))
        expires_at = _from_now(session, _LIFETIME)
        login = insert(PendingLogin).values(
            secret_hash=hash_secret(secret), machine=request.machine, expires_at=expires_at
        )
        if_free = login.on_conflict_do_nothing().returning(PendingLogin.code)
        while not (code := session.scalar(if_free.values(code=_new_code()))):
            pass
    url = f"{(registry.settings.public_url or '').rstrip('/')}/console/login"
    return StartedLogin(url=url, code=code, secret=secret, expires_at=expires_at)


def check_approver(registry: Registry, caller: Caller) -> None:
    with registry.db.transaction() as session:
        _approver(session, registry.settings, session.get_one(Token, caller.token_id))


def read_login(registry: Registry, caller: Caller, code: str) -> LoginRequest:
    _count_guess(registry, caller)
    with registry.db.transaction() as session:
        _, grant = _approver(session, registry.settings, session.get_one(Token, caller.token_id))
        login = _undecided(session, code)
        return LoginRequest(login.code, login.machine, grant)


def decide_login(registry: Registry, caller: Caller, code: str, *, approve: bool) -> str:
    """Returns the machine's name."""
    _count_guess(registry, caller)
    return _decide(registry, caller, registry.settings, code, approve)


@write
def _decide(session: Session, caller: Caller, settings: Settings, code: str, approve: bool) -> str:
    _approver(session, settings, session.get_one(Token, caller.token_id))
    login = _undecided(session, code)
    login.approved_with, login.denied = caller.token_id if approve else None, not approve
    action = "login.approve" if approve else "login.deny"
    audit.record(session, caller.principal_id, action, machine=login.machine)
    return login.machine


def collect_login(registry: Registry, request: LoginSecret) -> LoginResult:
    require_provider(registry)
    with registry.db.transaction() as session:
        login = session.scalar(
            select(PendingLogin)
            .filter_by(secret_hash=hash_secret(request.secret))
            .where(PendingLogin.expires_at > func.now())
            .with_for_update()
        )
        if login is None:
            raise NotFound("login_not_found", "This login has expired or was used. Log in again.")
        if login.denied:
            raise Forbidden("login_denied", "This login was denied in the browser.")
        if login.approved_with is None:
            return LoginResult(token=None)
        session.delete(login)
        return LoginResult(token=_issue(session, registry.settings, login))


@write
def log_out(session: Session, caller: Caller) -> None:
    token = session.get_one(Token, caller.token_id)
    if token.machine is None:
        raise Conflict(
            "not_a_login",
            "This token is not from a login through the browser, and others may be using it. "
            "An admin can revoke it.",
        )
    end_tokens(session, caller.principal_id, [token])


def _issue(session: Session, settings: Settings, login: PendingLogin) -> IssuedToken:
    person, grant = _approver(session, settings, session.get_one(Token, login.approved_with))
    secret = new_secret()
    token = store_own_token(session, person, secret, grant, login.machine)
    token.expires_at = _from_now(session, timedelta(days=settings.oidc_login_days))
    return IssuedToken(**view_token(token, grant.namespaces or {}).model_dump(), token=secret)


def _approver(session: Session, settings: Settings, token: Token) -> tuple[Person, Grant]:
    """The person whose standing token this is, and what a machine of theirs gets."""
    person = lock_person(session, Person.principal_id == token.principal_id)
    # A machine's token can open the console too, and must not be able to renew itself there.
    if person is None or token.machine is not None:
        raise Forbidden(
            "sso_required", "Only someone who signed in with single sign-on can log a machine in."
        )
    session.refresh(token)
    # Agents can read a machine's token, so it never decides on reviews or administers.
    rules = rules_for(settings, person.issuer, person.groups)
    grant = grant_from(rules, namespace_names(session), at_most="agent")
    if token.revoked_at or grant is None:
        raise Forbidden("access_changed", "Your access has changed meanwhile. Log in again.")
    return person, grant


def _undecided(session: Session, code: str) -> PendingLogin:
    login = session.scalar(
        select(PendingLogin)
        .filter_by(code=_normalised(code), approved_with=None, denied=False)
        .where(PendingLogin.expires_at > func.now())
        .with_for_update()
    )
    if login is None:
        raise NotFound(
            "login_not_found",
            "No login is waiting with this code. Check it, or run `skillyard login` again.",
        )
    return login


def _new_code() -> str:
    return _normalised("".join(secrets.choice(_CODE_LETTERS) for _ in range(_CODE_LENGTH)))


def _normalised(code: str) -> str:
    letters = re.sub(r"[^A-Z]", "", code.upper())
    return f"{letters[: _CODE_LENGTH // 2]}-{letters[_CODE_LENGTH // 2 :]}"


def _from_now(session: Session, span: timedelta) -> datetime:
    return session.execute(select(func.now())).scalar_one() + span


def _count_guess(registry: Registry, caller: Caller) -> None:
    key = uuid5(NAMESPACE_URL, f"codes of {caller.principal_id}")
    with registry.db.driver() as connection:
        wait = registry.rate_limiter.take(connection, key, _GUESSES_A_MINUTE)
    if wait := math.ceil(wait):
        raise TooManyRequests(
            "rate_limited",
            f"This is over the limit of {_GUESSES_A_MINUTE} tries a minute. Try again in {wait} s.",
            retry_after=wait,
        )
