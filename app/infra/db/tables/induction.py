from datetime import datetime
from typing import Any, Literal

from sqlalchemy import BigInteger, ForeignKey, ForeignKeyConstraint, Index
from sqlalchemy.orm import Mapped, mapped_column

from app.infra.db.tables.base import Base, CreatedAt, NamespaceKey, Serial, SkillKey
from app.infra.db.tables.episodes import of_episode
from app.infra.db.tables.skills import belongs_to_version

InductionState = Literal["queued", "running", "done", "failed"]


class Induction(Base):
    """One pass over a namespace's episodes."""

    __tablename__ = "inductions"

    namespace_id: Mapped[NamespaceKey] = mapped_column(ForeignKey("namespaces.id"))
    id: Mapped[Serial] = mapped_column(index=True)
    # Null if new episodes started the induction automatically.
    principal_id: Mapped[int | None] = mapped_column(ForeignKey("principals.id"))
    # An `InductionOptions`.
    options: Mapped[dict[str, Any]]
    state: Mapped[InductionState] = mapped_column(server_default="queued")
    result: Mapped[dict[str, Any]] = mapped_column(default=dict)
    created_at: Mapped[CreatedAt]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]


class InducedSkill(Base):
    """Ties a skill's name to hashes of its pattern, so that a later induction revises it."""

    __tablename__ = "induced_skills"

    namespace_id: Mapped[NamespaceKey] = mapped_column(ForeignKey("namespaces.id"))
    # Written before the skill exists, so that an interrupted job comes back to the same name.
    name: Mapped[str] = mapped_column(primary_key=True)
    method: Mapped[str]
    key: Mapped[str]
    traits: Mapped[list[str]]
    # These three describe the last version that induction made.
    number: Mapped[int | None]
    substance: Mapped[str | None]
    support: Mapped[int] = mapped_column(server_default="0")
    # Set if the skill came from one project's coding sessions. Searches from other projects then do
    # not find it.
    project: Mapped[str | None]
    # Whether every search from that project returns the skill, whatever the query.
    is_standing: Mapped[bool] = mapped_column(server_default="false")
    # Whether the latest mining of the namespace's episodes no longer produced this skill.
    is_outgrown: Mapped[bool] = mapped_column(server_default="false")


class InducedVersion(Base):
    __tablename__ = "induced_versions"
    __table_args__ = (
        belongs_to_version(),
        ForeignKeyConstraint(
            ["namespace_id", "induction_id"], ["inductions.namespace_id", "inductions.id"]
        ),
        Index(None, "namespace_id", "induction_id"),
    )

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    number: Mapped[int] = mapped_column(primary_key=True)
    induction_id: Mapped[int] = mapped_column(BigInteger)


class VersionSource(Base):
    """The stretch of an episode that a version was induced from."""

    __tablename__ = "version_sources"
    __table_args__ = (
        belongs_to_version(),
        of_episode(),
        Index(None, "namespace_id", "episode_id"),
    )

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    number: Mapped[int] = mapped_column(primary_key=True)
    episode_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    # Null if the version was induced from the whole episode.
    first_step: Mapped[int | None]
    last_step: Mapped[int | None]
