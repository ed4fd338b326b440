from datetime import datetime

from skillyard.models.base import Finding, Model, VersionRef


class OtherLesson(Model):
    id: int
    text: str
    reporters: int


class Lesson(Model):
    id: int
    text: str
    count: int
    reporters: int
    successes: int
    failures: int
    version: int
    merged_skill: str | None = None
    last_reported_at: datetime
    reviewed: bool
    pending: bool = False
    disputed_by: list[OtherLesson] = []


class Memory(Model):
    notice: str = ""
    lessons: list[Lesson] = []


class Experience(VersionRef):
    id: int
    reporter: str
    outcome: str
    effect: str | None = None
    note: str | None = None
    task: str | None = None
    model: str | None = None
    episode: str | None = None
    status: str
    findings: list[Finding] = []
    created_at: datetime
