"""Trials get rounds, pauses and costs, and namespaces a hold-out. Running trials go on."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0024"
down_revision = "0023"

# A verdict of harm that too few principals backed used to end a trial and change nothing.
_REOPEN_UNCONFIRMED = """
    UPDATE trials t SET ended_at = NULL, withhold = 0.5
    FROM versions v
    WHERE (v.namespace_id, v.skill_id, v.number) = (t.namespace_id, t.skill_id, t.number)
      AND t.ended_at IS NOT NULL AND t.baseline = 0 AND t.verdict = 'hurts' AND NOT t.corroborated
      AND v.status = 'approved' AND v.decided_at < t.alerted_at
"""
_WATCH_ENDED = """
    UPDATE trials SET withhold = 0.1
    WHERE ended_at IS NOT NULL AND baseline = 0 AND verdict <> 'hurts'
"""
# Pauses were not recorded, so a paused trial is taken to have run until its last draw.
_STOP_CLOCKS = """
    UPDATE trials t SET paused_after = coalesce((
        SELECT max(drawn_at) - t.started_at FROM draws
        WHERE (namespace_id, trial_id) = (t.namespace_id, t.id)), interval '0')
    FROM skills s JOIN namespaces n ON n.id = s.namespace_id
    WHERE (s.namespace_id, s.id) = (t.namespace_id, t.skill_id) AND t.ended_at IS NULL
      AND NOT (n.trials
               AND t.number IS NOT DISTINCT FROM coalesce(s.candidate_version, s.served_version))
"""
_JUDGE_AGAIN = """
    INSERT INTO procrastinate_jobs (queue_name, task_name, lock, args)
    SELECT 'urgent', 'judge_trial',
           format('judge_trial {"namespace_id": %s, "trial_id": %s}', namespace_id, id),
           jsonb_build_object('namespace_id', namespace_id, 'trial_id', id)
    FROM trials WHERE ended_at IS NULL AND verdict <> 'unknown'
"""


def upgrade() -> None:
    op.add_column("namespaces", sa.Column("holdout", sa.Double, server_default="0", nullable=False))
    op.add_column("episodes", sa.Column("score", sa.Double))
    _change_trials()
    _change_draws()
    for statement in (_REOPEN_UNCONFIRMED, _WATCH_ENDED, _STOP_CLOCKS, _JUDGE_AGAIN):
        op.execute(statement)


def _change_trials() -> None:
    for column in (
        sa.Column("round", sa.Integer, server_default="1", nullable=False),
        sa.Column("harmed_ids", ARRAY(sa.Integer), server_default="{}", nullable=False),
        sa.Column("exhausted_ids", ARRAY(sa.Integer), server_default="{}", nullable=False),
        sa.Column("paused_after", sa.Interval),
        sa.Column("paused_for", sa.Interval, server_default="0", nullable=False),
        sa.Column("dismissed_at", sa.DateTime(timezone=True)),
    ):
        op.add_column("trials", column)
    pair = ["namespace_id", "skill_id", "number", "baseline"]
    op.drop_constraint("trials_namespace_id_skill_id_number_baseline_key", "trials")
    op.create_unique_constraint(None, "trials", [*pair, "round"])


def _change_draws() -> None:
    for column in (
        sa.Column("knew_model", sa.Boolean, server_default="false", nullable=False),
        sa.Column("task_fingerprint", sa.BigInteger),
        # Stored draws were judged with this prediction, in effect. New ones get their own.
        sa.Column("expected", sa.Double, server_default="0.5"),
        sa.Column("score", sa.Double),
        sa.Column("reported_at", sa.DateTime(timezone=True)),
        sa.Column("tokens", sa.BigInteger),
        sa.Column("seconds", sa.Double),
        sa.Column("dollars", sa.Double),
    ):
        op.add_column("draws", column)
    op.alter_column("draws", "expected", server_default=None)
    op.drop_constraint("draws_namespace_id_trial_id_fkey", "draws")
    op.drop_constraint("draws_pkey", "draws")
    op.create_primary_key(None, "draws", ["namespace_id", "episode_id", "skill_id", "trial_id"])
    op.drop_index("draws_deadline_idx", "draws")
    is_open = sa.text("success IS NULL AND score IS NULL")
    op.create_index("draws_deadline_idx", "draws", ["deadline"], postgresql_where=is_open)
