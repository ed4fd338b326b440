"""Console sessions. Each has the rights of the token that opened it, and ends with that token."""

import secrets
from datetime import timedelta

from sqlalchemy import delete, func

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
    secret = secrets.token_urlsafe(32)
    with registry.db.transaction() as session:
        session.execute(delete(ConsoleSession).where(ConsoleSession.expires_at < func.now()))
        session.add(
            ConsoleSession(
                secret_hash=hash_secret(secret),
                token_id=caller.token_id,
                expires_at=func.now() + SESSION_LIFETIME,
            )
        )
        audit.record(session, caller.principal_id, "session.open", token_id=str(caller.token_id))
    return caller, secret


def resume_session(registry: Registry, secret: str) -> Caller:
    caller = find_caller(registry, CALLER_BY_CONSOLE_SESSION, secret)
    if caller is None:
        raise Unauthenticated("session_ended", "Your session has ended. Sign in again.")
    return caller


def close_session(registry: Registry, secret: str) -> None:
    with registry.db.transaction() as session:
        session.execute(delete(ConsoleSession).filter_by(secret_hash=hash_secret(secret)))
