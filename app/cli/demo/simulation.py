"""Demo data that is written straight into the tables: weeks of draws, and a failed job."""

import random
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from sqlalchemy import insert

from app.access import Caller
from app.cli.demo.story import TrialPlan
from app.episodes.ownership import claim
from app.evidence.trials.judging import judge_trial
from app.evidence.trials.lookup import ensure_trial
from app.evidence.trials.policy import WITHHOLD_UNPROVEN
from app.infra import jobs
from app.infra.db.tables import HOLDOUT, NO_SKILL, Draw
from app.infra.job_types import MeasureHealth
from app.infra.registry import Registry
from app.skills.lookup import SkillPath, find_skill

HOLDOUT_SHARE = 0.3
_HOLDOUT_EPISODES = 1000
_TRIAL_LENGTH = timedelta(days=14)


def model_of(agent: int) -> str:
    return "example-model-large" if agent % 2 else "example-model-small"


def simulate_trial(
    registry: Registry, agents: Mapping[int, Caller], path: SkillPath, plan: TrialPlan
) -> None:
    """The draws are made up. The verdict, and what follows from it, are the registry's own."""
    chance, began = random.Random(path.name), datetime.now(UTC) - _TRIAL_LENGTH
    with registry.db.transaction() as session:
        skill = find_skill(session, agents[1], path)
        trial = ensure_trial(session, skill, skill.newest_version, NO_SKILL)
        trial.started_at = began
        draws = []
        for count in range(1, plan.episodes + 1):
            agent, shown = chance.choice(list(plan.rates)), chance.random() >= WITHHOLD_UNPROVEN
            moment = began + _TRIAL_LENGTH * count / plan.episodes
            draws.append(
                {
                    "namespace_id": skill.namespace_id,
                    # No real episode has such an id.
                    "episode_id": -count,
                    "skill_id": skill.id,
                    "trial_id": trial.id,
                    "shown": shown,
                    "withhold": WITHHOLD_UNPROVEN,
                    "principal_id": agents[agent].principal_id,
                    "model": model_of(agent),
                    "drawn_at": moment,
                    "deadline": moment,
                    "success": chance.random() < (plan.rates[agent] if shown else plan.without),
                    "reported": True,
                }
            )
        session.execute(insert(Draw), draws)
    judge_trial(registry, namespace_id=skill.namespace_id, trial_id=trial.id)


def simulate_holdout(registry: Registry, agents: Mapping[int, Caller], namespace_id: int) -> None:
    """Makes up episodes in which skills add 15 points of success and use 20% more tokens."""
    chance, began, draws = random.Random(0), datetime.now(UTC) - _TRIAL_LENGTH, []
    for count in range(1, _HOLDOUT_EPISODES + 1):
        shown, moment = chance.random() >= HOLDOUT_SHARE, began + count * timedelta(minutes=5)
        draws.append(
            {
                "namespace_id": namespace_id,
                "episode_id": -count,
                "skill_id": HOLDOUT,
                "trial_id": HOLDOUT,
                "shown": shown,
                "withhold": HOLDOUT_SHARE,
                "principal_id": chance.choice(list(agents.values())).principal_id,
                "drawn_at": moment,
                "deadline": moment,
                "success": chance.random() < (0.75 if shown else 0.6),
                "reported": True,
                "tokens": round(chance.lognormvariate(11, 0.5) * (1.2 if shown else 1)),
                "seconds": chance.lognormvariate(4.5, 0.5),
            }
        )
    with registry.db.transaction() as session:
        session.execute(insert(Draw), draws)


def simulate_silent_run(registry: Registry, agent: Caller, namespace_id: int) -> None:
    """An episode that began yesterday, and never said how it ended."""
    began = datetime.now(UTC) - timedelta(days=1)
    with registry.db.transaction() as session:
        episode = claim(session, agent, [], namespace_id, "example-silent-run")
        episode.task, episode.started_at = "Swap the raincoat for a smaller one", began
        session.add(
            Draw(
                namespace_id=namespace_id,
                episode_id=episode.id,
                skill_id=HOLDOUT,
                trial_id=HOLDOUT,
                shown=True,
                withhold=HOLDOUT_SHARE,
                principal_id=agent.principal_id,
                drawn_at=began,
                deadline=began + timedelta(hours=2),
                success=False,
            )
        )


def simulate_failed_job(registry: Registry, namespace_id: int) -> None:
    """The failed job is of a real kind, so retrying it in the console succeeds."""
    with registry.db.transaction() as session:
        jobs.record_failure(session, MeasureHealth(namespace_id=namespace_id), attempts=10)
