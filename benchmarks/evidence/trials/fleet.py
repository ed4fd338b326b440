"""A fleet's success under four ways of choosing a skill, in a library of mixed worth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from app.evidence.trials.policy import trial_boost
from benchmarks.evidence.trials.model import Scenario, SimulatedTrial
from benchmarks.support.harness import print_table

EPISODES = 6000
LOOK_EVERY = 25
# Half of the tasks have a success rate this much lower than usual, and half this much higher.
DIFFICULTY = 0.2
# Each kind of skill, with its share of the library.
SKILLS = (
    (Scenario(lift=0.15), 0.40),
    (Scenario(), 0.30),
    (Scenario(lift=-0.2), 0.25),
    (Scenario(crashes=0.5), 0.05),
)


@dataclass(frozen=True)
class TaskType:
    """Tasks for which one to three skills are found."""

    skills: Sequence[Scenario]
    # For each episode: how much harder its task is than usual, and each skill's relevance to it.
    harder: Sequence[float]
    relevance: Sequence[Sequence[float]]


Policy = Callable[[TaskType, np.random.Generator], list[bool]]


def report(task_types: int) -> None:
    policies: dict[str, Policy] = {
        "No memory": _no_memory,
        "The most relevant skill": _most_relevant,
        "Relevance weighted by success share": _by_success_share,
        "Skillyard's trials": _with_trials,
    }
    types = [_task_type(np.random.default_rng([0, seed])) for seed in range(task_types)]
    table = []
    for name, policy in policies.items():
        outcomes = np.array(
            [policy(each, np.random.default_rng([1, seed])) for seed, each in enumerate(types)]
        )
        periods = (outcomes[:, :1000], outcomes[:, -1000:], outcomes)
        table.append([name, *(f"{period.mean():.1%}" for period in periods)])
    title = f"Simulated fleet ({task_types} kinds of task, {EPISODES:,} episodes each)"
    print_table([title, "First 1,000", "Last 1,000", "All"], table)


def _task_type(random: np.random.Generator) -> TaskType:
    chosen = random.choice(len(SKILLS), random.integers(1, 4), p=[share for _, share in SKILLS])
    hard = random.integers(0, 2, EPISODES)
    # A skill may be found mostly for hard tasks or for easy ones, which makes its raw success rate
    # misleading.
    relevance = random.uniform(0.7, 1, (2, len(chosen)))[hard]
    relevance += random.normal(0, 0.03, relevance.shape)
    harder = (2 * hard - 1) * DIFFICULTY
    return TaskType([SKILLS[at][0] for at in chosen], harder.tolist(), relevance.tolist())


def _no_memory(tasks: TaskType, random: np.random.Generator) -> list[bool]:
    return [bool(Scenario().outcome(random, False, harder)) for harder in tasks.harder]


def _most_relevant(tasks: TaskType, random: np.random.Generator) -> list[bool]:
    return [
        bool(tasks.skills[_best(relevance)].outcome(random, True, harder))
        for harder, relevance in zip(tasks.harder, tasks.relevance, strict=True)
    ]


def _by_success_share(tasks: TaskType, random: np.random.Generator) -> list[bool]:
    """SkillClaw's rule: relevance times 0.3 + 0.7 x the share of reports that are successes."""
    successes, reports = [1] * len(tasks.skills), [2] * len(tasks.skills)
    outcomes = []
    for harder, relevance in zip(tasks.harder, tasks.relevance, strict=True):
        at = _best([r * (0.3 + 0.7 * successes[i] / reports[i]) for i, r in enumerate(relevance)])
        outcome = tasks.skills[at].outcome(random, True, harder)
        successes[at] += bool(outcome)
        reports[at] += outcome is not None
        outcomes.append(bool(outcome))
    return outcomes


def _with_trials(tasks: TaskType, random: np.random.Generator) -> list[bool]:
    trials = [SimulatedTrial(skill, random) for skill in tasks.skills]
    boosts = [0.0] * len(trials)
    outcomes = []
    for now, (harder, relevance) in enumerate(zip(tasks.harder, tasks.relevance, strict=True), 1):
        trial = trials[_best([r + boost for r, boost in zip(relevance, boosts, strict=True)])]
        if trial.withdrawn:
            outcomes.append(bool(Scenario().outcome(random, False, harder)))
        else:
            outcomes.append(trial.run_episode(now, harder))
        if now % LOOK_EVERY == 0:
            for at, each in enumerate(trials):
                if not each.ended:
                    each.look(now)
                    boosts[at] = _boost(each)
    return outcomes


def _boost(trial: SimulatedTrial) -> float:
    if trial.withdrawn:
        return -np.inf
    judgement = trial.judgement
    return trial_boost(judgement.verdict) if judgement and judgement.corroborated else 0.0


def _best(scores: Sequence[float]) -> int:
    return scores.index(max(scores))
