from typing import Any

from sqlalchemy import BigInteger
from sqlalchemy.orm import Mapped, mapped_column

from app.infra.db.tables.base import Base, CreatedAt, NamespaceKey
from app.infra.db.tables.episodes import of_episode


class ModelReading(Base):
    """Records that a model has read a stretch of an episode, so that it is not asked again."""

    __tablename__ = "model_readings"
    __table_args__ = (of_episode(),)

    namespace_id: Mapped[NamespaceKey]
    episode_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    method: Mapped[str] = mapped_column(primary_key=True)
    # A hash of the text that the model was shown.
    stretch: Mapped[str] = mapped_column(primary_key=True)
    induction_id: Mapped[int] = mapped_column(BigInteger)
    model: Mapped[str]
    # How many inductions failed to read this stretch. It is 0 once the stretch has been read.
    failures: Mapped[int]
    # The model's notes. They are removed once they have been published.
    notes: Mapped[list[dict[str, Any]]]
    created_at: Mapped[CreatedAt]
