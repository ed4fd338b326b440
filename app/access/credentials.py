"""Token secrets: making them, storing their hashes, and recognising them."""

import base64
import hashlib
import hmac
import secrets
from datetime import datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.access import audit
from app.access.caller import Caller
from app.access.people.groups import allows, rules_for
from app.access.queries import CALLER_BY_TOKEN
from app.access.rate_limits import count_call
from app.errors import Conflict, NotFound, Unauthenticated
from app.infra.db.tables import Person, Principal, Role, Token
from app.infra.registry import Registry
from app.settings import Settings
from app.text import clean_text


def new_secret() -> str:
    return _format(secrets.token_bytes(32))


def derive_secret(parent_secret: str, seed: str) -> str:
    """A secret that only the holder of `parent_secret` can work out again from `seed`."""
    return _format(hmac.digest(parent_secret.encode(), seed.encode(), "sha256"))


def hash_secret(secret: str) -> bytes:
    # Secrets are long and random, so a slow hash would add latency and no safety.
    return hashlib.sha256(secret.encode()).digest()


def authenticate(registry: Registry, secret: str) -> Caller:
    caller = identify(registry, secret)
    count_call(registry, caller)
    return caller


def identify(registry: Registry, secret: str) -> Caller:
    """Like `authenticate`, for a request that has already been counted."""
    caller = _read_caller(registry, CALLER_BY_TOKEN, secret)
    if caller is None:
        raise Unauthenticated(
            "invalid_token", "This registry does not know this token. Check it, or ask an admin."
        )
    return caller


def find_caller(registry: Registry, query: str, secret: str) -> Caller | None:
    """Runs one of the two queries that find a caller by a secret's hash, and counts the request.

    Nothing is cached, so a revocation takes effect at once on every replica.
    """
    caller = _read_caller(registry, query, secret)
    if caller is not None:
        count_call(registry, caller)
    return caller


def _read_caller(registry: Registry, query: str, secret: str) -> Caller | None:
    with registry.db.driver() as connection:
        row = connection.execute(query, [hash_secret(secret)]).fetchone()
    return None if row is None else _caller_from(registry.settings, row, secret)


def _caller_from(settings: Settings, row: tuple[Any, ...], secret: str) -> Caller:
    token_id, principal_id, name, role, namespace_ids, revoked, expired, is_login = row[:8]
    issuer, groups, namespaces = row[8:]
    remedy = "Run `skillyard login` to log in again." if is_login else "Ask an admin for another."
    if revoked:
        raise Unauthenticated("token_revoked", f"This token was revoked. {remedy}")
    if expired:
        raise Unauthenticated("token_expired", f"This token has expired. {remedy}")
    if issuer and not allows(rules_for(settings, issuer, groups), role, namespaces):
        raise Unauthenticated(
            "token_paused",
            "This registry's single sign-on settings no longer give you all of this token's "
            "rights. Run `skillyard login` for those that you have now, or tell an admin.",
        )
    reach = None if namespace_ids is None else tuple(namespace_ids)
    return Caller(principal_id, name, role, reach, token_id, secret, is_login=is_login)


def ensure_principal(session: Session, name: str) -> Principal:
    session.execute(insert(Principal).values(name=name).on_conflict_do_nothing())
    return session.scalars(select(Principal).filter_by(name=name)).one()


def find_principal(session: Session, name: str) -> Principal:
    principal = session.scalar(select(Principal).filter_by(name=clean_text(name)))
    if principal is None:
        raise NotFound(
            "principal_not_found", f"No token was ever named {name[:100]!r}. Check the name."
        )
    return principal


def answering_person(session: Session, caller: Caller) -> int | None:
    """The person who holds or made the caller's token. They cannot be disabled until the commit."""
    person_id = session.scalar(select(Token.person_id).filter_by(id=caller.token_id))
    if person_id is None:
        return None
    session.get(Person, person_id, with_for_update={"read": True, "of": Person})
    if session.scalar(select(Token.revoked_at).filter_by(id=caller.token_id)):
        raise Unauthenticated("token_revoked", "This token was revoked meanwhile.")
    return person_id


def refuse_name_of_person(session: Session, name: str) -> None:
    if session.scalar(select(Person.principal_id).join(Principal).where(Principal.name == name)):
        raise Conflict(
            "name_of_person",
            f"{name!r} is a person, who gets tokens with `skillyard login`. Choose another name.",
        )


def store_token(
    session: Session,
    secret: str,
    *,
    issuer_id: int | None,
    name: str,
    role: Role,
    namespaces: dict[int, str] | None = None,
    expires_at: datetime | None = None,
    person_id: int | None = None,
) -> Token:
    """A token that is made by hand. `person_id` is the person who answers for it."""
    principal = ensure_principal(session, name)
    refuse_name_of_person(session, name)
    token = Token(principal=principal, role=role, expires_at=expires_at, person_id=person_id)
    return add_token(session, token, secret, issuer_id, namespaces)


def add_token(
    session: Session,
    token: Token,
    secret: str,
    issuer_id: int | None,
    namespaces: dict[int, str] | None,
) -> Token:
    token.secret_hash = hash_secret(secret)
    token.namespace_ids = None if namespaces is None else sorted(namespaces)
    session.add(token)
    session.flush()
    audit.record(
        session,
        issuer_id,
        "token.create",
        token_id=str(token.id),
        name=token.principal.name,
        role=token.role,
        machine=token.machine,
        namespaces=None if namespaces is None else sorted(namespaces.values()),
    )
    return token


def _format(entropy: bytes) -> str:
    # The prefix lets secret scanners, ours included, recognise a leaked token.
    return "sky_" + base64.urlsafe_b64encode(entropy).decode().rstrip("=")
