"""Drawing an episode's arms in one namespace: in the hold-out, then in each skill's trials."""

import secrets
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import BigInteger, Interval, any_, bindparam, case, func, insert, select
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Session

from app.episodes.trial_outcomes import known_costs
from app.evidence.trials.lookup import pairs_on_trial, start_trial
from app.evidence.trials.policy import WITHHOLD_WATCHING, arm_chances
from app.evidence.trials.prediction import fingerprint
from app.infra.db.tables import HOLDOUT, NO_SKILL, OF_TRIAL, Draw, Episode, Namespace, Skill, Trial

_chance = secrets.SystemRandom()

# Building these statements takes longer than running them, so they are built once.
_DRAWN = (
    select(Draw.skill_id, Draw.shown, case((Draw.shown, Trial.number), else_=Trial.baseline))
    .outerjoin_from(Draw, Trial, OF_TRIAL)
    .where(Draw.namespace_id == bindparam("place"), Draw.episode_id == bindparam("episode"))
)
_TRIALS = (
    select(Trial)
    .where(Trial.namespace_id == bindparam("place"))
    .where(Trial.skill_id == any_(bindparam("skills", type_=ARRAY(BigInteger))))
    .order_by(Trial.round)
)
_ADD_DRAW = insert(Draw).values(deadline=func.now() + bindparam("patience", type_=Interval))


class Lottery:
    """Needs the episode's lock."""

    def __init__(
        self,
        session: Session,
        namespace: Namespace,
        episode: Episode,
        same_id: Sequence[Episode],
        task: str | None,
    ) -> None:
        self._session, self._namespace, self._episode = session, namespace, episode
        # An episode with no task was only created to hold draws in this namespace. Its outcome
        # comes from the episode with the same id in another namespace.
        self._parts = same_id if episode.is_stub else [episode]
        self._task = next((part.task for part in self._parts if part.task), None)
        self._query = task
        self._has_ended = any(p.success is not None or p.score is not None for p in self._parts)
        self._new: list[dict[str, Any]] = []

    def numbers(self, skills: Sequence[Skill]) -> dict[int, int | None]:
        """By skill id: a version's number, NO_SKILL, or None for whatever is served."""
        place = {"place": self._namespace.id}
        drawn = self._session.execute(_DRAWN, place | {"episode": self._episode.id}).all()
        # An agent can read an installed skill without us, so no draw can withhold it.
        installed = set(self._episode.installed_skill_ids or ())
        free = {skill.id for skill in skills} - installed

        numbers: dict[int, int | None] = {}
        if free and self._is_held_out({skill_id: shown for skill_id, shown, _ in drawn}):
            numbers = dict.fromkeys(free, NO_SKILL)
        elif self._namespace.trials:
            numbers = {skill_id: number for skill_id, _, number in drawn if skill_id in free}
        undecided = [skill for skill in skills if skill.id not in numbers]
        if undecided and self._namespace.trials:
            trials = defaultdict(list)
            wanted = place | {"skills": [skill.id for skill in undecided]}
            for trial in self._session.scalars(_TRIALS, wanted):
                trials[trial.skill_id].append(trial)
            for skill in undecided:
                numbers[skill.id] = self._number(skill, trials[skill.id], skill.id in free)
        if self._new:
            common = self._known_now()
            self._session.connection().execute(_ADD_DRAW, [common | draw for draw in self._new])
        return numbers

    def _is_held_out(self, shown_by_skill: dict[int, bool]) -> bool:
        share = self._namespace.holdout
        # An episode that has draws from before the hold-out began may already have had a skill.
        if not share or shown_by_skill or self._has_ended:
            return bool(share) and not shown_by_skill.get(HOLDOUT, True)
        shown = _chance.random() >= share
        self._add(HOLDOUT, HOLDOUT, shown, share)
        return not shown

    def _number(self, skill: Skill, trials: Sequence[Trial], can_withhold: bool) -> int | None:
        owner = self._episode.owner_id
        harmful = {(trial.number, trial.baseline) for trial in trials if owner in trial.harmed_ids}
        if (skill.served_version, NO_SKILL) in harmful:
            return NO_SKILL
        if self._has_ended or not can_withhold or skill.served_version is None:
            return None
        latest = {(trial.number, trial.baseline): trial for trial in trials}
        served, *candidate = (
            latest.get(pair) or start_trial(self._session, skill, *pair)
            for pair in pairs_on_trial(skill)
            if pair not in harmful
        )
        shares = {trial: self._share(trial) for trial in (served, *candidate)}
        nothing, incumbent, _ = arm_chances(shares[served], sum(shares[t] for t in candidate))
        luck = _chance.random()
        if luck < nothing:
            number = NO_SKILL
        else:
            number = served.number if luck < nothing + incumbent else [*shares][-1].number
        for trial, share in shares.items():
            if share and number in (trial.number, trial.baseline):
                self._add(skill.id, trial.id, number == trial.number, share)
        return number

    def _share(self, trial: Trial) -> float:
        """The share of this episode's draws in the trial that get the baseline.

        A principal that has used a whole trial budget alone would drown out the others. So the
        skill is seldom withheld from it, and it takes no part in a candidate's trial.
        """
        if self._episode.owner_id not in trial.exhausted_ids:
            return trial.withhold
        return min(trial.withhold, WITHHOLD_WATCHING) if trial.baseline == NO_SKILL else 0

    def _add(self, skill_id: int, trial_id: int, shown: bool, withhold: float) -> None:
        self._new.append(
            {"skill_id": skill_id, "trial_id": trial_id, "shown": shown, "withhold": withhold}
        )

    def _known_now(self) -> dict[str, Any]:
        expects_outcome = all(part.expects_outcome for part in self._parts)
        # A coding session's prompts are searched and not stored, so they leave no fingerprint.
        task = self._task or (self._query if expects_outcome else None)
        model = next((part.model for part in self._parts if part.model), None)
        patience = timedelta(seconds=self._namespace.episode_deadline_seconds)
        return {
            "namespace_id": self._namespace.id,
            "episode_id": self._episode.id,
            "principal_id": self._episode.owner_id,
            "model": model,
            "knew_model": model is not None,
            "task_fingerprint": fingerprint(task) if task else None,
            "patience": patience if expects_outcome else None,
            **known_costs(self._episode),
        }
