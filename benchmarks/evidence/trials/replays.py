"""Scenarios whose tasks and rates of success are those of real agents' runs."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from app.evidence.trials.prediction import UNKNOWN, fingerprint, name_key
from benchmarks.evidence.trials.model import Scenario, Tasks
from benchmarks.support import data

_LOSS = 0.2


def scenarios(folder: Path) -> dict[str, Scenario]:
    harmful, supabase = _airline(folder), _supabase(folder)
    neutral = replace(harmful, with_skill=harmful.without)
    no_model = replace(supabase, model=np.full_like(supabase.model, UNKNOWN))
    lift = 100 * (supabase.with_skill - supabase.without).mean()
    return {
        "Costs 20 points, on tau airline's recurring tasks": Scenario(tasks=harmful),
        "The same, with four earlier runs of each task": Scenario(tasks=harmful, earlier_runs=4),
        "Neutral, on those tasks with earlier runs": Scenario(tasks=neutral, earlier_runs=4),
        f"Supabase replayed ({lift:+.1f} points)": Scenario(tasks=supabase),
        "The same, with the model named only at the end": Scenario(tasks=no_model),
    }


def _airline(folder: Path) -> Tasks:
    runs = defaultdict(list)
    for row in data.read(folder, "episodes/tau-airline"):
        runs[row["task"]].append(row["success"])
    rates = np.array([np.mean(outcomes) for outcomes in runs.values()])
    # A task that always fails can lose nothing, so the skill spoils a share of the successes.
    with_skill = rates * (1 - _LOSS / rates.mean())
    tasks = np.array([fingerprint(task) for task in runs])
    return Tasks(rates, with_skill, tasks, np.full_like(tasks, UNKNOWN))


def _supabase(folder: Path) -> Tasks:
    """Each pair of a task and a configuration is one kind of episode.

    The product sees its text and its model, but not the rest of the configuration.
    """
    outcomes, known = defaultdict(list), {}
    for row in data.read(folder, "outcomes/supabase"):
        cell = row["config"], row["task_id"]
        outcomes[cell, row["arm"]].append(row["success"])
        known[cell] = fingerprint(row["task"]), name_key(row["model"])
    cells = [cell for cell in known if outcomes[cell, "with"] and outcomes[cell, "without"]]
    without, with_skill = (
        np.array([np.mean(outcomes[cell, arm]) for cell in cells]) for arm in ("without", "with")
    )
    return Tasks(without, with_skill, *np.array([known[cell] for cell in cells]).T)
