"""The job that reads a trial's draws and acts on the verdict."""

from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy.orm import Session

from app.access import audit
from app.evidence.trials.lookup import load_draws, versions_on_trial
from app.evidence.trials.policy import Judgement, Rules, judge
from app.evidence.trials.ranking_boost import update_standing
from app.evidence.trials.statistics import Draws
from app.infra.db.tables import NO_SKILL, Namespace, Skill, Trial, Version
from app.infra.registry import Registry
from app.skills import webhooks
from app.skills.decisions import apply_decision
from app.skills.serving import refresh_served
from app.skills.trial_candidates import settle_candidate


def judge_trial(registry: Registry, *, namespace_id: int, trial_id: int) -> None:
    with registry.db.transaction() as session:
        trial = session.get_one(Trial, (namespace_id, trial_id))
        lock = {"key_share": True}
        skill = session.get_one(Skill, (namespace_id, trial.skill_id), with_for_update=lock)
        session.refresh(trial)
        namespace = session.get_one(Namespace, namespace_id)
        version = session.get_one(Version, (namespace_id, skill.id, trial.number))
        if trial.ended_at is not None:
            return

        now = datetime.now(UTC)
        rules = Rules(
            against_version=trial.baseline != NO_SKILL,
            min_principals=namespace.trial_min_principals,
            max_episodes=namespace.trial_max_episodes,
            out_of_time=now >= trial.started_at + timedelta(days=namespace.trial_max_days),
            author=version.author_id,
        )
        draws = load_draws(session, trial).draws
        judgement = judge(draws, rules, trial.withhold)
        trial.verdict, trial.corroborated = judgement.verdict, judgement.corroborated
        # While trials are off, no verdict may be acted on. The trial stays open until they are on
        # again.
        if namespace.trials:
            trial.withhold = judgement.withhold
            if judgement.action in ("withdraw", "promote", "end"):
                trial.ended_at = now
            _act(session, skill, version, trial, judgement, _evidence(trial, judgement, draws))
        update_standing(session, version.key)


def _act(
    session: Session,
    skill: Skill,
    version: Version,
    trial: Trial,
    judgement: Judgement,
    evidence: dict[str, Any],
) -> None:
    def record(action: str) -> None:
        audit.record(
            session,
            None,
            action,
            namespace_id=skill.namespace_id,
            skill=skill.name,
            version=version.number,
            evidence=evidence,
        )

    action = judgement.action
    if judgement.verdict == "hurts" and action != "withdraw" and trial.alerted_at is None:
        trial.alerted_at = datetime.now(UTC)
        record("trial.alert")
        webhooks.announce(session, "trial.alert", skill, version.number)
    if trial.ended_at is None:
        return

    if trial.baseline == NO_SKILL and action == "withdraw" and version.status == "approved":
        comment = "Its trial showed that agents do worse with it than with no skill."
        apply_decision(
            session,
            skill,
            version,
            "quarantine",
            reviewer_id=None,
            comment=comment,
            evidence=evidence,
        )
        refresh_served(session, [skill])
    elif trial.baseline != NO_SKILL and _decides_rollout(skill, version, trial):
        # A candidate that is worse than the served version may still be better than no skill, so it
        # is set aside and not quarantined.
        won = action == "promote"
        settle_candidate(session, skill, version, takes_over=won, evidence=evidence)
    else:
        record("trial.end")


def _decides_rollout(skill: Skill, version: Version, trial: Trial) -> bool:
    """False if a reviewer's decision or a newer version has made this comparison obsolete."""
    return version.rollout == "candidate" and versions_on_trial(skill) == (
        trial.number,
        trial.baseline,
    )


def _evidence(trial: Trial, judgement: Judgement, draws: Draws) -> dict[str, Any]:
    lift, low, high = judgement.estimate
    return {
        "verdict": judgement.verdict,
        "baseline": trial.baseline or None,
        "lift": None if lift is None else round(lift, 4),
        "interval": [round(low, 4), round(high, 4)],
        "shown": int(draws.shown.sum()),
        "withheld": int((~draws.shown).sum()),
        "principals": len(set(draws.principal[draws.reported].tolist())),
    }
