from datetime import datetime
from typing import TYPE_CHECKING, Any

from sqlalchemy import (
    JSON,
    BigInteger,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    UniqueConstraint,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, column_property, mapped_column, relationship

from app.infra.db.tables.access import Principal
from app.infra.db.tables.base import Base, CreatedAt, NamespaceKey, PrincipalId, Serial


class Episode(Base):
    """One run of one task. With no task it is a stub: its id was used, but it was never put."""

    __tablename__ = "episodes"
    __table_args__ = (
        UniqueConstraint("namespace_id", "key"),
        Index(None, "owner_id", "key"),
        Index(None, "namespace_id", "task_key", postgresql_where=text("task_key IS NOT NULL")),
    )

    namespace_id: Mapped[NamespaceKey] = mapped_column(ForeignKey("namespaces.id"))
    id: Mapped[Serial]
    # The id that the agent chose.
    key: Mapped[str]
    owner_id: Mapped[PrincipalId]
    task: Mapped[str | None]
    # Its entry in the task corpus.
    task_key: Mapped[bytes | None]
    model: Mapped[str | None]
    success: Mapped[bool | None]
    step_count: Mapped[int] = mapped_column(server_default="0")
    # Where reading stopped, if its transcript comes in parts: a `messages.Bookmark`.
    bookmark: Mapped[Any | None] = mapped_column(JSON(none_as_null=True), deferred=True)
    # Short hashes, by which a secret is known again when a later request repeats it.
    secret_fingerprints: Mapped[list[bytes] | None] = mapped_column(ARRAY(LargeBinary))
    created_at: Mapped[CreatedAt]
    finished_at: Mapped[datetime | None]

    owner: Mapped[Principal] = relationship(lazy="joined", innerjoin=True)


def of_episode() -> ForeignKeyConstraint:
    """For rows that go when their episode does."""
    return ForeignKeyConstraint(
        ["namespace_id", "episode_id"], ["episodes.namespace_id", "episodes.id"], ondelete="CASCADE"
    )


class EpisodeStep(Base):
    __tablename__ = "episode_steps"
    __table_args__ = (of_episode(),)

    namespace_id: Mapped[NamespaceKey]
    episode_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    # From 0, without gaps.
    position: Mapped[int] = mapped_column(primary_key=True)
    # An observation often repeats earlier results. Then `observed_steps` holds their positions,
    # and the column only what follows them. The SQL function `whole_observation` joins the two.
    observed_steps: Mapped[list[int] | None] = mapped_column(ARRAY(Integer))
    own_observation: Mapped[str | None] = mapped_column("observation", deferred=True)
    state: Mapped[str | None]
    thought: Mapped[str | None]
    # A string, or {name, arguments}. Not jsonb, which would reorder the arguments.
    action: Mapped[Any] = mapped_column(JSON, nullable=False)
    result: Mapped[str | None]
    subtask: Mapped[str | None]

    if TYPE_CHECKING:
        whole_observation: Mapped[str | None]

    @hybrid_property
    def observation(self) -> str | None:
        return self.whole_observation


EpisodeStep.whole_observation = column_property(
    func.whole_observation(
        EpisodeStep.namespace_id,
        EpisodeStep.episode_id,
        EpisodeStep.observed_steps,
        EpisodeStep.own_observation,
    )
)
