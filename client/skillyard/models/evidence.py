from datetime import datetime

from skillyard.models.base import Model, VersionRef


class Lift(Model):
    """An effect, measured by a trial: success with a version minus success with its baseline."""

    lift: float | None = None
    interval: tuple[float, float]
    shown: int
    withheld: int


class ModelLift(Lift):
    model: str | None = None


class LiftAtTime(Lift):
    at: datetime


class Arm(Model):
    open: int
    success_rate: float | None = None
    unreported: float | None = None


class Arms(Model):
    shown: Arm
    withheld: Arm


class Trial(Lift):
    version: int
    baseline: int | None = None
    verdict: str
    corroborated: bool
    withhold: float
    started_at: datetime | None = None
    ended_at: datetime | None = None
    arms: Arms
    by_model: list[ModelLift] = []
    history: list[LiftAtTime] = []


class Counts(Model):
    """What agents reported. A rate here is not an effect."""

    reports: int
    reporters: int
    successes: int
    failures: int
    helped: int
    hurt: int
    unused: int
    observed_success_rate: float | None = None


class ModelCounts(Counts):
    model: str | None = None


class Observed(Counts):
    notice: str
    by_model: list[ModelCounts] = []


class Evidence(Trial, VersionRef):
    trials: list[Trial] = []
    candidate: Trial | None = None
    observed: Observed


class Alert(Trial, VersionRef):
    pass


class TransferCell(Model):
    publisher: str | None = None
    consumer: str | None = None
    effect: Lift | None = None
    observed: Counts | None = None


class Transfer(Model):
    by: str
    notice: str
    cells: list[TransferCell]


class SkillUsage(Model):
    namespace: str
    name: str
    offered: int
    withheld: int
    used: int
    reported: int
    principals: int
    last_used_at: datetime | None = None
