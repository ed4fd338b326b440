from typing import Literal

from sqlalchemy.orm import Mapped

from app.infra.db.tables.base import Base, NamespaceKey, SkillKey
from app.infra.db.tables.skills import belongs_to_skill

# All but the first mean that the source no longer has the skill.
#   proposed: a reviewer has yet to decide on retiring it.
#   retired:  it was retired for that reason, and so comes back if it returns.
#   decided:  a reviewer has kept it or retired it, and the source changes neither.
SourceState = Literal["present", "proposed", "retired", "decided"]


class SkillSource(Base):
    """Where a mirrored skill comes from. The skill's lock guards this row."""

    __tablename__ = "skill_sources"
    __table_args__ = (belongs_to_skill(),)

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    repository: Mapped[str]
    path: Mapped[str]
    # The client's hash of what it last sent. The client skips a skill whose hash has not changed.
    fingerprint: Mapped[str]
    # The version that holds what the client last sent.
    number: Mapped[int]
    state: Mapped[SourceState]
