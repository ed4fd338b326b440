"""Who hid a report, which lessons are on one matter, and jobs that regroup stored lessons."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"

_QUEUE_REBUILDS = """
    INSERT INTO procrastinate_jobs (queue_name, task_name, args)
    SELECT 'default', 'rebuild_lessons', to_jsonb(noted)
    FROM (SELECT DISTINCT namespace_id, skill_id FROM experiences WHERE note IS NOT NULL) noted
"""


def upgrade() -> None:
    op.add_column("experiences", sa.Column("hidden_by_id", sa.Integer))
    op.create_index(
        "experiences_hidden_idx",
        "experiences",
        ["namespace_id", "skill_id"],
        postgresql_where=sa.text("status = 'hidden'"),
    )
    op.add_column("lessons", sa.Column("near_ids", sa.ARRAY(sa.BigInteger)))
    op.execute(_QUEUE_REBUILDS)
