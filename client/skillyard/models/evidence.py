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


class CostEffect(Model):
    """A relative change in a typical episode: 0.2 is a fifth more."""

    change: float | None = None
    interval: tuple[float, float] | None = None
    verdict: str
    shown: int
    withheld: int
    uneven_reporting: bool


class CostEffects(Model):
    tokens: CostEffect | None = None
    seconds: CostEffect | None = None
    dollars: CostEffect | None = None


class Trial(Lift):
    summary: str = ""
    state: str = "running"
    round: int = 1
    uneven_reporting: bool = False
    scored: int = 0
    cost: CostEffects | None = None
    harmed: list[str] = []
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


class VersionVerdict(Model):
    version: int
    verdict: str
    corroborated: bool


class Evidence(Trial, VersionRef):
    trials: list[Trial] = []
    candidate: Trial | None = None
    other_versions: list[VersionVerdict] = []
    trials_on: bool = False
    text_tokens: int = 0
    observed: Observed


class Alert(Trial, VersionRef):
    promotable: bool = False


class SuccessEffect(Lift):
    verdict: str
    uneven_reporting: bool
    scored: int
    arms: Arms


class EpisodesNeeded(Model):
    success: int | None = None
    tokens: int | None = None


class Impact(Model):
    """Episodes that could get a namespace's skills, against those that were held out."""

    namespace: str
    summary: str
    holdout: float
    since: datetime | None = None
    shown: int
    withheld: int
    with_installed: int
    success: SuccessEffect
    cost: CostEffects
    episodes_needed: EpisodesNeeded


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
