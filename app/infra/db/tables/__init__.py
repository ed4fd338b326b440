"""The schema. A test checks that the migrations build exactly this."""

from app.infra.db.tables.access import (
    AuditEvent,
    IdempotencyKey,
    Namespace,
    Principal,
    ReviewMode,
    Role,
    Token,
)
from app.infra.db.tables.base import Base
from app.infra.db.tables.console import ConsoleSession, StoredHealth
from app.infra.db.tables.curation import (
    BriefClaim,
    CurationRound,
    Proposal,
    ProposalKind,
    ProposalStatus,
    RunMethod,
    RunState,
)
from app.infra.db.tables.episodes import IS_STUB, Episode, EpisodeSkill, EpisodeStep
from app.infra.db.tables.experience import (
    Effect,
    Experience,
    Lesson,
    LessonVoice,
    NoteStatus,
    Outcome,
    ReportTally,
)
from app.infra.db.tables.feeds import ArchiveDigest, Feed
from app.infra.db.tables.induction import (
    InducedSkill,
    InducedVersion,
    Induction,
    InductionState,
    VersionSource,
)
from app.infra.db.tables.links import LinkVote, TaskUse, TaskVector
from app.infra.db.tables.model_readings import ModelReading
from app.infra.db.tables.operations import RateBucket, Webhook, WebhookEvent, WebhookMessage
from app.infra.db.tables.recall import RecallEntry, RecallKey
from app.infra.db.tables.search_index import (
    EmbeddingModel,
    SearchDocument,
    SearchEntry,
    SearchVector,
)
from app.infra.db.tables.skills import (
    Blob,
    DismissedSimilar,
    Maintainer,
    Review,
    Rollout,
    Skill,
    SkillName,
    Status,
    TestsState,
    Version,
    VersionFile,
    VersionKey,
)
from app.infra.db.tables.sources import SkillSource, SourceState
from app.infra.db.tables.test_runs import SkillTestResult, UnpublishedTestRun
from app.infra.db.tables.trials import (
    COUNTS_FOR_SUCCESS,
    NO_SKILL,
    Draw,
    Standing,
    Trial,
    TrialVerdict,
)
from app.infra.db.tables.utility import (
    DescriptionVector,
    ScoredCorpus,
    Task,
    Utility,
    UtilityVerdict,
)
from app.infra.db.tables.workflows import WorkflowCall
from app.infra.db.tables.working_memory import HistoryEntry, Scratchpad, Speaker

__all__ = [
    "COUNTS_FOR_SUCCESS",
    "IS_STUB",
    "NO_SKILL",
    "ArchiveDigest",
    "AuditEvent",
    "Base",
    "Blob",
    "BriefClaim",
    "ConsoleSession",
    "CurationRound",
    "DescriptionVector",
    "DismissedSimilar",
    "Draw",
    "Effect",
    "EmbeddingModel",
    "Episode",
    "EpisodeSkill",
    "EpisodeStep",
    "Experience",
    "Feed",
    "HistoryEntry",
    "IdempotencyKey",
    "InducedSkill",
    "InducedVersion",
    "Induction",
    "InductionState",
    "Lesson",
    "LessonVoice",
    "LinkVote",
    "Maintainer",
    "ModelReading",
    "Namespace",
    "NoteStatus",
    "Outcome",
    "Principal",
    "Proposal",
    "ProposalKind",
    "ProposalStatus",
    "RateBucket",
    "RecallEntry",
    "RecallKey",
    "ReportTally",
    "Review",
    "ReviewMode",
    "Role",
    "Rollout",
    "RunMethod",
    "RunState",
    "ScoredCorpus",
    "Scratchpad",
    "SearchDocument",
    "SearchEntry",
    "SearchVector",
    "Skill",
    "SkillName",
    "SkillSource",
    "SkillTestResult",
    "SourceState",
    "Speaker",
    "Standing",
    "Status",
    "StoredHealth",
    "Task",
    "TaskUse",
    "TaskVector",
    "TestsState",
    "Token",
    "Trial",
    "TrialVerdict",
    "UnpublishedTestRun",
    "Utility",
    "UtilityVerdict",
    "Version",
    "VersionFile",
    "VersionKey",
    "VersionSource",
    "Webhook",
    "WebhookEvent",
    "WebhookMessage",
    "WorkflowCall",
]
