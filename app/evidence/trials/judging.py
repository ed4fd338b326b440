"""The job that reads a trial's draws and acts on the verdict."""

from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy.orm import Session

from app.access import audit
from app.evidence.trials.loading import Rows, load_trial
from app.evidence.trials.lookup import can_draw, is_starved, start_next_round, time_run
from app.evidence.trials.policy import Judgement, Rules, judge, needs_new_trial
from app.evidence.trials.ranking_boost import update_standing
from app.evidence.trials.statistics import Draws
from app.evidence.trials.views import lift_fields, measure_costs
from app.infra.db.tables import NO_SKILL, Namespace, Skill, Trial, Version
from app.infra.registry import Registry
from app.skills import webhooks
from app.skills.decisions import apply_decision
from app.skills.serving import refresh_served
from app.skills.trial_candidates import settle_candidate

_HURTS = "Its trial showed that agents do worse with it than with no skill."
_LOOKS_WORSE = "Its trial measured it worse than the served version, so it waits for a reviewer."
_TURNED = "Recent episodes suggest that it has begun to hurt."


def judge_trial(registry: Registry, *, namespace_id: int, trial_id: int) -> None:
    with registry.db.transaction() as session:
        trial = session.get_one(Trial, (namespace_id, trial_id))
        lock = {"key_share": True}
        skill = session.get_one(Skill, (namespace_id, trial.skill_id), with_for_update=lock)
        session.refresh(trial)
        if trial.ended_at is not None and trial.withhold == 0:
            return
        judging = _Judging(session, skill, trial)
        rows = load_trial(session, trial, stores_predictions=True)
        if trial.ended_at is None:
            judging.weigh(rows)
        elif judging.namespace.trials and needs_new_trial(rows.after(trial.ended_at).draws):
            judging.restart()
        update_standing(session, judging.version.key)


class _Judging:
    """One trial, with all that its verdict can change. The skill must be locked."""

    def __init__(self, session: Session, skill: Skill, trial: Trial) -> None:
        self.session, self.skill, self.trial = session, skill, trial
        self.namespace = session.get_one(Namespace, skill.namespace_id)
        self.version = session.get_one(Version, (skill.namespace_id, skill.id, trial.number))

    def weigh(self, rows: Rows) -> None:
        trial = self.trial
        judgement = judge(rows.draws, self._rules(), trial.withhold)
        trial.verdict, trial.corroborated = judgement.verdict, judgement.corroborated
        # While trials are off, no verdict may be acted on. The trial stays open until they are on
        # again.
        if not self.namespace.trials:
            return
        trial.withhold, trial.exhausted_ids = judgement.withhold, sorted(judgement.exhausted)
        evidence, action = _evidence(trial, judgement, rows.draws.counted), judgement.action
        # Cost never withdraws a version, but a reviewer should see one that only costs more.
        is_unproven = action == "promote" and judgement.verdict != "helps"
        if is_unproven and measure_costs(rows, self.namespace).that_rose():
            action = "refer"

        if action == "withdraw":
            # A withdrawn version goes to nobody, and a reviewer who restores it does so for
            # everybody. The list of harmed principals is therefore cleared.
            trial.harmed_ids = []
        else:
            self._warn(judgement, evidence, is_referred=action == "refer")
        if action == "restart":
            self.restart()
        elif action != "continue":
            trial.ended_at = datetime.now(UTC)
            self._conclude(action, evidence)

    def restart(self) -> None:
        start_next_round(self.session, self.trial)
        self._record("trial.restart", comment=_TURNED)

    def _rules(self) -> Rules:
        is_late = time_run(self.trial) >= timedelta(days=self.namespace.trial_max_days)
        return Rules(
            against_version=self.trial.baseline != NO_SKILL,
            min_principals=self.namespace.trial_min_principals,
            max_episodes=self.namespace.trial_max_episodes,
            out_of_time=is_late or is_starved(self.session, self.skill, self.trial),
            author=self.version.author_id,
        )

    def _warn(self, judgement: Judgement, evidence: dict[str, Any], *, is_referred: bool) -> None:
        """Raises an alert. A dismissed alert returns if more principals are harmed, or if the
        candidate is referred to a reviewer.
        """
        trial = self.trial
        newly_harmed = judgement.harmed.difference(trial.harmed_ids)
        trial.harmed_ids = sorted(newly_harmed.union(trial.harmed_ids))
        is_first = trial.alerted_at is None and judgement.verdict == "hurts"
        is_raised = trial.alerted_at is not None and trial.dismissed_at is None
        if (is_first or newly_harmed or is_referred) and not is_raised:
            trial.alerted_at, trial.dismissed_at = datetime.now(UTC), None
            self._record("trial.alert", evidence=evidence)
            webhooks.announce(self.session, "trial.alert", self.skill, trial.number)

    def _conclude(self, action: str, evidence: dict[str, Any]) -> None:
        session, skill, version, trial = self.session, self.skill, self.version, self.trial
        if trial.baseline == NO_SKILL and action == "withdraw" and version.status == "approved":
            apply_decision(
                session,
                skill,
                version,
                "quarantine",
                reviewer_id=None,
                comment=_HURTS,
                evidence=evidence,
            )
            refresh_served(session, [skill])
        # A reviewer's decision or a newer version may have made the comparison obsolete.
        elif trial.baseline != NO_SKILL and can_draw(self.namespace, skill, trial):
            # A candidate that is worse than the served version may still be better than no skill,
            # so it is set aside and not quarantined.
            settle_candidate(
                session,
                skill,
                version,
                takes_over=action == "promote",
                comment=_LOOKS_WORSE if action == "refer" else None,
                evidence=evidence,
            )
        else:
            self._record("trial.end", evidence=evidence)

    def _record(self, action: str, **detail: Any) -> None:
        audit.record(
            self.session,
            None,
            action,
            namespace_id=self.skill.namespace_id,
            skill=self.skill.name,
            version=self.version.number,
            **detail,
        )


def _evidence(trial: Trial, judgement: Judgement, draws: Draws) -> dict[str, Any]:
    shown = int(draws.shown.sum())
    return lift_fields(judgement.estimate, shown, len(draws) - shown) | {
        "verdict": judgement.verdict,
        "baseline": trial.baseline or None,
        "principals": len(set(draws.principal[draws.reported].tolist())),
    }
