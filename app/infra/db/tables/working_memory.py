from typing import Literal

from sqlalchemy import BigInteger
from sqlalchemy.orm import Mapped, mapped_column

from app.infra.db.tables.base import Base, NamespaceKey
from app.infra.db.tables.episodes import of_episode

Speaker = Literal["user", "assistant"]


class HistoryEntry(Base):
    __tablename__ = "history_entries"
    __table_args__ = (of_episode(),)

    namespace_id: Mapped[NamespaceKey]
    episode_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    # From 0, without gaps.
    position: Mapped[int] = mapped_column(primary_key=True)
    role: Mapped[Speaker]
    content: Mapped[str]
    # How many steps the episode had when this entry was added. A user's message starts a turn
    # there.
    step_count: Mapped[int]


class Scratchpad(Base):
    __tablename__ = "scratchpads"
    __table_args__ = (of_episode(),)

    namespace_id: Mapped[NamespaceKey]
    episode_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    text: Mapped[str]
    revision: Mapped[int]
