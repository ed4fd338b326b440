"""Transcripts in parts, and observations that point at the results which they repeat."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

_WHOLE_OBSERVATION = r"""
    CREATE FUNCTION whole_observation(namespace int, episode bigint, observed int[], own text)
    RETURNS text LANGUAGE sql STABLE PARALLEL SAFE AS $$
        SELECT CASE WHEN observed IS NULL THEN own ELSE concat((
            SELECT string_agg((
                SELECT result FROM episode_steps s
                WHERE (s.namespace_id, s.episode_id, s.position) = (namespace, episode, o.step)
            ), E'\n' ORDER BY o.place)
            FROM unnest(observed) WITH ORDINALITY o (step, place)
        ), own) END
    $$
"""


def upgrade() -> None:
    op.add_column("episodes", sa.Column("bookmark", sa.JSON))
    op.add_column("episode_steps", sa.Column("observed_steps", sa.ARRAY(sa.Integer)))
    op.execute(_WHOLE_OBSERVATION)
