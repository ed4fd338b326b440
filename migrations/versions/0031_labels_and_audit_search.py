"""Labels for feeds and webhooks, a webhook's creator, and indexes for finding audit events."""

import sqlalchemy as sa
from alembic import op

revision = "0031"
down_revision = "0030"

_CREATORS_FROM_AUDIT_LOG = """
    UPDATE webhooks SET creator_id = e.actor_id FROM audit_events e
    WHERE e.action = 'webhook.create' AND e.detail ->> 'webhook_id' = CAST(webhooks.id AS text)
"""


def upgrade() -> None:
    op.add_column("feeds", sa.Column("label", sa.Text))
    op.add_column("webhooks", sa.Column("label", sa.Text))
    op.add_column("webhooks", sa.Column("creator_id", sa.Integer))
    op.create_foreign_key(
        "webhooks_creator_id_fkey", "webhooks", "principals", ["creator_id"], ["id"]
    )
    op.execute(_CREATORS_FROM_AUDIT_LOG)
    op.create_index("audit_events_action_id_idx", "audit_events", ["action", "id"])
    op.create_index("audit_events_at_idx", "audit_events", ["at"])
