from datetime import datetime
from typing import Any, Literal

from sqlalchemy import BigInteger, ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from app.infra.db.tables.access import Role
from app.infra.db.tables.base import Base, CreatedAt, NamespaceKey, PrincipalId, Serial, SkillKey
from app.infra.db.tables.skills import belongs_to_skill

ProposalKind = Literal["merge", "retire"]
ProposalStatus = Literal["open", "accepted", "dismissed", "obsolete"]
RunMethod = Literal["curate", "fold", "model", "description", "merge"]
RunState = Literal["queued", "done", "failed"]


class Proposal(Base):
    """A suggestion to take a skill out of service. Changes to content are pending versions."""

    __tablename__ = "proposals"
    __table_args__ = (
        belongs_to_skill(),
        Index(None, "namespace_id", "kind", "skill_id"),
        Index(None, "namespace_id", "id", postgresql_where=text("status = 'open'")),
    )

    namespace_id: Mapped[NamespaceKey]
    id: Mapped[Serial]
    kind: Mapped[ProposalKind]
    skill_id: Mapped[int] = mapped_column(BigInteger)
    # The skill that stays, in a merge.
    into_id: Mapped[int | None] = mapped_column(BigInteger)
    cause: Mapped[str]
    reason: Mapped[str]
    evidence: Mapped[dict[str, Any]]
    # `basis` identifies what the proposal rests on, and `weight` is the amount of evidence. A
    # dismissed proposal is made again only with another basis, or with twice the weight.
    basis: Mapped[str]
    weight: Mapped[int]
    status: Mapped[ProposalStatus] = mapped_column(server_default="open")
    created_at: Mapped[CreatedAt]
    decided_at: Mapped[datetime | None]


class BriefClaim(Base):
    """A lease, so that two agents do not revise one skill at once."""

    __tablename__ = "brief_claims"
    __table_args__ = (belongs_to_skill(),)

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    principal_id: Mapped[PrincipalId]
    expires_at: Mapped[datetime]


class CurationRound(Base):
    """A curation round, or one refinement or merge of a skill, with its result."""

    __tablename__ = "curation_runs"

    namespace_id: Mapped[NamespaceKey] = mapped_column(ForeignKey("namespaces.id"))
    id: Mapped[Serial] = mapped_column(index=True)
    method: Mapped[RunMethod]
    skill_id: Mapped[int | None] = mapped_column(BigInteger)
    # The skill whose text a merge adds.
    source_id: Mapped[int | None] = mapped_column(BigInteger)
    # The work is done in this principal's name, and with this role.
    principal_id: Mapped[PrincipalId]
    role: Mapped[Role]
    state: Mapped[RunState] = mapped_column(server_default="queued")
    result: Mapped[dict[str, Any]] = mapped_column(default=dict)
    created_at: Mapped[CreatedAt]
    finished_at: Mapped[datetime | None]
