"""The search index. All of it is derived from the stored skills.

A *partition*, stored as `shelf`, holds a namespace's skills of one kind and granularity. Every
list of served skills is keyed by partition, so a filtered search still finds a full page.
"""

from typing import Annotated, Any, Literal

from pgvector.sqlalchemy import HALFVEC, SPARSEVEC
from sqlalchemy import REAL, BigInteger, ForeignKey, Identity, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from app.infra.db.tables.base import Base, CreatedAt, NamespaceKey, SkillKey
from app.infra.db.tables.skills import belongs_to_version

ModelState = Literal["active", "building", "retired"]
IntegerKey = Annotated[int, mapped_column(primary_key=True, autoincrement=False)]


class EmbeddingModel(Base):
    """Search uses the one active model. A re-index fills in the one that is building."""

    __tablename__ = "embedding_models"
    __table_args__ = (
        Index(None, "state", unique=True, postgresql_where=text("state <> 'retired'")),
    )

    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    spec: Mapped[dict[str, Any]]
    state: Mapped[ModelState]
    # Null until the model has answered once.
    calibration: Mapped[dict[str, Any] | None]
    created_at: Mapped[CreatedAt]


class SearchDocument(Base):
    """A version's text, analysed. Written at publish, so that serving it needs no model."""

    __tablename__ = "search_documents"
    __table_args__ = (belongs_to_version(),)

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    number: Mapped[IntegerKey]
    terms: Mapped[Any] = mapped_column(SPARSEVEC)
    # Arrays of 32-bit ids.
    name_terms: Mapped[bytes]
    description_terms: Mapped[bytes]
    phrases: Mapped[bytes]
    # The text that is embedded.
    passage: Mapped[str]
    # What the description says that the skill is not for. Null if an earlier release analysed the
    # version, until a job has analysed it again.
    exclusion: Mapped[str | None]


class SearchVector(Base):
    """Each model also has an HNSW index over its served rows, made when it is first used."""

    __tablename__ = "search_vectors"
    __table_args__ = (
        belongs_to_version(),
        Index(
            None, "namespace_id", "shelf", "model_id", postgresql_where=text("shelf IS NOT NULL")
        ),
    )

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    number: Mapped[IntegerKey]
    model_id: Mapped[IntegerKey] = mapped_column(ForeignKey("embedding_models.id"))
    # Null unless this version is served.
    shelf: Mapped[int | None]
    embedding: Mapped[Any] = mapped_column(HALFVEC)


class SearchEntry(Base):
    """A served skill, as search shows it."""

    __tablename__ = "search_entries"
    __table_args__ = (belongs_to_version(),)

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    number: Mapped[int]
    shelf: Mapped[int]
    name: Mapped[str]
    title: Mapped[str | None]
    description: Mapped[str]
    kind: Mapped[str]
    granularity: Mapped[str | None]


class SearchPartition(Base):
    __tablename__ = "search_shelves"

    namespace_id: Mapped[NamespaceKey]
    shelf: Mapped[IntegerKey]
    kind: Mapped[str]
    granularity: Mapped[str | None]
    skills: Mapped[int]


class SearchTerm(Base):
    """How many of a namespace's served skills hold a term."""

    __tablename__ = "search_terms"

    namespace_id: Mapped[NamespaceKey]
    term: Mapped[IntegerKey]
    skills: Mapped[int]


class SearchPosting(Base):
    """Served skills by term, in order of weight, so that a search reads only the top of a list."""

    __tablename__ = "search_postings"

    namespace_id: Mapped[NamespaceKey]
    shelf: Mapped[IntegerKey]
    term: Mapped[IntegerKey]
    weight: Mapped[float] = mapped_column(REAL, primary_key=True)
    skill_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    number: Mapped[IntegerKey]
