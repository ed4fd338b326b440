"""Reads again what each stored version starts, and flags those that were approved unseen.

This uses the application's own reader, on purpose: the stored hashes are compared with those that
it makes of new versions. It is no job, since the gate would judge by the old ones meanwhile.
"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

from app.skill_format.agent_files import may_be_loaded
from app.skill_format.files import SKILL_MD, File
from app.skill_format.frontmatter import read_document
from app.skill_format.permissions import unasked_in

revision = "0018"
down_revision = "0017"

# Stored frontmatter has passed the operator's limit already.
_ANY_NESTING = 10_000
_IS_VERSION = "(namespace_id, skill_id, number) = (:namespace_id, :skill_id, :number)"
_VERSIONS = sa.text("""
    SELECT namespace_id, skill_id, number, unasked <> '[]' AS runs_something, array_agg(path) paths
    FROM versions JOIN version_files USING (namespace_id, skill_id, number)
    GROUP BY namespace_id, skill_id, number HAVING unasked <> '[]' OR count(*) > 1
""")
_FILES = sa.text(f"""
    SELECT path, content, executable
    FROM version_files JOIN blobs USING (namespace_id, skill_id, sha256) WHERE {_IS_VERSION}
""")
_WAS_APPROVED = "coalesce(status_before_quarantine, status) IN ('approved', 'yanked')"
_STORE = sa.text(f"""
    UPDATE versions SET unasked = :unasked, unreviewed = :has_agent_files AND {_WAS_APPROVED}
    WHERE {_IS_VERSION}
""").bindparams(sa.bindparam("unasked", type_=JSONB))
# Tracing now reaches more scripts, so a change to one may have been approved with no person.
_FLAG_UNVOUCHED = f"""
    UPDATE versions v SET unreviewed = true
    WHERE unasked <> '[]' AND {_WAS_APPROVED} AND NOT EXISTS (
        SELECT FROM versions seen JOIN reviews USING (namespace_id, skill_id, number)
        WHERE (namespace_id, skill_id) = (v.namespace_id, v.skill_id) AND seen.unasked @> v.unasked
          AND decision = 'approve' AND reviewer_id IS NOT NULL
          AND (number = v.number OR seen.status IN ('approved', 'yanked')))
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
    connection = op.get_bind()
    for row in connection.execute(_VERSIONS).all():
        if row.runs_something or any(map(may_be_loaded, row.paths)):
            key = {name: getattr(row, name) for name in ("namespace_id", "skill_id", "number")}
            files = [File(*file) for file in connection.execute(_FILES, key)]
            connection.execute(_STORE, key | _read_again(files))
    op.execute(_FLAG_UNVOUCHED)


def _read_again(files: list[File]) -> dict[str, object]:
    skill_md = next(file for file in files if file.path == SKILL_MD)
    document = read_document(skill_md.content, _ANY_NESTING)
    unasked = unasked_in(document, files)
    known_before = unasked_in(document, [file for file in files if not may_be_loaded(file.path)])
    return {"unasked": sorted(unasked), "has_agent_files": unasked != known_before}
