"""Skills that follow a repository, and the names of those that were renamed there."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.add_column("versions", sa.Column("own_name", sa.Text))
    op.add_column("versions", sa.Column("source", JSONB))
    _create_for_skills(
        "skill_names",
        sa.Column("name", sa.Text(collation="C"), primary_key=True),
        sa.Column("skill_id", sa.BigInteger, nullable=False),
    )
    _create_for_skills(
        "skill_sources",
        sa.Column("skill_id", sa.BigInteger, primary_key=True),
        sa.Column("repository", sa.Text, nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
    )


def _create_for_skills(table: str, *columns: sa.Column[Any]) -> None:
    op.create_table(
        table,
        sa.Column("namespace_id", sa.Integer, primary_key=True, autoincrement=False),
        *columns,
        sa.ForeignKeyConstraint(
            ["namespace_id", "skill_id"],
            ["skills.namespace_id", "skills.id"],
            name=f"{table}_namespace_id_skill_id_fkey",
        ),
    )
