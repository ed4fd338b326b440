"""An induced skill can belong to a project, and can be one that induction no longer makes."""

import sqlalchemy as sa
from alembic import op

revision = "0026"
down_revision = "0025"


def upgrade() -> None:
    op.add_column("induced_skills", sa.Column("project", sa.Text), if_not_exists=True)
    for name in ("is_standing", "is_outgrown"):
        column = sa.Column(name, sa.Boolean, nullable=False, server_default="false")
        op.add_column("induced_skills", column, if_not_exists=True)
