"""Indexes for finding episodes by their words, the newest episodes, and quarantined skills."""

import sqlalchemy as sa
from alembic import op

revision = "0029"
down_revision = "0028"

# Postgres's own parser keeps a path whole and reads parts of a UUID as numbers, so this splits at
# all punctuation instead. Chinese and Japanese have no spaces, so each character is a word. Words
# are cut, since an index entry has a size limit.
_WORDS_OF = r"""
    CREATE FUNCTION words_of(given text) RETURNS text[] LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN ARRAY(
        SELECT DISTINCT left(word, 64)
        FROM string_to_table(regexp_replace(
            lower(given),
            '[\x01-/:-@[-`{-\u00bf\u2000-\u206f\u3000-\u303f\uff01-\uff0f\uff1a-\uff1f]'
                || '|([\u3040-\u30ff\u3400-\u9fff])',
            ' \1 ',
            'g'
        ), ' ') word
        WHERE word <> ''
    )
"""
_EPISODE_WORDS = """
    CREATE FUNCTION episode_words(key text, agent text, model text, project text, task text)
    RETURNS tsvector LANGUAGE sql IMMUTABLE PARALLEL SAFE COST 1000
    RETURN array_to_tsvector(words_of(
        array_to_string(ARRAY[key, agent, model, project, left(task, 65536)], ' ')
    ))
"""


def upgrade() -> None:
    op.execute(_WORDS_OF.replace(":", r"\:"))
    op.execute(_EPISODE_WORDS)
    words = sa.text("episode_words(key, agent, model, project, task)")
    op.create_index("ix_episodes_words", "episodes", [words], postgresql_using="gin")
    op.create_index("ix_episodes_newest", "episodes", ["id"])
    op.create_index(
        "versions_quarantined_idx",
        "versions",
        ["namespace_id", "skill_id"],
        postgresql_where=sa.text("status = 'quarantined'"),
    )
