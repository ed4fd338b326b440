"""People who sign in through a provider, and their machines' logins."""

import sqlalchemy as sa
from alembic import op

revision = "0032"
down_revision = "0031"

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "people",
        sa.Column(
            "principal_id",
            sa.Integer,
            sa.ForeignKey("principals.id"),
            primary_key=True,
            autoincrement=False,
        ),
        sa.Column("issuer", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("full_name", sa.Text),
        sa.Column("email", sa.Text),
        sa.Column("groups", sa.ARRAY(sa.Text), nullable=False, server_default="{}"),
        sa.Column("signed_in_at", _TIME),
        sa.Column("disabled_at", _TIME),
        sa.UniqueConstraint("issuer", "subject"),
    )
    for table in ("tokens", "feeds"):
        op.add_column(
            table, sa.Column("person_id", sa.Integer, sa.ForeignKey("people.principal_id"))
        )
    op.add_column("tokens", sa.Column("machine", sa.Text))
    op.create_index("tokens_person_id_idx", "tokens", ["person_id"])
    op.create_table(
        "spent_states",
        sa.Column("state", sa.Text, primary_key=True),
        sa.Column("expires_at", _TIME, nullable=False),
    )
    op.create_table(
        "pending_logins",
        sa.Column("secret_hash", sa.LargeBinary, primary_key=True),
        sa.Column("code", sa.Text, nullable=False, unique=True),
        sa.Column("machine", sa.Text, nullable=False),
        sa.Column("expires_at", _TIME, nullable=False),
        sa.Column("approved_with", sa.Uuid, sa.ForeignKey("tokens.id")),
        sa.Column("denied", sa.Boolean, nullable=False, server_default="false"),
    )
    op.create_index("pending_logins_expires_at_idx", "pending_logins", ["expires_at"])
