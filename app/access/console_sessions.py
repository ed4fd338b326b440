"""Console sessions. Each has the rights of the token that opened it, and ends with that token."""

import secrets
from datetime import timedelta
from uuid import UUID

from sqlalchemy import delete, func
from sqlalchemy.orm import Session

from app.access import audit
from app.access.caller import Caller
from app.access.credentials import authenticate, find_caller, hash_secret
from app.access.queries import CALLER_BY_CONSOLE_SESSION
from app.errors import Unauthenticated
from app.infra.db.tables import ConsoleSession
from app.infra.registry import Registry

SESSION_LIFETIME = timedelta(days=7)


def open_session(registry: Registry, token: str) -> tuple[Caller, str]:
    """Returns the token's holder, and a secret for the browser to keep in place of the token."""
    caller = authenticate(registry, token)
    with registry.db.transaction() as session:
        return caller, store_session(
            session, caller.principal_id, caller.token_id, SESSION_LIFETIME
        )


def store_session(
    session: Session, principal_id: int, token_id: UUID | None, lifetime: timedelta
) -> str:
    secret = secrets.token_urlsafe(32)
    session.execute(delete(ConsoleSession).where(ConsoleSession.expires_at < func.now()))
    session.add(
        ConsoleSession(
            secret_hash=hash_secret(secret), token_id=token_id, expires_at=func.now() + lifetime
        )
    )
    audit.record(session, principal_id, "session.open", token_id=str(token_id))
    return secret


def resume_session(registry: Registry, secret: str) -> Caller:
    caller = find_caller(registry, CALLER_BY_CONSOLE_SESSION, secret)
    if caller is None:
        raise Unauthenticated("session_ended", "Your session has ended. Sign in again.")
    return caller


def close_session(registry: Registry, secret: str) -> None:
    with registry.db.transaction() as session:
        session.execute(delete(ConsoleSession).filter_by(secret_hash=hash_secret(secret)))
