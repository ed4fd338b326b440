"""The task corpus, and the utility scores that are derived from it."""

from datetime import datetime
from typing import Literal

from sqlalchemy import BigInteger, ForeignKey, ForeignKeyConstraint, Identity, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.infra.db.tables.base import Base, CreatedAt, NamespaceKey, SkillKey
from app.infra.db.tables.skills import belongs_to_version

UtilityVerdict = Literal["useful", "too_specific", "off_topic", "unknown"]


class Task(Base):
    """One distinct task of a namespace, redacted and cut."""

    __tablename__ = "tasks"
    __table_args__ = (UniqueConstraint("namespace_id", "id"),)

    namespace_id: Mapped[NamespaceKey] = mapped_column(ForeignKey("namespaces.id"))
    # A hash of the text, so the tasks with the lowest keys are a fair and stable sample.
    key: Mapped[bytes] = mapped_column(primary_key=True)
    id: Mapped[int] = mapped_column(BigInteger, Identity())
    text: Mapped[str]
    # True if it was added through the API, and false if it only came from episodes or reports.
    posted: Mapped[bool]
    created_at: Mapped[CreatedAt]
    # Both are null until scoring needs it. Vectors are 32-bit floats, which only NumPy reads.
    model_id: Mapped[int | None]
    embedding: Mapped[bytes | None] = mapped_column(deferred=True)


class ScoredCorpus(Base):
    """What a namespace was last scored against. It has no row while it has too few tasks."""

    __tablename__ = "scored_corpora"

    namespace_id: Mapped[NamespaceKey] = mapped_column(ForeignKey("namespaces.id"))
    model_id: Mapped[int] = mapped_column(ForeignKey("embedding_models.id"))
    digest: Mapped[str]
    # No refresh starts before this time. The longer the last one took, the later it is.
    rests_until: Mapped[datetime]


class DescriptionVector(Base):
    """The description alone, embedded. Deleting it deletes the version's scores too."""

    __tablename__ = "description_vectors"
    __table_args__ = (belongs_to_version(),)

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    number: Mapped[int] = mapped_column(primary_key=True)
    model_id: Mapped[int]
    embedding: Mapped[bytes]


class Utility(Base):
    """A version's scores. It has no row until it is scored."""

    __tablename__ = "utilities"
    __table_args__ = (
        ForeignKeyConstraint(
            ["namespace_id", "skill_id", "number"],
            [f"description_vectors.{name}" for name in ("namespace_id", "skill_id", "number")],
            ondelete="CASCADE",
        ),
    )

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    number: Mapped[int] = mapped_column(primary_key=True)
    specificity: Mapped[float | None]
    abstractness: Mapped[float | None]
    utility: Mapped[float | None]
    reach: Mapped[float | None]
    verdict: Mapped[UtilityVerdict]
    task_count: Mapped[int]
    model_id: Mapped[int]
    corpus_digest: Mapped[str]
    scored_at: Mapped[CreatedAt]
