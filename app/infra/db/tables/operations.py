from datetime import datetime
from typing import Any, Literal
from uuid import UUID, uuid4

from sqlalchemy import ForeignKey, Text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from app.infra.db.tables.base import Base, CreatedAt, Serial

WebhookEvent = Literal["version.pending", "version.quarantined", "trial.alert"]


class RateBucket(Base):
    """A token's or feed's rate limit. It is unlogged, since a crash only resets the limits."""

    __tablename__ = "rate_buckets"
    __table_args__ = ({"prefixes": ["UNLOGGED"]},)

    key: Mapped[UUID] = mapped_column(primary_key=True)
    full_at: Mapped[datetime]


class Webhook(Base):
    __tablename__ = "webhooks"

    id: Mapped[UUID] = mapped_column(primary_key=True, default=uuid4)
    label: Mapped[str | None]
    creator_id: Mapped[int | None] = mapped_column(ForeignKey("principals.id"))
    url: Mapped[str]
    # The secret is not hashed, since signing needs the secret itself.
    secret: Mapped[str]
    events: Mapped[list[str]] = mapped_column(ARRAY(Text))
    only_namespace_id: Mapped[int | None] = mapped_column(ForeignKey("namespaces.id"))
    created_at: Mapped[CreatedAt]
    delivered_at: Mapped[datetime | None]
    # The failed attempts since the last successful delivery.
    failures: Mapped[int] = mapped_column(server_default="0")
    last_error: Mapped[str | None]
    retry_at: Mapped[datetime | None]
    # When its receiver answered 410 Gone.
    disabled_at: Mapped[datetime | None]
    dropped: Mapped[int] = mapped_column(server_default="0")


class WebhookMessage(Base):
    """An event to deliver. It commits with the change behind it, and is deleted on delivery."""

    __tablename__ = "webhook_messages"

    webhook_id: Mapped[UUID] = mapped_column(
        ForeignKey("webhooks.id", ondelete="CASCADE"), primary_key=True
    )
    id: Mapped[Serial]
    event: Mapped[str]
    data: Mapped[dict[str, Any]]
    created_at: Mapped[CreatedAt]
