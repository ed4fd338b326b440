from datetime import datetime
from typing import Literal

from sqlalchemy import BigInteger, ForeignKeyConstraint, Index, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from app.infra.db.tables.base import Base, CreatedAt, NamespaceKey, PrincipalId, Serial, SkillKey
from app.infra.db.tables.skills import belongs_to_version

TrialVerdict = Literal["unknown", "helps", "hurts", "no_effect"]

# The baseline of a trial against having no skill at all.
NO_SKILL = 0


class Trial(Base):
    """A version against a baseline. Each pair is tried once, so a reviewer's ruling stands."""

    __tablename__ = "trials"
    __table_args__ = (
        belongs_to_version(),
        UniqueConstraint("namespace_id", "skill_id", "number", "baseline"),
        Index(None, "namespace_id", "started_at", postgresql_where=text("ended_at IS NULL")),
    )

    namespace_id: Mapped[NamespaceKey]
    id: Mapped[Serial]
    skill_id: Mapped[int] = mapped_column(BigInteger)
    number: Mapped[int]
    baseline: Mapped[int]
    # The chance that the next draw gets the baseline. 0 when no more are drawn.
    withhold: Mapped[float]
    verdict: Mapped[TrialVerdict] = mapped_column(server_default="unknown")
    # Whether the verdict rests on enough principals for the registry to act on it.
    corroborated: Mapped[bool] = mapped_column(server_default="false")
    started_at: Mapped[CreatedAt]
    alerted_at: Mapped[datetime | None]
    ended_at: Mapped[datetime | None]


class Draw(Base):
    """One episode's arm in one trial, with its outcome. It outlives the episode."""

    __tablename__ = "draws"
    __table_args__ = (
        ForeignKeyConstraint(["namespace_id", "trial_id"], ["trials.namespace_id", "trials.id"]),
        Index(None, "namespace_id", "trial_id", "drawn_at"),
        Index(None, "deadline", postgresql_where=text("success IS NULL")),
    )

    namespace_id: Mapped[NamespaceKey]
    episode_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    skill_id: Mapped[SkillKey] = mapped_column(sort_order=0)
    trial_id: Mapped[int] = mapped_column(BigInteger)
    shown: Mapped[bool]
    # The chance of getting the baseline, at the time of this draw.
    withhold: Mapped[float]
    principal_id: Mapped[PrincipalId]
    model: Mapped[str | None]
    drawn_at: Mapped[CreatedAt]
    # Null if its episode expects no outcome.
    deadline: Mapped[datetime | None]
    # Null until the episode ends. If the deadline passes first, it becomes false and `reported`
    # stays false.
    success: Mapped[bool | None]
    reported: Mapped[bool] = mapped_column(server_default="false")


# A draw that expects no outcome says nothing about success, unless an outcome is given after all.
COUNTS_FOR_SUCCESS = Draw.deadline.is_not(None) | Draw.reported


class Standing(Base):
    """What evidence adds to a search score. It changes often, so it is kept out of the index."""

    __tablename__ = "standings"
    __table_args__ = (belongs_to_version(),)

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    number: Mapped[int] = mapped_column(primary_key=True)
    verdict: Mapped[TrialVerdict]
    from_trials: Mapped[float]
    from_reports: Mapped[float]
