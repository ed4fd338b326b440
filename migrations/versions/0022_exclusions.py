"""What a description rules out is stored apart, and a job analyses the stored versions again."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"

_QUEUE_ANALYSIS = """
    INSERT INTO procrastinate_jobs (queue_name, task_name, lock)
    SELECT 'default', 'analyse_outdated', 'analyse_outdated {}'
    WHERE EXISTS (SELECT FROM search_documents)
"""


def upgrade() -> None:
    op.add_column("search_documents", sa.Column("exclusion", sa.Text), if_not_exists=True)
    op.execute(_QUEUE_ANALYSIS)
