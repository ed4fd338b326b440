from datetime import datetime
from uuid import UUID, uuid4

from sqlalchemy import ForeignKey, Text, UniqueConstraint
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.infra.db.tables.access import Principal
from app.infra.db.tables.base import Base, CreatedAt, NamespaceKey, PrincipalId, SkillKey
from app.infra.db.tables.skills import belongs_to_version


class Feed(Base):
    __tablename__ = "feeds"
    __table_args__ = (UniqueConstraint("namespace_id", "key_hash"),)

    namespace_id: Mapped[NamespaceKey] = mapped_column(ForeignKey("namespaces.id"))
    id: Mapped[UUID] = mapped_column(primary_key=True, default=uuid4)
    label: Mapped[str | None]
    key_hash: Mapped[bytes]
    creator_id: Mapped[PrincipalId]
    # The person who held or made the token that created it. Disabling them ends it.
    person_id: Mapped[int | None] = mapped_column(ForeignKey("people.principal_id"))
    # Null for the whole namespace.
    skills: Mapped[list[str] | None] = mapped_column(ARRAY(Text))
    created_at: Mapped[CreatedAt]
    revoked_at: Mapped[datetime | None]

    creator: Mapped[Principal] = relationship(lazy="joined", innerjoin=True)


class ArchiveDigest(Base):
    """The hash of a version's zip. A cache: whatever is missing is worked out again."""

    __tablename__ = "archive_digests"
    __table_args__ = (belongs_to_version(),)

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    number: Mapped[int] = mapped_column(primary_key=True)
    sha256: Mapped[str]
