from datetime import datetime
from uuid import UUID

from sqlalchemy import ForeignKey, Text, UniqueConstraint
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.infra.db.tables.access import Principal
from app.infra.db.tables.base import Base, PrincipalId


class Person(Base):
    """A principal who signs in through the provider. Only issuer and subject identify them."""

    __tablename__ = "people"
    __table_args__ = (UniqueConstraint("issuer", "subject"),)

    principal_id: Mapped[PrincipalId] = mapped_column(primary_key=True, autoincrement=False)
    issuer: Mapped[str]
    subject: Mapped[str]
    # What the provider said at the latest sign-in.
    full_name: Mapped[str | None]
    email: Mapped[str | None]
    groups: Mapped[list[str]] = mapped_column(ARRAY(Text), server_default="{}")
    signed_in_at: Mapped[datetime | None]
    disabled_at: Mapped[datetime | None]

    principal: Mapped[Principal] = relationship(lazy="joined", innerjoin=True)


class SpentState(Base):
    """The `state` of a finished sign-in, kept until it would have expired anyway."""

    __tablename__ = "spent_states"

    state: Mapped[str] = mapped_column(primary_key=True)
    expires_at: Mapped[datetime]


class PendingLogin(Base):
    """A machine's request for a token, until the machine collects the answer."""

    __tablename__ = "pending_logins"

    secret_hash: Mapped[bytes] = mapped_column(primary_key=True)
    code: Mapped[str] = mapped_column(unique=True)
    machine: Mapped[str]
    expires_at: Mapped[datetime] = mapped_column(index=True)
    # The standing token of the person who approved. The approval ends with it.
    approved_with: Mapped[UUID | None] = mapped_column(ForeignKey("tokens.id"))
    denied: Mapped[bool] = mapped_column(server_default="false")
