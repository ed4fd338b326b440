"""Signing in to the console through the provider."""

import hmac
import secrets
import time
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import count
from typing import TYPE_CHECKING, Self
from urllib.parse import urlsplit

from sqlalchemy import delete, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.access.console_sessions import store_session
from app.access.people.groups import EXAMPLE_RULES, read_rules, rules_for
from app.access.people.holdings import apply_groups, lock_person
from app.errors import Forbidden, NotFound
from app.infra.db.tables import Person, Principal, SpentState
from app.infra.providers.identity import Challenge, Identity
from app.infra.registry import Registry
from app.settings import Settings
from app.text import quoted

if TYPE_CHECKING:
    from app.infra.providers.oidc import Provider

ATTEMPT_LIFETIME = timedelta(minutes=15)
# Groups are read only at a sign-in, so this is how long the console can lag behind the provider.
SESSION_LIFETIME = timedelta(hours=12)

_MAX_LISTED_GROUPS = 20


@dataclass(frozen=True)
class Attempt:
    """One try at signing in. Only the browser keeps it, so any process can finish it."""

    secret: str = field(repr=False)

    @classmethod
    def new(cls) -> Self:
        return cls(f"{int(time.time())}-{secrets.token_hex(32)}")

    @property
    def challenge(self) -> Challenge:
        uses = (b"state", b"nonce", b"verifier")
        return Challenge(*(hmac.digest(self.secret.encode(), use, "sha256").hex() for use in uses))

    def awaits(self, state: str) -> bool:
        began = self.secret.partition("-")[0][:12]
        is_fresh = began.isdecimal() and time.time() < int(began) + ATTEMPT_LIFETIME.total_seconds()
        return is_fresh and hmac.compare_digest(self.challenge.state.encode(), state.encode())


def require_provider(registry: Registry) -> "Provider":
    if registry.sign_in_provider is None:
        raise NotFound(
            "sso_not_configured", "This registry has no single sign-on. Ask an admin for a token."
        )
    return registry.sign_in_provider


def begin_sign_in(registry: Registry, attempt: Attempt, redirect_uri: str) -> str:
    """Returns the provider's address, for the browser to go to."""
    return require_provider(registry).authorization_url(attempt.challenge, redirect_uri)


def finish_sign_in(
    registry: Registry, attempt: Attempt, state: str, code: str, redirect_uri: str
) -> str:
    """Returns the secret of a new console session."""
    provider = require_provider(registry)
    if not attempt.awaits(state):
        raise _stale()
    identity = provider.identify(code, attempt.challenge, redirect_uri)
    with registry.db.transaction() as session:
        _spend(session, state)
        secret = _admit(session, registry.settings, identity)
    # Raised after the commit, since the loss of a last group must be kept.
    if secret is None:
        raise _no_access(registry.settings, identity)
    return secret


def find_or_add_person(session: Session, issuer: str, subject: str, name: str) -> Person:
    """A new person always gets a new principal, so a name that is taken gets a number."""
    if person := _lock(session, issuer, subject):
        return person
    for number in count(1):
        free = insert(Principal).values(name=name if number == 1 else f"{name} ({number})")
        if principal := session.scalar(free.on_conflict_do_nothing().returning(Principal)):
            break
    person = Person(principal=principal, issuer=issuer, subject=subject)
    session.add(person)
    session.flush()
    return person


def _lock(session: Session, issuer: str, subject: str) -> Person | None:
    # At a first sign-in there is no row to lock yet.
    session.execute(select(func.pg_advisory_xact_lock(func.hashtext(f"{issuer} {subject}"))))
    return lock_person(session, Person.issuer == issuer, Person.subject == subject)


def _spend(session: Session, state: str) -> None:
    session.execute(delete(SpentState).where(SpentState.expires_at < func.now()))
    spent = insert(SpentState).values(state=state, expires_at=func.now() + ATTEMPT_LIFETIME)
    if not session.scalar(spent.on_conflict_do_nothing().returning(SpentState.state)):
        raise _stale()


def _admit(session: Session, settings: Settings, identity: Identity) -> str | None:
    issuer, subject = identity.issuer, identity.subject
    # Some providers sign in anyone in the world, so a stranger leaves no row.
    if not (
        rules_for(settings, identity.issuer, identity.groups) or _lock(session, issuer, subject)
    ):
        return None
    person = find_or_add_person(session, issuer, subject, _principal_name(identity))
    if person.disabled_at:
        raise Forbidden("person_disabled", "An admin has disabled your access to this registry.")
    person.full_name, person.email = identity.full_name, identity.email
    person.signed_in_at = func.now()
    token = apply_groups(session, settings, person, identity.groups)
    if token is None:
        return None
    return store_session(session, person.principal_id, token.id, SESSION_LIFETIME)


def _principal_name(identity: Identity) -> str:
    """It always holds an `@`, so it is never a name under which the registry itself acts."""
    name = identity.email or identity.username or identity.full_name or identity.subject
    name = name.replace("/", "-")[:90]
    return name if "@" in name else f"{name[:50]}@{urlsplit(identity.issuer).hostname}"[:90]


def _stale() -> Forbidden:
    return Forbidden(
        "sign_in_stale",
        "This sign-in is used up, took too long, or began in another browser or at another "
        "address. Sign in again, with cookies allowed.",
    )


def _no_access(settings: Settings, identity: Identity) -> Forbidden:
    groups = ", ".join(quoted(group) for group in identity.groups[:_MAX_LISTED_GROUPS])
    groups += " and more" * (len(identity.groups) > _MAX_LISTED_GROUPS)
    if rules_for(settings, identity.issuer, identity.groups):
        cause = "the namespaces of your groups do not exist yet. Ask an admin to create them"
    elif groups:
        cause = f"none of your groups ({groups}) is in SKILLYARD_OIDC_GROUPS. Ask an admin"
        if not read_rules(settings):
            cause += f" to set it, like `{EXAMPLE_RULES}`"
    else:
        cause = f"it named no group in the claim {settings.oidc_groups_claim!r}. Ask an admin"
    return Forbidden("no_access", f"The provider knows you, but you have no access here: {cause}.")
