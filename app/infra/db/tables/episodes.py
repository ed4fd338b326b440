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
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, column_property, mapped_column, relationship

from app.infra.db.tables.access import Principal
from app.infra.db.tables.base import Base, CreatedAt, NamespaceKey, PrincipalId, Serial


class Episode(Base):
    """One attempt at one task. `task` is null if the id was used but the episode never recorded."""

    __tablename__ = "episodes"
    __table_args__ = (
        UniqueConstraint("namespace_id", "key"),
        Index(None, "owner_id", "key"),
        Index(None, "namespace_id", "task_key", postgresql_where=text("task_key IS NOT NULL")),
        # Coding sessions have no outcome, and can far outnumber the episodes that have one.
        Index(
            "ix_episodes_finished",
            "namespace_id",
            "id",
            postgresql_where=text("success IS NOT NULL"),
        ),
        Index("ix_episodes_newest", "id"),
        Index(
            "ix_episodes_words",
            text("episode_words(key, agent, model, project, task)"),
            postgresql_using="gin",
        ),
    )

    namespace_id: Mapped[NamespaceKey] = mapped_column(ForeignKey("namespaces.id"))
    id: Mapped[Serial]
    # The id that the agent chose.
    key: Mapped[str]
    owner_id: Mapped[PrincipalId]
    task: Mapped[str | None]
    # The key of the episode's task in `tasks`.
    task_key: Mapped[bytes | None]
    model: Mapped[str | None]
    success: Mapped[bool | None]
    score: Mapped[float | None]
    step_count: Mapped[int] = mapped_column(server_default="0")
    # For a transcript that arrives in parts, a `transcript.Bookmark` of where reading stopped.
    bookmark: Mapped[Any | None] = mapped_column(JSON(none_as_null=True), deferred=True)
    # Short hashes of the secrets that were redacted, so that they are also found in later requests.
    secret_fingerprints: Mapped[list[bytes] | None] = mapped_column(ARRAY(LargeBinary))
    created_at: Mapped[CreatedAt]
    finished_at: Mapped[datetime | None]

    # The program that ran it, and the repository that it worked in.
    agent: Mapped[str | None]
    project: Mapped[str | None]
    # When it really began, if its agent said so. `created_at` is when we first heard of it.
    started_at: Mapped[datetime | None]
    # If false, trials do not count a missing outcome as a failure.
    expects_outcome: Mapped[bool] = mapped_column(server_default="true")
    # This namespace's skills that are installed on the agent's machine. They are stored only where
    # episodes are drawn into arms.
    installed_skill_ids: Mapped[list[int] | None] = mapped_column(ARRAY(BigInteger))
    # `input_tokens` leaves out those that were read from a cache or written to one.
    input_tokens: Mapped[int | None] = mapped_column(BigInteger)
    output_tokens: Mapped[int | None] = mapped_column(BigInteger)
    cache_read_tokens: Mapped[int | None] = mapped_column(BigInteger)
    cache_write_tokens: Mapped[int | None] = mapped_column(BigInteger)
    total_tokens: Mapped[int | None] = mapped_column(BigInteger)
    cost_usd: Mapped[float | None]
    duration_seconds: Mapped[float | None]
    tool_calls: Mapped[int | None]
    signs: Mapped[dict[str, Any] | None] = mapped_column(JSONB(none_as_null=True))

    owner: Mapped[Principal] = relationship(lazy="joined", innerjoin=True)

    @property
    def is_stub(self) -> bool:
        return self.task is None and self.agent is None


IS_STUB = Episode.task.is_(None) & Episode.agent.is_(None)


def of_episode() -> ForeignKeyConstraint:
    """The foreign key for rows that are deleted with their episode."""
    return ForeignKeyConstraint(
        ["namespace_id", "episode_id"], ["episodes.namespace_id", "episodes.id"], ondelete="CASCADE"
    )


class EpisodeSkill(Base):
    """How one episode met one skill of its namespace.

    Skills and principals are never deleted. Foreign keys to them would only make every search that
    names an episode lock their rows.
    """

    __tablename__ = "episode_skills"
    __table_args__ = (
        of_episode(),
        # The index includes every column that usage is counted from, so counting skips the table.
        Index(
            None,
            *("namespace_id", "skill_id", "at"),
            postgresql_include=["principal_id", "offered", "withheld", "used", "reported"],
        ),
    )

    namespace_id: Mapped[NamespaceKey]
    episode_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    skill_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    # Null if the skill was only withheld, or if the agent only named it afterwards.
    number: Mapped[int | None]
    principal_id: Mapped[int]
    # When the episode first met the skill.
    at: Mapped[CreatedAt]
    offered: Mapped[bool] = mapped_column(server_default="false")
    withheld: Mapped[bool] = mapped_column(server_default="false")
    used: Mapped[bool] = mapped_column(server_default="false")
    reported: Mapped[bool] = mapped_column(server_default="false")


class EpisodeStep(Base):
    __tablename__ = "episode_steps"
    __table_args__ = (of_episode(),)

    namespace_id: Mapped[NamespaceKey]
    episode_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    # From 0, without gaps.
    position: Mapped[int] = mapped_column(primary_key=True)
    # An observation often starts by repeating earlier steps' results. Then `observed_steps` holds
    # those steps' positions, and `observation` only the rest. The SQL function `whole_observation`
    # joins the two.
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
