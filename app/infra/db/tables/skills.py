from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    BigInteger,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Text,
    UniqueConstraint,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.infra.db.tables.access import Principal
from app.infra.db.tables.base import Base, CreatedAt, NamespaceKey, PrincipalId, Serial, SkillKey
from app.skill_format import Granularity, Kind

Status = Literal["pending", "approved", "rejected", "yanked", "quarantined", "purged"]
Rollout = Literal["candidate", "set_aside"]
TestsState = Literal["none", "queued", "passed", "failed", "not_run"]


class VersionKey(NamedTuple):
    namespace_id: int
    skill_id: int
    number: int


def belongs_to_skill() -> ForeignKeyConstraint:
    return ForeignKeyConstraint(["namespace_id", "skill_id"], ["skills.namespace_id", "skills.id"])


def belongs_to_version() -> ForeignKeyConstraint:
    return ForeignKeyConstraint(
        ["namespace_id", "skill_id", "number"],
        ["versions.namespace_id", "versions.skill_id", "versions.number"],
    )


class Skill(Base):
    """A name, and which versions are in use. Any change to the skill locks this row first."""

    __tablename__ = "skills"
    __table_args__ = (
        UniqueConstraint("namespace_id", "name"),
        Index(
            "skills_with_candidate_idx",
            "namespace_id",
            "id",
            postgresql_where=text("candidate_version IS NOT NULL"),
        ),
        Index(
            "skills_merged_idx",
            "namespace_id",
            "merged_into_id",
            postgresql_where=text("merged_into_id IS NOT NULL"),
        ),
    )

    namespace_id: Mapped[NamespaceKey] = mapped_column(ForeignKey("namespaces.id"))
    id: Mapped[Serial]
    name: Mapped[str] = mapped_column(Text(collation="C"))
    # A hash of what the name was made from, to tell apart two names with one slug.
    source_name_hash: Mapped[bytes]
    newest_version: Mapped[int] = mapped_column(server_default="0")
    served_version: Mapped[int | None]
    # Like `served_version`, but it keeps its value when nothing is served any more.
    last_served_version: Mapped[int | None]
    # A pin stays when its version is withdrawn, and no newer version is served meanwhile.
    pinned_version: Mapped[int | None]
    # The version that is being tried against the served one.
    candidate_version: Mapped[int | None]
    # A retired skill serves nothing. If it was merged, its name stands for the other skill.
    retired_at: Mapped[datetime | None]
    merged_into_id: Mapped[int | None] = mapped_column(BigInteger)
    created_at: Mapped[CreatedAt]


class SkillName(Base):
    """Every name of a skill that has more than one, its present name included."""

    __tablename__ = "skill_names"
    __table_args__ = (belongs_to_skill(),)

    namespace_id: Mapped[NamespaceKey]
    name: Mapped[str] = mapped_column(Text(collation="C"), primary_key=True)
    skill_id: Mapped[int] = mapped_column(BigInteger)


class Maintainer(Base):
    __tablename__ = "maintainers"
    __table_args__ = (belongs_to_skill(),)

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    principal_id: Mapped[PrincipalId] = mapped_column(primary_key=True)


class DismissedSimilar(Base):
    """Advice that a skill resembles `other_name`, which is not to be given again."""

    __tablename__ = "dismissed_similar"
    __table_args__ = (belongs_to_skill(),)

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    other_name: Mapped[str] = mapped_column(primary_key=True)


class Version(Base):
    """Its content never changes, except that a purge empties it."""

    __tablename__ = "versions"
    __table_args__ = (
        belongs_to_skill(),
        Index(
            "versions_pending_idx",
            "namespace_id",
            "created_at",
            postgresql_where=text("status = 'pending'"),
        ),
        Index(
            "versions_quarantined_idx",
            "namespace_id",
            "skill_id",
            postgresql_where=text("status = 'quarantined'"),
        ),
        Index(
            "versions_refused_idx",
            "namespace_id",
            "skill_id",
            postgresql_where=text("status IN ('rejected', 'quarantined', 'purged')"),
        ),
        Index("versions_rejected_idx", "decided_at", postgresql_where=text("status = 'rejected'")),
        Index("versions_unreviewed_idx", "namespace_id", postgresql_where=text("unreviewed")),
    )

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    number: Mapped[int] = mapped_column(primary_key=True)
    author_id: Mapped[PrincipalId]
    author_model: Mapped[str | None]
    created_at: Mapped[CreatedAt]

    # The name in this version's SKILL.md. Null means the skill's current name.
    name: Mapped[str | None] = mapped_column("own_name")
    # Where the content came from, as a `Source`. Null unless a mirror has sent it.
    source: Mapped[dict[str, Any] | None] = mapped_column(JSONB(none_as_null=True))

    digest: Mapped[str]
    title: Mapped[str | None]
    description: Mapped[str]
    # Set only when the served description had to be cut.
    full_description: Mapped[str | None]
    kind: Mapped[Kind]
    granularity: Mapped[Granularity | None]
    # The blob of the SKILL.md as it was sent, when the served one is a repair.
    original_sha256: Mapped[str | None]
    # One hash for each thing that the skill can start without asking. A version that adds a hash
    # waits for review.
    permissions: Mapped[list[str]] = mapped_column("unasked")
    warnings: Mapped[list[dict[str, Any]]]
    findings: Mapped[list[dict[str, Any]]]
    similar: Mapped[list[dict[str, Any]]]
    tests_state: Mapped[TestsState]
    # An `Origin`, when it is a proposed change.
    origin: Mapped[dict[str, Any] | None] = mapped_column(JSONB(none_as_null=True))

    status: Mapped[Status]
    # Why it had to wait for a reviewer.
    holds: Mapped[list[dict[str, Any]]]
    # Set on an approved version that needs a second look, which puts it in the queue again.
    unreviewed: Mapped[bool] = mapped_column(server_default="false")
    status_before_quarantine: Mapped[Status | None]
    # Set while a trial keeps an approved version from being served.
    rollout: Mapped[Rollout | None]
    decided_at: Mapped[datetime | None]

    author: Mapped[Principal] = relationship(lazy="joined", innerjoin=True)

    @property
    def key(self) -> VersionKey:
        return VersionKey(self.namespace_id, self.skill_id, self.number)

    @property
    def awaits_review(self) -> bool:
        return self.status == "pending" or (self.status == "approved" and self.unreviewed)


class Blob(Base):
    """File content, shared by one skill's versions. Removing it requires the skill's lock."""

    __tablename__ = "blobs"
    __table_args__ = (belongs_to_skill(),)

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    sha256: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes]


class VersionFile(Base):
    __tablename__ = "version_files"
    __table_args__ = (
        belongs_to_version(),
        ForeignKeyConstraint(
            ["namespace_id", "skill_id", "sha256"],
            ["blobs.namespace_id", "blobs.skill_id", "blobs.sha256"],
        ),
    )

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    number: Mapped[int] = mapped_column(primary_key=True)
    path: Mapped[str] = mapped_column(Text(collation="C"), primary_key=True)
    sha256: Mapped[str]
    size: Mapped[int]
    executable: Mapped[bool]


class Review(Base):
    """One decision on one version. Never changed or removed."""

    __tablename__ = "reviews"
    __table_args__ = (belongs_to_version(), Index(None, "namespace_id", "skill_id", "number"))

    namespace_id: Mapped[NamespaceKey]
    id: Mapped[Serial]
    skill_id: Mapped[int] = mapped_column(BigInteger)
    number: Mapped[int]
    decision: Mapped[str]
    # Null when the registry decided by itself.
    reviewer_id: Mapped[int | None] = mapped_column(ForeignKey("principals.id"))
    comment: Mapped[str | None]
    created_at: Mapped[CreatedAt]
