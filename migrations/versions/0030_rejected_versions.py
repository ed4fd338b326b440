"""An index for listing the latest rejections."""

import sqlalchemy as sa
from alembic import op

revision = "0030"
down_revision = "0029"


def upgrade() -> None:
    rejected = sa.text("status = 'rejected'")
    op.create_index("versions_rejected_idx", "versions", ["decided_at"], postgresql_where=rejected)
