from datetime import datetime
from typing import Literal
from uuid import UUID

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.infra.db.tables.base import Base, CreatedAt, NamespaceKey, PrincipalId, SkillKey
from app.infra.db.tables.skills import TestsState, belongs_to_version


class SkillTestResult(Base):
    """The last finished run of a version's tests."""

    __tablename__ = "skill_test_results"
    __table_args__ = (belongs_to_version(),)

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    number: Mapped[int] = mapped_column(primary_key=True)
    state: Mapped[Literal["passed", "failed", "not_run"]]
    log: Mapped[str]
    reason: Mapped[str | None]
    failures: Mapped[list[str]]
    finished_at: Mapped[CreatedAt]


class UnpublishedTestRun(Base):
    """A test run of a folder that was uploaded without being published. It is kept for an hour."""

    __tablename__ = "unpublished_test_runs"

    namespace_id: Mapped[NamespaceKey] = mapped_column(ForeignKey("namespaces.id"))
    id: Mapped[UUID] = mapped_column(primary_key=True)
    principal_id: Mapped[PrincipalId]
    created_at: Mapped[CreatedAt]
    # Erased when the run ends.
    archive: Mapped[bytes | None] = mapped_column(deferred=True)
    state: Mapped[TestsState]
    log: Mapped[str]
    reason: Mapped[str | None]
    failures: Mapped[list[str]]
    finished_at: Mapped[datetime | None]
