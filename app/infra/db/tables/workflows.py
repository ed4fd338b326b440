from sqlalchemy import BigInteger, ForeignKeyConstraint, Index
from sqlalchemy.orm import Mapped, mapped_column

from app.infra.db.tables.base import Base, NamespaceKey, SkillKey
from app.infra.db.tables.skills import belongs_to_version


class WorkflowCall(Base):
    """A version that a workflow reaches, by one call or through several. It never changes."""

    __tablename__ = "workflow_calls"
    __table_args__ = (
        belongs_to_version(),
        ForeignKeyConstraint(
            ["namespace_id", "callee_id", "callee_number"],
            ["versions.namespace_id", "versions.skill_id", "versions.number"],
        ),
        Index(None, "namespace_id", "callee_id", "callee_number"),
    )

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    number: Mapped[int] = mapped_column(primary_key=True)
    callee_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    callee_number: Mapped[int] = mapped_column(primary_key=True)
    direct: Mapped[bool]
