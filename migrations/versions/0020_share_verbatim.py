"""A namespace's choice to show one run's values to another."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    column = sa.Column("share_verbatim", sa.Boolean, server_default="false", nullable=False)
    op.add_column("namespaces", column)
