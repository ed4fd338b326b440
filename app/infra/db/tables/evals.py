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
# A chat endpoint has no tools, a command leaves files, and a known agent also reports its calls.
EvalMode = Literal["chat", "command", "agent"]
AttemptState = Literal["waiting", "answered", "graded", "error"]


class EvalPrompt(Base):
    """A prompt that a version's evals say it is for, or is not for."""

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
    # The sum of the version's weights for these terms, without what this prompt added to them.
    own_match: Mapped[float] = mapped_column(REAL)


class Routing(Base):
    """What search would do if this version were served. It refers to prompts, and quotes none."""

    __tablename__ = "routings"
    __table_args__ = (belongs_to_version(),)

    namespace_id: Mapped[NamespaceKey]
    skill_id: Mapped[SkillKey]
    number: Mapped[IntegerKey]
    # Whether its words come close enough to another skill's prompts that it might take one.
    has_rivals: Mapped[bool]
    # For each of its own prompts: `position`, and its `rank` in the results, if any.
    ranks: Mapped[list[dict[str, Any]]]
    # For each prompt that it takes: `skill_id`, `number` and `position`.
    taken: Mapped[list[dict[str, Any]]]
    searches: Mapped[int]
    finished_at: Mapped[datetime | None]


class AddedCase(Base):
    """A case that a reviewer made from an episode. It is as private as that, and goes with it."""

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
    # Null for the episode's own task, so that a secret that is redacted there later goes here too.
    prompt: Mapped[str | None]
    checks: Mapped[list[str]]
    principal_id: Mapped[PrincipalId]
    created_at: Mapped[CreatedAt]


class EvalRun(Base):
    """It belongs to a digest, so a folder's run shows on the version that is published from it."""

    __tablename__ = "eval_runs"
    __table_args__ = (Index(None, "namespace_id", "digest"),)

    namespace_id: Mapped[NamespaceKey] = mapped_column(ForeignKey("namespaces.id"))
    id: Mapped[UUID] = mapped_column(primary_key=True)
    # The name in its SKILL.md, so the digest covers it. The skill may be renamed later.
    name: Mapped[str]
    digest: Mapped[str]
    # Its files are those of the version `number`, or else `archive`, which is erased at the end.
    number: Mapped[int | None]
    archive: Mapped[bytes | None] = mapped_column(deferred=True)
    # The version that it was compared with.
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
    # Whether it shows no regression. Null while it is unfinished, or if it cannot tell.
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
    # Why it is an error, or why the judge's last reply was refused.
    error: Mapped[str | None]
    grades: Mapped[list[dict[str, Any]]]
    score: Mapped[float | None]
    tokens: Mapped[int | None] = mapped_column(BigInteger)
    seconds: Mapped[float | None]
    # These two also count the judge, and tries that ended in an error.
    spent_tokens: Mapped[int] = mapped_column(BigInteger, server_default="0")
    spent_usd: Mapped[float | None]
