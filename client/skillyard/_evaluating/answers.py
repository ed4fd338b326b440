"""What came of one step, and who can take one."""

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
    # Its name in the stored run, and the registry's word for what it can do.
    name: str
    mode: str

    def answer(self, step: EvalStep) -> Answer:
        """A failure is an answer with an `error`."""

    def stop(self) -> None:
        """End whatever is under way."""


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length // 2]}\n[…]\n{text[-length // 2 :]}"
