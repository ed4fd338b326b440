"""What an episode cost, which skills it met, and episodes that expect no outcome."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

revision = "0021"
down_revision = "0020"

_TOKENS = ("input", "output", "cache_read", "cache_write", "total")
_FLAGS = ("offered", "withheld", "used", "reported")

# Draws and reports already say which skills an episode met. A report that is older than the episode
# of its id belongs to one that was deleted.
_FROM_DRAWS_AND_REPORTS = """
    INSERT INTO episode_skills (namespace_id, episode_id, skill_id, number, principal_id, at,
                                offered, withheld, used, reported)
    SELECT namespace_id, episode_id, skill_id, max(number), owner_id, min(at),
           bool_or(offered), bool_or(withheld), bool_or(used), bool_or(reported)
    FROM (
        SELECT d.namespace_id, d.episode_id, d.skill_id, e.owner_id, d.drawn_at AS at,
               CASE WHEN d.shown THEN t.number ELSE nullif(t.baseline, 0) END AS number,
               d.shown OR t.baseline <> 0 AS offered, NOT d.shown AND t.baseline = 0 AS withheld,
               false AS used, false AS reported
        FROM draws d
        JOIN trials t ON (t.namespace_id, t.id) = (d.namespace_id, d.trial_id)
        JOIN episodes e ON (e.namespace_id, e.id) = (d.namespace_id, d.episode_id)
        UNION ALL
        SELECT x.namespace_id, e.id, x.skill_id, e.owner_id, x.created_at, x.number,
               false, false, x.effect IS DISTINCT FROM 'unused', true
        FROM experiences x JOIN episodes e ON (e.namespace_id, e.key) = (x.namespace_id, x.episode)
        WHERE e.created_at <= x.created_at
    ) met GROUP BY namespace_id, episode_id, skill_id, owner_id
"""


def upgrade() -> None:
    columns: list[sa.Column[Any]] = [
        sa.Column("agent", sa.Text),
        sa.Column("project", sa.Text),
        sa.Column("started_at", sa.DateTime(timezone=True)),
        sa.Column("expects_outcome", sa.Boolean, server_default="true", nullable=False),
        sa.Column("installed_skill_ids", ARRAY(sa.BigInteger)),
        *(sa.Column(f"{kind}_tokens", sa.BigInteger) for kind in _TOKENS),
        sa.Column("cost_usd", sa.Double),
        sa.Column("duration_seconds", sa.Double),
        sa.Column("tool_calls", sa.Integer),
        sa.Column("signs", JSONB),
    ]
    for column in columns:
        op.add_column("episodes", column)
    op.create_index(
        "ix_episodes_finished",
        "episodes",
        ["namespace_id", "id"],
        postgresql_where=sa.text("success IS NOT NULL"),
    )
    op.alter_column("draws", "deadline", nullable=True)

    op.create_table(
        "episode_skills",
        sa.Column("namespace_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("episode_id", sa.BigInteger, primary_key=True),
        sa.Column("skill_id", sa.BigInteger, primary_key=True),
        sa.Column("number", sa.Integer),
        sa.Column("principal_id", sa.Integer, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), server_default=sa.func.now(), nullable=False),
        *(sa.Column(flag, sa.Boolean, server_default="false", nullable=False) for flag in _FLAGS),
        sa.ForeignKeyConstraint(
            ["namespace_id", "episode_id"],
            ["episodes.namespace_id", "episodes.id"],
            name="episode_skills_namespace_id_episode_id_fkey",
            ondelete="CASCADE",
        ),
    )
    op.execute(_FROM_DRAWS_AND_REPORTS)
    op.create_index(
        "episode_skills_namespace_id_skill_id_at_idx",
        "episode_skills",
        ["namespace_id", "skill_id", "at"],
        postgresql_include=["principal_id", *_FLAGS],
    )
