from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import BigInteger, Index, Integer, UniqueConstraint, text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from app.infra.db.tables.base import Base, CreatedAt, NamespaceKey, PrincipalId, Serial, SkillKey
from app.infra.db.tables.skills import belongs_to_version

# "no_effect" means that the trial used its whole budget of episodes and the effect's interval still
# includes zero. A small effect remains possible, so people are shown the interval.
TrialVerdict = Literal["unknown", "helps", "hurts", "no_effect"]

# The baseline of a trial against having no skill at all.
NO_SKILL = 0
# The `skill_id` and `trial_id` of a hold-out draw, which decides on all of a namespace's skills.
HOLDOUT = 0


class Trial(Base):
    """A version against a baseline. Trying the same pair again starts the next round."""

    __tablename__ = "trials"
    __table_args__ = (
        belongs_to_version(),
        UniqueConstraint("namespace_id", "skill_id", "number", "baseline", "round"),
        Index(None, "namespace_id", "started_at", postgresql_where=text("ended_at IS NULL")),
    )

    namespace_id: Mapped[NamespaceKey]
    id: Mapped[Serial]
    skill_id: Mapped[int] = mapped_column(BigInteger)
    number: Mapped[int]
    baseline: Mapped[int]
    round: Mapped[int] = mapped_column(server_default="1")
    # The chance that the next draw gets the baseline, or 0 when no more are drawn. Draws after the
    # trial has ended serve only to detect later harm.
    withhold: Mapped[float]
    verdict: Mapped[TrialVerdict] = mapped_column(server_default="unknown")
    # Whether the verdict rests on enough principals for the registry to act on it.
    corroborated: Mapped[bool] = mapped_column(server_default="false")
    # The principals whose own episodes show harm. They no longer get the version.
    harmed_ids: Mapped[list[int]] = mapped_column(ARRAY(Integer), server_default="{}")
    # The principals that have each had as many draws as the trial's whole budget.
    exhausted_ids: Mapped[list[int]] = mapped_column(ARRAY(Integer), server_default="{}")
    started_at: Mapped[CreatedAt]
    # Set only while the trial is paused: how long it had run before the pause.
    paused_after: Mapped[timedelta | None]
    # The total length of the trial's earlier pauses.
    paused_for: Mapped[timedelta] = mapped_column(server_default="0")
    alerted_at: Mapped[datetime | None]
    dismissed_at: Mapped[datetime | None]
    ended_at: Mapped[datetime | None]


class Draw(Base):
    """One episode's arm in one trial, with its outcome and its costs. It outlives the episode.

    `trial_id` has no foreign key, since a hold-out draw has no trial. Trials are never deleted, so
    the id cannot dangle.
    """

    __tablename__ = "draws"
    __table_args__ = (
        Index(None, "namespace_id", "trial_id", "drawn_at"),
        Index(None, "deadline", postgresql_where=text("success IS NULL AND score IS NULL")),
    )

    namespace_id: Mapped[NamespaceKey]
    episode_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    skill_id: Mapped[SkillKey] = mapped_column(sort_order=0)
    trial_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    shown: Mapped[bool]
    # The chance of getting the baseline, at the time of this draw.
    withhold: Mapped[float]
    principal_id: Mapped[PrincipalId]
    model: Mapped[str | None]
    # Whether `model` was known at the draw. An agent that crashes never names its model, so a model
    # that was named later would leak the outcome into the prediction.
    knew_model: Mapped[bool] = mapped_column(server_default="false")
    # A 32-bit hash that similar tasks partly share. It is erased when the episode is deleted.
    task_fingerprint: Mapped[int | None] = mapped_column(BigInteger)
    # The predicted outcome. It is stored when the draw is first judged, so that it never changes.
    expected: Mapped[float | None]
    drawn_at: Mapped[CreatedAt]
    # Null if its episode expects no outcome.
    deadline: Mapped[datetime | None]
    # Both are null until the episode ends. If the deadline passes first, `success` becomes false
    # and `reported` stays false.
    success: Mapped[bool | None]
    score: Mapped[float | None]
    reported: Mapped[bool] = mapped_column(server_default="false")
    reported_at: Mapped[datetime | None]
    # The episode's latest totals.
    tokens: Mapped[int | None] = mapped_column(BigInteger)
    seconds: Mapped[float | None]
    dollars: Mapped[float | None]


IS_OPEN = Draw.success.is_(None) & Draw.score.is_(None)
IS_SILENT = Draw.success.is_not(None) & ~Draw.reported
# A draw that expects no outcome says nothing about success, unless an outcome is given after all.
COUNTS_FOR_SUCCESS = Draw.deadline.is_not(None) | Draw.reported
OF_TRIAL = (Draw.namespace_id == Trial.namespace_id) & (Draw.trial_id == Trial.id)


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
