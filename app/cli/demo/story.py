"""The shape of shop.yaml."""

from importlib.resources import files
from typing import Any

import yaml
from pydantic import BaseModel

from app.infra.db.tables import Outcome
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


class ExampleSkill(Submission):
    author: int
    trial: TrialPlan | None = None
    reports: list[Reports] = []  # noqa: RUF012


class EpisodeTemplate(BaseModel):
    task: str
    items: list[str]
    steps: list[dict[str, Any]]


class Story(BaseModel):
    served: list[ExampleSkill]
    pending: list[ExampleSkill]
    episodes: list[EpisodeTemplate]
    tasks: list[str]


def read_story() -> Story:
    return Story.model_validate(yaml.safe_load((files(__package__) / "shop.yaml").read_bytes()))
