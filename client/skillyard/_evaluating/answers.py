"""The result of an eval's step, and the interface of whatever takes the step."""

from dataclasses import dataclass, field
from typing import Protocol

from skillyard.models import EvalStep


@dataclass
class Answer:
    output: str = ""
    error: str | None = None
    calls: list[dict[str, str]] = field(default_factory=list)
    files: list[dict[str, str]] = field(default_factory=list)
    model: str | None = None
    tokens: int | None = None
    seconds: float | None = None
    cost_usd: float | None = None


class Answerer(Protocol):
    # `name` is stored with the eval run. `mode` tells the registry what kind of answerer this is:
    # `chat`, `command` or `agent`.
    name: str
    mode: str

    def answer(self, step: EvalStep) -> Answer:
        """Takes one step. A failure is returned in the answer's `error`, and is not raised."""

    def stop(self) -> None:
        """End whatever is under way."""


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length // 2]}\n[…]\n{text[-length // 2 :]}"
