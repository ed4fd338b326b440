from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import (
    ARRAY,
    BigInteger,
    ForeignKeyConstraint,
    Index,
    and_,
    case,
    exists,
    or_,
    select,
    text,
)
from sqlalchemy.orm import Mapped, column_property, mapped_column, relationship

from app.infra.db.tables.access import Namespace, Principal
from app.infra.db.tables.base import Base, CreatedAt, NamespaceKey, PrincipalId, Serial, SkillKey
from app.infra.db.tables.skills import belongs_to_skill, belongs_to_version

Outcome = Literal["success", "failure", "unknown"]
Effect = Literal["helped", "hurt", "unused"]
NoteStatus = Literal["unreviewed", "pending", "approved", "hidden"]

# Under manual review, a note that this many principals report needs no reviewer.
CORROBORATING_PRINCIPALS = 3


class Experience(Base):
    """An agent's report on a version. Its text can be erased, and its outcome never changes."""

    __tablename__ = "experiences"
    __table_args__ = (
        belongs_to_version(),
        Index(None, "namespace_id", "episode", postgresql_where=text("episode IS NOT NULL")),
        Index(None, "namespace_id", "lesson_id", postgresql_where=text("lesson_id IS NOT NULL")),
        Index(None, "namespace_id", "task_key", postgresql_where=text("task_key IS NOT NULL")),
        Index(
            None,
            *("namespace_id", "created_at"),
            postgresql_where=text("task IS NOT NULL AND episode IS NULL"),
        ),
        Index(
            "experiences_pending_idx",
            "namespace_id",
            "id",
            postgresql_where=text("status = 'pending'"),
        ),
        Index(
            "experiences_hidden_idx",
            "namespace_id",
            "skill_id",
            postgresql_where=text("status = 'hidden'"),
        ),
    )

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    id: Mapped[Serial]
    number: Mapped[int]
    principal_id: Mapped[PrincipalId]
    outcome: Mapped[Outcome]
    effect: Mapped[Effect | None]
    note: Mapped[str | None]
    task: Mapped[str | None]
    task_key: Mapped[bytes | None]
    model: Mapped[str | None]
    episode: Mapped[str | None]
    findings: Mapped[list[dict[str, Any]]]
    status: Mapped[NoteStatus]
    # The reviewer who hid it. A foreign key would make every join to its reporter ambiguous.
    hidden_by_id: Mapped[int | None]
    # Set while its note counts towards a lesson.
    lesson_id: Mapped[int | None] = mapped_column(BigInteger)
    created_at: Mapped[CreatedAt]

    principal: Mapped[Principal] = relationship(lazy="joined", innerjoin=True)

    if TYPE_CHECKING:
        review_status: Mapped[NoteStatus]


class ReportTally(Base):
    """Running totals of the reports that are not hidden, so that no read has to scan them."""

    __tablename__ = "report_tallies"
    __table_args__ = (belongs_to_version(),)

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    number: Mapped[int] = mapped_column(primary_key=True)
    principal_id: Mapped[PrincipalId] = mapped_column(primary_key=True)
    # Empty when the reports named none.
    model: Mapped[str] = mapped_column(primary_key=True)
    reports: Mapped[int]
    successes: Mapped[int]
    failures: Mapped[int]
    helped: Mapped[int]
    hurt: Mapped[int]
    unused: Mapped[int]


class Lesson(Base):
    """Notes that say the same thing. Its counts are the sums of its `LessonVoice` rows."""

    __tablename__ = "lessons"
    __table_args__ = (
        belongs_to_skill(),
        Index(None, "namespace_id", "skill_id", "text_hash"),
        Index(None, "namespace_id", "skill_id", postgresql_where=text("active")),
        Index(None, "model_id", postgresql_where=text("active")),
    )

    namespace_id: Mapped[NamespaceKey]
    id: Mapped[Serial]
    skill_id: Mapped[int] = mapped_column(BigInteger)
    # The report whose note is the lesson's text, and that report's author.
    source_id: Mapped[int] = mapped_column(BigInteger)
    author_id: Mapped[PrincipalId]
    text: Mapped[str]
    text_hash: Mapped[bytes]
    reviewed: Mapped[bool]
    # 0, with no embedding, until a model has embedded it.
    model_id: Mapped[int]
    embedding: Mapped[Any | None] = mapped_column(HALFVEC, deferred=True)
    # Only a skill's lessons with the most weight are active, which bounds the cost of reading and
    # merging.
    active: Mapped[bool]
    # The lessons that were on the same subject when this lesson was last compared with the others.
    near_ids: Mapped[list[int] | None] = mapped_column(ARRAY(BigInteger), deferred=True)

    reports: Mapped[int] = mapped_column(default=0)
    reporters: Mapped[int] = mapped_column(default=0)
    successes: Mapped[int] = mapped_column(default=0)
    failures: Mapped[int] = mapped_column(default=0)
    newest_version: Mapped[int] = mapped_column(default=0)
    last_reported_at: Mapped[CreatedAt]
    # The weight at `last_reported_at`. Readers decay it by the time that has passed since.
    weight: Mapped[float] = mapped_column(default=1.0)

    if TYPE_CHECKING:
        shared: Mapped[bool]


class LessonVoice(Base):
    """One principal's reports of one lesson."""

    __tablename__ = "lesson_voices"
    __table_args__ = (
        ForeignKeyConstraint(
            ["namespace_id", "lesson_id"],
            ["lessons.namespace_id", "lessons.id"],
            ondelete="CASCADE",
        ),
    )

    namespace_id: Mapped[NamespaceKey]
    lesson_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    principal_id: Mapped[PrincipalId] = mapped_column(primary_key=True)
    reports: Mapped[int]
    successes: Mapped[int]
    failures: Mapped[int]
    newest_version: Mapped[int]
    last_reported_at: Mapped[datetime]


# Whether agents other than its reporters may have the lesson. It is worked out on each read, so
# that it holds at once after a change of policy, or after a report was hidden or erased.
Lesson.shared = column_property(
    or_(
        Lesson.reviewed,
        Lesson.reporters >= CORROBORATING_PRINCIPALS,
        Lesson.namespace_id.in_(select(Namespace.id).filter_by(review="auto").correlate(None)),
    ),
    deferred=True,
)
_IS_SHARED = (
    exists()
    .where(
        Lesson.namespace_id == Experience.namespace_id,
        Lesson.id == Experience.lesson_id,
        Lesson.shared,
    )
    .correlate_except(Lesson)
)
# The status that callers see: an unreviewed note is pending until its lesson is shared.
Experience.review_status = column_property(
    case(
        (
            and_(Experience.status == "unreviewed", Experience.note.is_not(None), ~_IS_SHARED),
            "pending",
        ),
        else_=Experience.status,
    )
)
