"""Task text leaves the places in which it outlived its episode, and votes are read by skill."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

# Naming an episode makes its row, so one that is missing or younger than the report was deleted.
_CLEAR_TASKS_OF_DELETED_EPISODES = """
    UPDATE experiences x SET task = NULL, task_key = NULL,
        findings = jsonb_path_query_array(findings, '$[*] ? (@.file != "task")')
    WHERE task IS NOT NULL AND episode IS NOT NULL AND NOT EXISTS (
        SELECT FROM episodes
        WHERE (namespace_id, key) = (x.namespace_id, x.episode) AND created_at <= x.created_at)
"""
# Their vectors go with them.
_DELETE_UNHELD_TASKS = """
    DELETE FROM tasks t WHERE NOT posted
    AND NOT EXISTS (SELECT FROM episodes WHERE (namespace_id, task_key) = (t.namespace_id, t.key))
    AND NOT EXISTS (
        SELECT FROM experiences WHERE (namespace_id, task_key) = (t.namespace_id, t.key))
"""
# Of the replies that are kept for retries, only those about a report have this field.
_CLEAR_KEPT_REPLIES = """
    UPDATE idempotency_keys SET reply = convert_to((
        convert_from(reply, 'UTF8')::jsonb
        || jsonb_build_object('note', NULL, 'task', NULL, 'findings', '[]'::jsonb))::text, 'UTF8')
    WHERE position(',"reporter":"'::bytea IN reply) > 0
"""
CLEAN_UP = (_CLEAR_TASKS_OF_DELETED_EPISODES, _DELETE_UNHELD_TASKS, _CLEAR_KEPT_REPLIES)


def upgrade() -> None:
    for statement in CLEAN_UP:
        op.get_bind().exec_driver_sql(statement)
    op.create_index(
        None,
        "experiences",
        ["namespace_id", "created_at"],
        postgresql_where=sa.text("task IS NOT NULL AND episode IS NULL"),
    )
    op.drop_index("link_votes_namespace_id_task_key_experience_id_idx")
    op.create_index(
        "link_votes_on_task_idx",
        "link_votes",
        ["namespace_id", "task_key", "skill_id", "experience_id"],
    )
    op.create_index(
        "link_votes_in_favour_idx",
        "link_votes",
        ["namespace_id", "task_key", "experience_id"],
        postgresql_where=sa.text("value > 0"),
    )
