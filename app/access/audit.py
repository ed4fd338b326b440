"""Recording who did what. `app.access.audit_log` reads it back."""

from typing import Any

from sqlalchemy.orm import Session

from app.infra.db.tables import AuditEvent


def record(
    session: Session,
    actor_id: int | None,
    action: str,
    *,
    namespace_id: int | None = None,
    skill: str | None = None,
    version: int | None = None,
    **detail: Any,
) -> None:
    """Add an event to the session's transaction. Never put skill content or secrets in it."""
    session.add(
        AuditEvent(
            actor_id=actor_id,
            action=action,
            namespace_id=namespace_id,
            skill=skill,
            version=version,
            detail={key: value for key, value in detail.items() if value is not None},
        )
    )
