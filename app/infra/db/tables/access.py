from datetime import datetime
from typing import Any, Literal
from uuid import UUID, uuid4

from sqlalchemy import ForeignKey, Identity, Index, Integer
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.infra.db.tables.base import Base, CreatedAt, PrincipalId, Serial

Role = Literal["reader", "agent", "reviewer", "admin"]
ReviewMode = Literal["manual", "auto"]


class Namespace(Base):
    __tablename__ = "namespaces"

    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    review: Mapped[ReviewMode] = mapped_column(server_default="manual")
    review_notes: Mapped[bool] = mapped_column(server_default="false")
    trials: Mapped[bool] = mapped_column(server_default="false")
    holdout: Mapped[float] = mapped_column(server_default="0")
    trial_min_principals: Mapped[int] = mapped_column(server_default="3")
    trial_max_episodes: Mapped[int] = mapped_column(server_default="2000")
    trial_max_days: Mapped[int] = mapped_column(server_default="30")
    episode_deadline_seconds: Mapped[int] = mapped_column(server_default="7200")
    episode_retention_days: Mapped[int] = mapped_column(server_default="0")
    induce_online: Mapped[bool] = mapped_column(server_default="false")
    share_verbatim: Mapped[bool] = mapped_column(server_default="false")
    require_evals: Mapped[bool] = mapped_column(server_default="false")
    curation: Mapped[bool] = mapped_column(server_default="true")
    unused_days: Mapped[int] = mapped_column(server_default="90")
    created_at: Mapped[CreatedAt]


class Principal(Base):
    """The lasting identity behind tokens. It authors, reviews and reports."""

    __tablename__ = "principals"

    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[CreatedAt]


class Token(Base):
    __tablename__ = "tokens"

    id: Mapped[UUID] = mapped_column(primary_key=True, default=uuid4)
    principal_id: Mapped[PrincipalId]
    secret_hash: Mapped[bytes] = mapped_column(unique=True)
    role: Mapped[Role]
    # Null for admins, who are registry-wide.
    namespace_ids: Mapped[list[int] | None] = mapped_column(ARRAY(Integer))
    created_at: Mapped[CreatedAt]
    expires_at: Mapped[datetime | None]
    revoked_at: Mapped[datetime | None]
    # The person who holds it or made it. Disabling them ends it.
    person_id: Mapped[int | None] = mapped_column(ForeignKey("people.principal_id"), index=True)
    # Set if it is from a person's login through the browser.
    machine: Mapped[str | None]

    principal: Mapped[Principal] = relationship(lazy="joined", innerjoin=True)


class IdempotencyKey(Base):
    """A write's reply, committed with the write, so that a retry gets it back."""

    __tablename__ = "idempotency_keys"

    principal_id: Mapped[PrincipalId] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    fingerprint: Mapped[bytes]
    reply: Mapped[bytes | None]
    created_at: Mapped[CreatedAt] = mapped_column(index=True)


class AuditEvent(Base):
    __tablename__ = "audit_events"
    __table_args__ = (
        Index(None, "namespace_id", "id"),
        Index(None, "skill", "id"),
        Index(None, "actor_id", "id"),
        Index(None, "action", "id"),
        Index(None, "at"),
    )

    id: Mapped[Serial]
    at: Mapped[CreatedAt]
    # Null when the registry itself, or its operator, acted.
    actor_id: Mapped[int | None] = mapped_column(ForeignKey("principals.id"))
    action: Mapped[str]
    # Null for registry-wide events, which only admins read.
    namespace_id: Mapped[int | None] = mapped_column(ForeignKey("namespaces.id"))
    skill: Mapped[str | None]
    version: Mapped[int | None]
    detail: Mapped[dict[str, Any]]
