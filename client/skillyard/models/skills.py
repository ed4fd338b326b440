from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from skillyard.models.base import Finding, Message, Model, VersionRef
from skillyard.models.experience import Memory


class FileInfo(Model):
    path: str
    size: int
    sha256: str
    executable: bool


class SimilarSkill(VersionRef):
    similarity: float


class Tests(Model):
    state: str


class Review(Model):
    decision: str
    reviewer: str | None = None
    comment: str | None = None
    created_at: datetime


class Rejection(Model):
    version: int
    reviewer: str | None = None
    comment: str | None = None
    created_at: datetime


class Lineage(VersionRef):
    digest: str
    proof: dict[str, Any] | None = None


class Origin(Model):
    """How a version came about, if no author simply sent it."""

    method: str
    reasons: list[str] = []
    base_version: int | None = None
    source: Lineage | None = None
    weight: int = 0
    """How many reports were behind it."""


class Checked(VersionRef):
    """A version, with what the checks at publish made of it."""

    findings: list[Finding] = []
    holds: list[Message] = []
    similar: list[SimilarSkill] = []
    origin: Origin | None = None

    @property
    def flagged(self) -> bool:
        """Whether it has a blocking finding, which approving it would override."""
        return any(finding.blocking for finding in self.findings)


class Scored(Model):
    utility: float | None = None
    utility_verdict: str = "unknown"


class Published(Scored, Checked):
    created: bool
    status: str
    rollout_notice: str | None = None
    digest: str
    warnings: list[Message] = []
    tests: Tests
    adds_hooks_or_servers: bool = False
    """Whether it widens permissions, and has hooks, servers or plugins that start by themselves."""


class VersionState(VersionRef):
    status: str
    served: bool
    pinned: bool
    served_version: int | None = None
    """The version of this skill that is served now, if any."""
    pinned_version: int | None = None
    awaits_review: bool = False
    retired: bool = False
    rollout: str | None = None
    """`candidate` or `set_aside`, while a trial keeps an approved version from being served."""
    rollout_notice: str | None = None
    promotable: bool = False
    """Whether promoting it would serve it now."""
    digest: str


class Decided(VersionState):
    copies: list[VersionState] = []
    """The versions that a quarantine took along, since they hold its text."""


class Unpinned(Model):
    namespace: str
    name: str
    served_version: int | None = None
    notice: str = ""


class Source(Model):
    repository: str
    commit: str | None = None
    """None if the files were not committed."""
    path: str


class VersionSummary(Scored, VersionState):
    title: str | None = None
    description: str
    kind: str
    granularity: str | None = None
    author: str
    author_model: str | None = None
    created_at: datetime
    tests: Tests
    source: Source | None = None
    """Where a mirror found it."""


class ServedSkill(VersionSummary):
    merged_into: str | None = None
    """The skill that its name now leads to."""
    warnings: list[Message] = []
    """Harm that a trial found, to you or to others."""


class PendingVersion(Checked, VersionSummary):
    risk: str | None = None


class Variable(Model):
    name: str
    source: str
    """`task`, or `result`: that of `step`, counting from 1."""
    step: int | None = None
    path: str | None = None
    description: str | None = None


class Callee(VersionRef):
    direct: bool
    state: str
    """`available`, `pending`, `withdrawn`, or `withheld` from the episode."""
    readable: bool


class Caller(VersionRef):
    status: str
    served: bool
    direct: bool


class CallGraph(Model):
    calls: list[Callee]
    called_by: list[Caller]


class Version(Checked, VersionSummary):
    full_description: str
    body: str
    variables: list[Variable] = []
    steps: list[dict[str, Any]] = []
    calls: list[Callee] = []
    files: list[FileInfo]
    repaired: bool
    warnings: list[Message] = []
    reviews: list[Review] = []
    rejection: Rejection | None = None
    """Its own, or while it is pending the one that it follows."""
    memory: Memory = Field(default_factory=Memory)


class Pulled(VersionRef):
    path: Path
    action: Literal["installed", "updated", "unchanged"]
    status: str
    digest: str
    memory_path: Path | None = None
    callees: list["Pulled"] = []
    left_out: list[Callee] = []
    """What it calls, but the registry does not give."""


class FileDiff(Model):
    path: str
    change: str
    binary: bool
    executable_before: bool | None = None
    executable_after: bool | None = None
    script: bool = False
    patch: str | None = None
    """None for a binary file, and for one that is too long unless it is asked for by `path`."""
    remarks: list[Message] = []
    """What the patch cannot show, such as a change of mode or of line endings."""


class Diff(Model):
    namespace: str
    name: str
    from_version: int
    to_version: int
    files: list[FileDiff]


class Maintainer(Model):
    name: str
