"""How skills and versions look on the wire."""

from datetime import datetime
from typing import Any

from pydantic import Field

from app.infra.db.tables import Rollout, Skill, Status, TestsState, Utility, UtilityVerdict, Version
from app.skill_format import Granularity, Kind
from app.skill_format.workflows import Step, Variable
from app.skills.mirroring.views import Source
from app.skills.origins import Origin
from app.wire import Message, Reply

YANKED = Message(
    code="yanked", message="A reviewer withdrew this version. Use the served one if you can."
)


class FileView(Reply):
    path: str = Field(examples=["SKILL.md"])
    size: int
    sha256: str
    executable: bool


class FindingView(Reply):
    rule: str
    blocking: bool = Field(description="A blocking finding always waits for a reviewer.")
    file: str
    line: int
    message: str
    excerpt: str


class SimilarSkill(Reply):
    namespace: str
    name: str
    version: int
    similarity: float


class TestsView(Reply):
    state: TestsState


class ReviewView(Reply):
    decision: str
    reviewer: str | None = Field(description="Null when the registry decided by itself.")
    comment: str | None
    created_at: datetime


class Rejection(Reply):
    version: int = Field(description="The version that was rejected.")
    reviewer: str | None = Field(description="Null when the registry decided by itself.")
    comment: str | None
    created_at: datetime


class VersionRef(Reply):
    namespace: str = Field(examples=["default"])
    name: str = Field(examples=["resolve-rebase-conflicts"])
    version: int = Field(examples=[1])


class VersionState(VersionRef):
    # This is the reply to writes. A purge cannot reach replies that are kept for retries, so it
    # holds none of the skill's text.
    status: Status
    served: bool = Field(description="Whether this is the version that search and pull give.")
    pinned: bool
    served_version: int | None = Field(None, description="The skill's served version, if any.")
    pinned_version: int | None = Field(None, description="While set, nothing newer is served.")
    awaits_review: bool = Field(False, description="Whether it is in the review queue.")
    retired: bool = Field(False, description="Whether the whole skill is out of service.")
    rollout: Rollout | None = Field(description="Set while a trial prefers another version.")
    rollout_notice: str | None = Field(None, description="Set on a candidate and on its rival.")
    promotable: bool = Field(False, description="Whether promoting it would serve it now.")
    digest: str


class Decided(VersionState):
    copies: list[VersionState] = Field(
        [], description="The versions that a quarantine took along, since they hold its text."
    )


class Scored(Reply):
    utility: float | None = Field(
        default=None, description="Null until it is scored. Off-topic skills score high too."
    )
    utility_verdict: UtilityVerdict = "unknown"


class VersionSummary(Scored, VersionState):
    title: str | None
    description: str
    kind: Kind
    granularity: Granularity | None
    author: str
    author_model: str | None
    created_at: datetime
    tests: TestsView
    source: Source | None = Field(None, description="Where a mirror found it.")


class VersionDetail(VersionSummary):
    full_description: str = Field(description="`description` before any cut to 1,024 characters.")
    body: str
    variables: list[Variable] = Field(description="Empty unless it is a workflow.")
    steps: list[Step] = Field(description="Empty unless it is a workflow.")
    files: list[FileView]
    repaired: bool = Field(description="Whether the served SKILL.md differs from the one sent.")
    warnings: list[Message]
    findings: list[FindingView]
    holds: list[Message] = Field(
        description="Why it waits, or had to. For its author and reviewers."
    )
    similar: list[SimilarSkill] = Field(description="For its author and reviewers.")
    origin: Origin | None = Field(description="How it came about, if no author simply sent it.")
    reviews: list[ReviewView] = Field(description="For its author and reviewers.")
    rejection: Rejection | None = Field(
        None,
        description="Its own, or while it is pending the one that it follows. For the rejected "
        "version's author and reviewers.",
    )


def state_of(namespace: str, skill: Skill, version: Version) -> VersionState:
    return VersionState(
        namespace=namespace,
        name=version.name or skill.name,
        version=version.number,
        status=version.status,
        served=skill.served_version == version.number,
        pinned=skill.pinned_version == version.number,
        served_version=skill.served_version,
        pinned_version=skill.pinned_version,
        awaits_review=version.awaits_review,
        retired=skill.retired_at is not None,
        rollout=version.rollout if version.status == "approved" else None,
        rollout_notice=rollout_notice(skill, version),
        promotable=is_promotable(skill, version),
        digest=version.digest,
    )


def is_promotable(skill: Skill, version: Version) -> bool:
    """A promotion outranks a trial's choice, but not a pin, a retirement or a newer version."""
    waits = version.status == "approved" and version.rollout is not None
    is_free = skill.pinned_version is None and skill.retired_at is None
    return waits and is_free and version.number > (skill.served_version or 0)


def rollout_notice(skill: Skill, version: Version) -> str | None:
    candidate, served = skill.candidate_version, skill.served_version
    if candidate is None or version.number not in (candidate, served):
        return None
    return (
        f"Version {candidate} waits in a trial against version {served}, which sync, feeds and "
        "searches without an episode still give. A reviewer can serve it now with "
        "`skillyard review promote`."
    )


def summary_fields(
    namespace: str, skill: Skill, version: Version, scores: Utility | None
) -> dict[str, Any]:
    return dict(state_of(namespace, skill, version)) | {
        "title": version.title,
        "description": version.description,
        "kind": version.kind,
        "granularity": version.granularity,
        "author": version.author.name,
        "author_model": version.author_model,
        "created_at": version.created_at,
        "tests": TestsView(state=version.tests_state),
        "source": version.source,
        "utility": scores.utility if scores else None,
        "utility_verdict": scores.verdict if scores else "unknown",
    }


def summarise(
    namespace: str, skill: Skill, version: Version, scores: Utility | None
) -> VersionSummary:
    return VersionSummary(**summary_fields(namespace, skill, version, scores))
