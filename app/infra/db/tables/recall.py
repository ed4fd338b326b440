from sqlalchemy import BigInteger, ForeignKeyConstraint, Index, Integer, UniqueConstraint
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from app.infra.db.tables.base import Base, NamespaceKey, Serial


class RecallEntry(Base):
    """A step as recall compares it. It holds hashes only, and goes when its step does."""

    __tablename__ = "recall_entries"
    __table_args__ = (
        ForeignKeyConstraint(
            ["namespace_id", "episode_id", "position"],
            ["episode_steps.namespace_id", "episode_steps.episode_id", "episode_steps.position"],
            ondelete="CASCADE",
        ),
        Index(None, "namespace_id", "episode_id", "position"),
        # An episode that repeats a step gets one entry for it, so that an agent in a loop cannot
        # crowd out what others did.
        UniqueConstraint("namespace_id", "episode_id", "digest"),
    )

    namespace_id: Mapped[NamespaceKey]
    id: Mapped[Serial]
    episode_id: Mapped[int] = mapped_column(BigInteger)
    position: Mapped[int]
    # A hash of the action, which is equal for actions that recall treats as the same.
    identity: Mapped[int]
    digest: Mapped[int]
    keys: Mapped[list[int]] = mapped_column(ARRAY(Integer))
    sketch: Mapped[bytes]


class RecallKey(Base):
    """An entry under one of its keys.

    A trigger on `recall_entries` deletes these. A foreign key would need a second index on the
    largest table, and a check for each row.
    """

    __tablename__ = "recall_keys"

    namespace_id: Mapped[NamespaceKey]
    key: Mapped[int] = mapped_column(primary_key=True)
    entry_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
