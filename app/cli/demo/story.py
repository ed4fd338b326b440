"""The shape of shop.yaml."""

from importlib.resources import files
from typing import Any

import yaml
from pydantic import BaseModel

from app.infra.db.tables import Outcome
from app.skills.review import Verdict
from app.skills.submission import Submission


class TrialPlan(BaseModel):
    episodes: int
    without: float
    rates: dict[int, float]


class Reports(BaseModel):
    agents: list[int]
    outcome: Outcome
    note: str | None = None
    task: str | None = None


class EvalCase(BaseModel):
    prompt: str
    # The right answer holds this text. Without one, the skill should stay away from the prompt.
    fact: str | None = None


class ExampleSkill(Submission):
    author: int
    is_mirrored: bool = False
    cases: list[EvalCase] = []  # noqa: RUF012
    # What the reviewer does with it next.
    verdict: Verdict | None = None
    is_retired: bool = False
    merged_into: str | None = None
    trial: TrialPlan | None = None
    reports: list[Reports] = []  # noqa: RUF012


class EpisodeTemplate(BaseModel):
    task: str
    items: list[str]
    steps: list[dict[str, Any]]


class Story(BaseModel):
    served: list[ExampleSkill]
    pending: list[ExampleSkill]
    withdrawn: list[ExampleSkill]
    episodes: list[EpisodeTemplate]
    coding_sessions: EpisodeTemplate
    tasks: list[str]


def read_story() -> Story:
    return Story.model_validate(yaml.safe_load((files(__package__) / "shop.yaml").read_bytes()))
