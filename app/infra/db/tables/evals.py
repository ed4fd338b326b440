from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pgvector.sqlalchemy import SPARSEVEC
from sqlalchemy import REAL, BigInteger, ForeignKey, ForeignKeyConstraint, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.infra.db.tables.access import Principal
from app.infra.db.tables.base import Base, CreatedAt, NamespaceKey, PrincipalId, Serial, SkillKey
from app.infra.db.tables.search_index import IntegerKey
from app.infra.db.tables.skills import belongs_to_skill, belongs_to_version

Arm = Literal["with", "without", "served"]
EvalSource = Literal["author", "registry"]
EvalState = Literal["running", "stopped", "done"]
# What answers the cases: a chat endpoint, which has no tools; a command, which can also write
# files; or a known agent, which also reports its tool calls.
EvalMode = Literal["chat", "command", "agent"]
AttemptState = Literal["waiting", "answered", "graded", "error"]


class EvalPrompt(Base):
    """A prompt from a version's evals, which the skill should or should not handle."""

    __tablename__ = "eval_prompts"
    __table_args__ = (belongs_to_version(),)

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    number: Mapped[IntegerKey]
    position: Mapped[IntegerKey]
    text: Mapped[str]
    is_negative: Mapped[bool]
    is_indexed: Mapped[bool]
    also_fits: Mapped[list[str]]
    terms: Mapped[Any] = mapped_column(SPARSEVEC, deferred=True)
    # How well the version matches this prompt: the sum of its weights for `terms`. Whatever
    # indexing the prompt itself added to those weights is left out.
    own_match: Mapped[float] = mapped_column(REAL)


class Routing(Base):
    """What search would do if this version were served. Prompts are stored by reference only."""

    __tablename__ = "routings"
    __table_args__ = (belongs_to_version(),)

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    number: Mapped[IntegerKey]
    # Whether the version's words match another skill's prompt so well that it might win that
    # search.
    has_rivals: Mapped[bool]
    # For each of the version's own prompts: `position`, and the version's `rank` in the results, if
    # any.
    ranks: Mapped[list[dict[str, Any]]]
    # For each prompt that the version takes from another skill: `skill_id`, `number` and
    # `position`.
    taken: Mapped[list[dict[str, Any]]]
    searches: Mapped[int]
    finished_at: Mapped[datetime | None]


class AddedCase(Base):
    """A case that a reviewer made from an episode. It shares the episode's privacy and lifetime."""

    __tablename__ = "eval_added_cases"
    __table_args__ = (
        belongs_to_skill(),
        ForeignKeyConstraint(
            ["namespace_id", "episode_id"],
            ["episodes.namespace_id", "episodes.id"],
            ondelete="CASCADE",
        ),
        UniqueConstraint("namespace_id", "episode_id", "skill_id"),
    )

    namespace_id: Mapped[NamespaceKey]
    id: Mapped[Serial]
    skill_id: Mapped[int] = mapped_column(BigInteger)
    episode_id: Mapped[int] = mapped_column(BigInteger)
    # Null means the episode's own task. The task is not copied, so that a later redaction of the
    # episode covers the case too.
    prompt: Mapped[str | None]
    checks: Mapped[list[str]]
    principal_id: Mapped[PrincipalId]
    created_at: Mapped[CreatedAt]


class EvalRun(Base):
    """One run of an eval.

    A run is tied to the digest of the files and not to a version. So the run of an unpublished
    folder shows on the version that is later published from that folder.
    """

    __tablename__ = "eval_runs"
    __table_args__ = (Index(None, "namespace_id", "digest"),)

    namespace_id: Mapped[NamespaceKey] = mapped_column(ForeignKey("namespaces.id"))
    id: Mapped[UUID] = mapped_column(primary_key=True)
    # The name in the evaluated SKILL.md. It stays the same if the skill is renamed later.
    name: Mapped[str]
    digest: Mapped[str]
    # The evaluated files are those of version `number`, or else those in `archive`, which is erased
    # when the run ends.
    number: Mapped[int | None]
    archive: Mapped[bytes | None] = mapped_column(deferred=True)
    # The served version that the run compares the files with.
    served_version: Mapped[int | None]
    served_digest: Mapped[str | None]

    principal_id: Mapped[PrincipalId]
    by_reviewer: Mapped[bool]
    source: Mapped[EvalSource]
    tool: Mapped[str]
    mode: Mapped[EvalMode]
    agent: Mapped[str | None]
    model: Mapped[str | None]
    judge: Mapped[str | None]
    registry_judges: Mapped[bool]
    repeats: Mapped[int]
    max_tokens: Mapped[int | None] = mapped_column(BigInteger)
    # A hash of what was asked for. An unfinished run with the same hash is resumed.
    request_hash: Mapped[str]
    cases: Mapped[list[dict[str, Any]]] = mapped_column(deferred=True)

    state: Mapped[EvalState]
    stop_reason: Mapped[str | None]
    # A `Summary`, which holds only figures.
    summary: Mapped[dict[str, Any]]
    # Whether the run shows no regression. Null while the run is unfinished, or if it is
    # inconclusive.
    passed: Mapped[bool | None]
    created_at: Mapped[CreatedAt]
    finished_at: Mapped[datetime | None]

    principal: Mapped[Principal] = relationship(lazy="joined", innerjoin=True)


class EvalAttempt(Base):
    """One case, tried once in one arm."""

    __tablename__ = "eval_attempts"
    __table_args__ = (
        ForeignKeyConstraint(
            ["namespace_id", "run_id"],
            ["eval_runs.namespace_id", "eval_runs.id"],
            ondelete="CASCADE",
        ),
        ForeignKeyConstraint(
            ["namespace_id", "added_id"],
            ["eval_added_cases.namespace_id", "eval_added_cases.id"],
            ondelete="CASCADE",
        ),
        Index(None, "namespace_id", "added_id"),
    )

    namespace_id: Mapped[NamespaceKey]
    run_id: Mapped[UUID] = mapped_column(primary_key=True)
    position: Mapped[IntegerKey]
    case_id: Mapped[str]
    added_id: Mapped[int | None] = mapped_column(BigInteger)
    arm: Mapped[Arm]

    state: Mapped[AttemptState]
    output: Mapped[str | None]
    # What the judge is shown. It is erased once the attempt is graded.
    record: Mapped[str | None]
    # Why the attempt ended in an error, or why the judge's last reply was refused.
    error: Mapped[str | None]
    grades: Mapped[list[dict[str, Any]]]
    score: Mapped[float | None]
    tokens: Mapped[int | None] = mapped_column(BigInteger)
    seconds: Mapped[float | None]
    # Unlike `tokens`, these two totals include the judge's requests and tries that ended in an
    # error.
    spent_tokens: Mapped[int] = mapped_column(BigInteger, server_default="0")
    spent_usd: Mapped[float | None]
