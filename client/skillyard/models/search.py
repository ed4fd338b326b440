from skillyard.models.base import Message, Model, VersionRef


class Explanation(Model):
    parts: dict[str, float] = {}
    terms: dict[str, float] = {}
    phrases: list[str] = []
    cosine: float | None = None


class Package(Model):
    digest: str
    files: int
    size: int


class SearchResult(VersionRef):
    description: str
    kind: str
    granularity: str | None = None
    score: float
    confidence: float
    utility: float | None = None
    utility_verdict: str = "unknown"
    evidence: str = "unknown"
    subtasks: list[int] = []
    copies: list[str] = []
    warnings: list[Message] = []
    explanation: Explanation | None = None
    package: Package | None = None


class SubtaskResults(Model):
    subtask: str
    results: list[SearchResult]


class SearchReply(Model):
    results: list[SearchResult]
    subtasks: list[SubtaskResults] = []
    prompt: str | None = None
    warnings: list[Message] = []
