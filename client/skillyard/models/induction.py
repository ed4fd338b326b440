from datetime import datetime

from skillyard.models.base import Model


class InducedVersion(Model):
    namespace: str
    name: str
    version: int
    kind: str
    status: str


class InductionSummary(Model):
    id: int
    namespace: str
    method: str
    online: bool
    state: str
    detail: str | None = None
    episodes: int = 0
    unchanged: int = 0
    skipped: int = 0
    requests: int = 0
    tokens: int = 0
    created_at: datetime
    finished_at: datetime | None = None


class Induction(InductionSummary):
    versions: list[InducedVersion]


class InductionEstimate(Model):
    episodes: int = 0
    requests: int = 0
    input_tokens: int = 0
    max_output_tokens: int = 0


class SourceEpisode(Model):
    episode: str
    task: str | None = None
    success: bool | None = None
    first_step: int | None = None
    last_step: int | None = None
