"""The spans of OpenTelemetry traces, and the episodes that are made of them."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

revision = "0028"
down_revision = "0027"


def upgrade() -> None:
    op.create_table(
        "traces",
        sa.Column("namespace_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("trace_id", sa.LargeBinary, nullable=False),
        sa.Column("owner_id", sa.Integer, nullable=False),
        sa.Column("spans", sa.Text),
        sa.Column("secret_fingerprints", ARRAY(sa.LargeBinary)),
        sa.Column("is_waiting", sa.Boolean, nullable=False),
        sa.Column("unused_since", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(["namespace_id"], ["namespaces.id"], "traces_namespace_id_fkey"),
        sa.ForeignKeyConstraint(["owner_id"], ["principals.id"], "traces_owner_id_fkey"),
        sa.Index("traces_namespace_id_trace_id_idx", "namespace_id", "trace_id"),
        sa.Index(
            "traces_unused_since_idx",
            "unused_since",
            postgresql_where=sa.text("unused_since IS NOT NULL"),
        ),
    )
    op.create_table(
        "traced_episodes",
        sa.Column("namespace_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("episode_id", sa.BigInteger, primary_key=True),
        sa.Column("trace", sa.Text, primary_key=True),
        sa.Column("made_episode", sa.Boolean, nullable=False),
        sa.Column("anchor", sa.Text, nullable=False),
        sa.Column("digest", sa.LargeBinary, nullable=False),
        sa.Column("written", JSONB, nullable=False),
        sa.ForeignKeyConstraint(
            ["namespace_id", "episode_id"],
            ["episodes.namespace_id", "episodes.id"],
            "traced_episodes_namespace_id_episode_id_fkey",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["namespace_id", "trace"],
            ["traces.namespace_id", "traces.name"],
            "traced_episodes_namespace_id_trace_fkey",
        ),
        sa.Index("traced_episodes_namespace_id_trace_idx", "namespace_id", "trace"),
    )
