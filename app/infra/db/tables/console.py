from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.infra.db.tables.base import Base, CreatedAt, NamespaceKey


class ConsoleSession(Base):
    """A sign-in to the console. It has the rights of its token, and none of its own."""

    __tablename__ = "console_sessions"

    secret_hash: Mapped[bytes] = mapped_column(primary_key=True)
    token_id: Mapped[UUID] = mapped_column(ForeignKey("tokens.id"))
    created_at: Mapped[CreatedAt]
    expires_at: Mapped[datetime] = mapped_column(index=True)


class StoredHealth(Base):
    """A large library's latest health figures. They hold names, keys and numbers, and no text."""

    __tablename__ = "surveys"

    namespace_id: Mapped[NamespaceKey] = mapped_column(ForeignKey("namespaces.id"))
    content: Mapped[dict[str, Any]]
