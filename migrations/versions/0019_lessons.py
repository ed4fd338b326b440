"""Who hid a report, and lessons regrouped so that a note counts only for what it said."""

import sqlalchemy as sa
from alembic import op

# New notes are matched by this hash, so stored lessons need the running release's own.
from app.evidence.experience.wording import lesson_text, note_hash

revision = "0019"
down_revision = "0018"

_BATCH = 10_000

_REGROUP = (
    "ANALYZE said",
    """
    CREATE TEMP TABLE firsts AS
    SELECT DISTINCT ON (namespace_id, skill_id, text_hash) *,
           bool_or(status = 'approved') OVER same AS reviewed
    FROM said JOIN experiences USING (namespace_id, skill_id, id)
    WINDOW same AS (PARTITION BY namespace_id, skill_id, text_hash)
    ORDER BY namespace_id, skill_id, text_hash, id
    """,
    "ANALYZE firsts",
    # A lesson keeps its id and its vector if its words are still the first of their kind.
    """
    DELETE FROM lessons l WHERE NOT EXISTS (
        SELECT FROM firsts f WHERE (f.namespace_id, f.id) = (l.namespace_id, l.source_id))
    """,
    """
    UPDATE lessons l SET text_hash = f.text_hash, reviewed = f.reviewed
    FROM firsts f WHERE (f.namespace_id, f.id) = (l.namespace_id, l.source_id)
    """,
    """
    INSERT INTO lessons
        (namespace_id, skill_id, source_id, author_id, text, text_hash, reviewed, model_id, active,
         reports, reporters, successes, failures, newest_version, weight)
    SELECT namespace_id, skill_id, id, principal_id, text, text_hash, reviewed, 0, true,
           0, 0, 0, 0, 0, 1
    FROM firsts f WHERE NOT EXISTS (
        SELECT FROM lessons l WHERE (f.namespace_id, f.id) = (l.namespace_id, l.source_id))
    """,
    """
    UPDATE experiences e SET lesson_id = l.id
    FROM said s JOIN lessons l USING (namespace_id, skill_id, text_hash)
    WHERE (e.namespace_id, e.skill_id, e.id) = (s.namespace_id, s.skill_id, s.id)
      AND e.lesson_id <> l.id
    """,
    "DELETE FROM lesson_voices",
    """
    INSERT INTO lesson_voices
        (namespace_id, lesson_id, principal_id, reports, successes, failures, newest_version,
         last_reported_at)
    SELECT namespace_id, lesson_id, principal_id, count(*),
           count(*) FILTER (WHERE outcome = 'success'), count(*) FILTER (WHERE outcome = 'failure'),
           max(number), max(created_at)
    FROM experiences WHERE lesson_id IS NOT NULL GROUP BY 1, 2, 3
    """,
    # A weight halves in 30 days, which is 2,592,000 seconds.
    """
    UPDATE lessons l
    SET (reports, reporters, successes, failures, newest_version, last_reported_at, weight) =
        (t.reports, t.reporters, t.successes, t.failures, t.version, t.latest, t.weight)
    FROM (
        SELECT namespace_id, lesson_id, sum(reports) reports, count(*) reporters,
               sum(successes) successes, sum(failures) failures, max(newest_version) AS version,
               max(latest) latest,
               sum((1.5 - 0.5 / reports)
                   * 0.5 ^ (date_part('epoch', latest - last_reported_at) / 2592000)) weight
        FROM (SELECT *, max(last_reported_at) OVER (PARTITION BY namespace_id, lesson_id) latest
              FROM lesson_voices) voices
        GROUP BY 1, 2) t
    WHERE (l.namespace_id, l.id) = (t.namespace_id, t.lesson_id)
    """,
    """
    UPDATE lessons l SET active = false
    FROM (
        SELECT namespace_id, id, row_number() OVER (
            PARTITION BY namespace_id, skill_id
            ORDER BY reviewed OR reporters >= 3 DESC,
                     ln(weight) / ln(2) + date_part('epoch', last_reported_at) / 2592000 DESC) place
        FROM lessons WHERE active) ranked
    WHERE (l.namespace_id, l.id) = (ranked.namespace_id, ranked.id) AND place > 200
    """,
    "DROP TABLE said, firsts",
)


def upgrade() -> None:
    op.add_column("experiences", sa.Column("hidden_by_id", sa.Integer))
    op.create_index(
        "experiences_hidden_idx",
        "experiences",
        ["namespace_id", "skill_id"],
        postgresql_where=sa.text("status = 'hidden'"),
    )
    _hash_notes()
    for statement in _REGROUP:
        op.execute(statement)


def _hash_notes() -> None:
    op.execute(
        "CREATE TEMP TABLE said"
        " (namespace_id int, skill_id bigint, id bigint, text text, text_hash bytea)"
    )
    connection = op.get_bind()
    notes = sa.text(
        "SELECT namespace_id, skill_id, id, note FROM experiences"
        " WHERE lesson_id IS NOT NULL AND note IS NOT NULL"
    )
    for batch in connection.execute(notes.execution_options(yield_per=_BATCH)).partitions():
        rows = [(*key, lesson_text(note), note_hash(note)) for *key, note in batch]
        connection.exec_driver_sql("INSERT INTO said VALUES (%s, %s, %s, %s, %s)", rows)
