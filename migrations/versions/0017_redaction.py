"""Episodes keep fingerprints of their secrets, and a job redacts again what is stored."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

_QUEUE_REDACTION = """
    INSERT INTO procrastinate_jobs (queue_name, task_name, lock)
    SELECT 'default', 'redact_stored', 'redact_stored {}'
    WHERE EXISTS (SELECT FROM episodes) OR EXISTS (SELECT FROM skills) OR EXISTS (SELECT FROM tasks)
"""


def upgrade() -> None:
    op.add_column("episodes", sa.Column("secret_fingerprints", sa.ARRAY(sa.LargeBinary)))
    op.execute(_QUEUE_REDACTION)
