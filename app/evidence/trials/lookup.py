"""Finding the trial that a skill is in, and loading its draws."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.evidence.trials.policy import WITHHOLD_PROVEN, WITHHOLD_UNPROVEN
from app.evidence.trials.statistics import Draws
from app.infra.db.tables import COUNTS_FOR_SUCCESS, NO_SKILL, Draw, Skill, Standing, Trial


@dataclass(frozen=True)
class LoadedDraws:
    draws: Draws
    # The agent model and the time of each draw.
    models: list[str | None]
    times: list[datetime]


def versions_on_trial(skill: Skill) -> tuple[int, int] | None:
    """The version and the baseline that new draws compare. None if nothing is served.

    While there is a candidate, it is compared with the served version, whose own trial against
    having no skill is paused.
    """
    if skill.served_version is None:
        return None
    if skill.candidate_version is None:
        return skill.served_version, NO_SKILL
    return skill.candidate_version, skill.served_version


def ensure_trial(session: Session, skill: Skill, number: int, baseline: int) -> Trial:
    version = {"namespace_id": skill.namespace_id, "skill_id": skill.id, "number": number}
    existing = select(Trial).filter_by(**version, baseline=baseline)
    if trial := session.scalar(existing):
        return trial
    # A version that beat one that helps is known to help too, so it is withheld less often.
    standing = session.scalar(select(Standing.verdict).filter_by(**version))
    proven = baseline == NO_SKILL and standing == "helps"
    withhold = WITHHOLD_PROVEN if proven else WITHHOLD_UNPROVEN
    session.execute(
        insert(Trial).on_conflict_do_nothing(),
        version | {"baseline": baseline, "withhold": withhold},
    )
    return session.scalars(existing).one()


def load_draws(session: Session, trial: Trial) -> LoadedDraws:
    rows = session.execute(
        select(*Draw.__table__.columns)
        .filter_by(namespace_id=trial.namespace_id, trial_id=trial.id)
        .where(COUNTS_FOR_SUCCESS)
        .order_by(Draw.drawn_at, Draw.episode_id)
    ).all()
    draws = Draws(
        shown=np.array([row.shown for row in rows], bool),
        withhold=np.array([row.withhold for row in rows], float),
        success=np.array([row.success for row in rows], float),  # None becomes NaN.
        reported=np.array([row.reported for row in rows], bool),
        principal=np.array([row.principal_id for row in rows], np.int64),
    )
    return LoadedDraws(draws, [row.model for row in rows], [row.drawn_at for row in rows])
