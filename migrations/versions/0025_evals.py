"""Evals: their prompts, routing, runs, and cases from episodes. A job reads the stored ones."""

import sqlalchemy as sa
from alembic import op
from pgvector.sqlalchemy import SPARSEVEC
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.schema import SchemaItem

revision = "0025"
down_revision = "0024"

_VERSION_KEY = ["namespace_id", "skill_id", "number"]
_QUEUE_READING = """
    INSERT INTO procrastinate_jobs (queue_name, task_name, lock)
    SELECT 'default', 'read_stored_evals', 'read_stored_evals {}'
    WHERE EXISTS (SELECT FROM version_files WHERE path ~* 'eval|trigger|-workspace/')
"""


def upgrade() -> None:
    op.add_column(
        "namespaces", sa.Column("require_evals", sa.Boolean, server_default="false", nullable=False)
    )
    _create_routing()
    _create_added_cases()
    _create_runs()
    _create_attempts()
    op.execute(_QUEUE_READING)


def _create_routing() -> None:
    op.create_table(
        "eval_prompts",
        *_of_version(),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("is_negative", sa.Boolean, nullable=False),
        sa.Column("is_indexed", sa.Boolean, nullable=False),
        sa.Column("also_fits", JSONB, nullable=False),
        sa.Column("terms", SPARSEVEC, nullable=False),
        sa.Column("own_match", sa.REAL, nullable=False),
    )
    op.create_table(
        "routings",
        *_of_version(),
        sa.Column("has_rivals", sa.Boolean, nullable=False),
        sa.Column("ranks", JSONB, nullable=False),
        sa.Column("taken", JSONB, nullable=False),
        sa.Column("searches", sa.Integer, nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True)),
    )


def _create_added_cases() -> None:
    op.create_table(
        "eval_added_cases",
        sa.Column("namespace_id", sa.Integer, primary_key=True),
        sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True),
        sa.Column("skill_id", sa.BigInteger, nullable=False),
        sa.Column("episode_id", sa.BigInteger, nullable=False),
        sa.Column("prompt", sa.Text),
        sa.Column("checks", JSONB, nullable=False),
        *_made_by(),
        sa.ForeignKeyConstraint(["namespace_id", "skill_id"], ["skills.namespace_id", "skills.id"]),
        _goes_with("episode_id", "episodes"),
        sa.UniqueConstraint("namespace_id", "episode_id", "skill_id"),
    )


def _create_runs() -> None:
    op.create_table(
        "eval_runs",
        sa.Column("namespace_id", sa.Integer, sa.ForeignKey("namespaces.id"), primary_key=True),
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("number", sa.Integer),
        sa.Column("archive", sa.LargeBinary),
        sa.Column("served_version", sa.Integer),
        sa.Column("served_digest", sa.Text),
        sa.Column("by_reviewer", sa.Boolean, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("tool", sa.Text, nullable=False),
        sa.Column("mode", sa.Text, nullable=False),
        sa.Column("agent", sa.Text),
        sa.Column("model", sa.Text),
        sa.Column("judge", sa.Text),
        sa.Column("registry_judges", sa.Boolean, nullable=False),
        sa.Column("repeats", sa.Integer, nullable=False),
        sa.Column("max_tokens", sa.BigInteger),
        sa.Column("request_hash", sa.Text, nullable=False),
        sa.Column("cases", JSONB, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("stop_reason", sa.Text),
        sa.Column("summary", JSONB, nullable=False),
        sa.Column("passed", sa.Boolean),
        sa.Column("finished_at", sa.DateTime(timezone=True)),
        *_made_by(),
    )
    op.create_index(None, "eval_runs", ["namespace_id", "digest"])


def _create_attempts() -> None:
    op.create_table(
        "eval_attempts",
        sa.Column("namespace_id", sa.Integer, primary_key=True),
        sa.Column("run_id", sa.Uuid, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("case_id", sa.Text, nullable=False),
        sa.Column("added_id", sa.BigInteger),
        sa.Column("arm", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("output", sa.Text),
        sa.Column("record", sa.Text),
        sa.Column("error", sa.Text),
        sa.Column("grades", JSONB, nullable=False),
        sa.Column("score", sa.Double),
        sa.Column("tokens", sa.BigInteger),
        sa.Column("seconds", sa.Double),
        sa.Column("spent_tokens", sa.BigInteger, server_default="0", nullable=False),
        sa.Column("spent_usd", sa.Double),
        _goes_with("run_id", "eval_runs"),
        _goes_with("added_id", "eval_added_cases"),
    )
    op.create_index(None, "eval_attempts", ["namespace_id", "added_id"])


def _of_version() -> list[SchemaItem]:
    return [
        sa.Column("namespace_id", sa.Integer, primary_key=True),
        sa.Column("skill_id", sa.BigInteger, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.ForeignKeyConstraint(_VERSION_KEY, [f"versions.{name}" for name in _VERSION_KEY]),
    ]


def _made_by() -> list[SchemaItem]:
    return [
        sa.Column("principal_id", sa.Integer, sa.ForeignKey("principals.id"), nullable=False),
        sa.Column(
            "created_at", sa.DateTime(timezone=True), server_default=sa.func.now(), nullable=False
        ),
    ]


def _goes_with(column: str, table: str) -> SchemaItem:
    return sa.ForeignKeyConstraint(
        ["namespace_id", column], [f"{table}.namespace_id", f"{table}.id"], ondelete="CASCADE"
    )
