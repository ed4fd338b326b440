"""A job reads again what each stored version starts, and flags those that were approved unseen.

Until then, each version that may start something has the mark `unread` among its permissions.
The gate holds such a version, and any that it would have vouched for.
"""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

# The patterns match more than the gate looks for, which only gives the job more to read.
_MARK_UNREAD = sa.text("""
    UPDATE versions v SET unasked = unasked || '["unread"]'
    WHERE unasked <> '[]' OR EXISTS (
        SELECT FROM version_files f JOIN blobs b USING (namespace_id, skill_id, sha256)
        WHERE (f.namespace_id, f.skill_id, f.number) = (v.namespace_id, v.skill_id, v.number)
          AND CASE WHEN f.path = 'SKILL.md' THEN encode(b.content, 'escape') ~* :key
              WHEN f.path ~* :path THEN true
              WHEN f.path ~* :configuration THEN encode(b.content, 'escape') ~* 'mcp|hooks' END)
""").bindparams(
    key=r"""\n["' ]*(mcp|lsp|monitors|permission)[a-z_"' -]*:""",
    configuration=r"^[^/]*\.(jsonc?|ya?ml|toml)$",
    path=r"(^|/)\.|mcp|lsp|hooks|monitors|plugin|marketplace|extension|opencode|crush|agents/"
    r"|commands/|/skill\.md|[^ -~]",
)
_QUEUE_READING = """
    INSERT INTO procrastinate_jobs (queue_name, task_name, lock)
    SELECT 'default', 'recheck_versions', 'recheck_versions {}' WHERE EXISTS (SELECT FROM versions)
"""


def upgrade() -> None:
    op.add_column(
        "versions", sa.Column("unreviewed", sa.Boolean, server_default="false", nullable=False)
    )
    op.create_index(
        "versions_unreviewed_idx",
        "versions",
        ["namespace_id"],
        postgresql_where=sa.text("unreviewed"),
    )
    op.execute(_MARK_UNREAD)
    op.execute(_QUEUE_READING)
