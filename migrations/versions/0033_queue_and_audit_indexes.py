"""Indexes for sorting the queue by risk, and for finding audit events by actor or skill."""

import sqlalchemy as sa
from alembic import op

revision = "0033"
down_revision = "0032"


def upgrade() -> None:
    op.create_index(
        "versions_refused_idx",
        "versions",
        ["namespace_id", "skill_id"],
        postgresql_where=sa.text("status IN ('rejected', 'quarantined', 'purged')"),
    )
    op.create_index("audit_events_actor_id_id_idx", "audit_events", ["actor_id", "id"])
    op.drop_index("audit_events_namespace_id_skill_id_idx")
    op.create_index("audit_events_skill_id_idx", "audit_events", ["skill", "id"])
