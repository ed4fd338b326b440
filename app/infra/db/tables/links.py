from typing import Any, Literal

from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import REAL, BigInteger, ForeignKeyConstraint, Identity, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from app.infra.db.tables.base import Base, NamespaceKey, PrincipalId, SkillKey
from app.infra.db.tables.episodes import of_episode

# Why a task is embedded: to find its links to skills, or to offer its episode as an example.
TaskUse = Literal["links", "examples"]


def _of_task() -> ForeignKeyConstraint:
    return ForeignKeyConstraint(
        ["namespace_id", "task_key"], ["tasks.namespace_id", "tasks.key"], ondelete="CASCADE"
    )


class LinkVote(Base):
    """One report's vote for or against the link from a task to a skill."""

    __tablename__ = "link_votes"
    __table_args__ = (
        ForeignKeyConstraint(
            ["namespace_id", "skill_id", "experience_id"],
            ["experiences.namespace_id", "experiences.skill_id", "experiences.id"],
            ondelete="CASCADE",
        ),
        of_episode(),
        _of_task(),
        Index("link_votes_on_task_idx", "namespace_id", "task_key", "skill_id", "experience_id"),
        Index(
            "link_votes_in_favour_idx",
            *("namespace_id", "task_key", "experience_id"),
            postgresql_where=text("value > 0"),
        ),
        Index(None, "namespace_id", "skill_id", "principal_id", "experience_id"),
        Index(None, "namespace_id", "episode_id", postgresql_where=text("episode_id IS NOT NULL")),
        Index(None, "namespace_id", "experience_id", postgresql_where=text("NOT consolidated")),
    )

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    experience_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    principal_id: Mapped[PrincipalId]
    task_key: Mapped[bytes]
    episode_id: Mapped[int | None] = mapped_column(BigInteger)
    # From -1 to 1.
    value: Mapped[float] = mapped_column(REAL)
    consolidated: Mapped[bool] = mapped_column(server_default="false")


class TaskVector(Base):
    """A task's embedding. Each model gets an HNSW index over its `links` rows at first use."""

    __tablename__ = "task_vectors"
    __table_args__ = (_of_task(), Index(None, "model_id", "namespace_id", "use", "id"))

    namespace_id: Mapped[NamespaceKey]
    task_key: Mapped[bytes] = mapped_column(primary_key=True)
    use: Mapped[TaskUse] = mapped_column(primary_key=True)
    id: Mapped[int] = mapped_column(BigInteger, Identity())
    # 0, with no embedding, until a model has embedded it.
    model_id: Mapped[int] = mapped_column(server_default="0")
    embedding: Mapped[Any | None] = mapped_column(HALFVEC, deferred=True)
