"""Cases and checks, in one form for every file format."""

from dataclasses import dataclass, field
from typing import Literal

from app.skill_format.model import Notice

CheckKind = Literal["prose", "pattern", "tool_used", "tool_order", "file_exists"]
Target = Literal["answer", "actions", "files"]


class Unreadable(Exception):
    """Its message names the cause, and completes "... was not read: "."""


@dataclass(frozen=True)
class Check:
    text: str
    kind: CheckKind = "prose"
    # A regular expression, or for `file_exists` a glob.
    pattern: str = ""
    # How many matches, calls or files there must be.
    least: int = 1
    most: int | None = None
    target: Target = "answer"
    # With the target `files`, the one file to look in.
    path: str = ""
    # For `tool_used`, the tool whose calls are counted. For `tool_order`, two tools in the required
    # order.
    tools: tuple[str, ...] = ()
    weight: float = 1
    # Whether the author marked the check as one that only an attempt with the skill can pass.
    with_only: bool = False


@dataclass(frozen=True)
class Case:
    id: str
    prompt: str
    expected: str = ""
    checks: tuple[Check, ...] = ()
    # Paths in the skill's folder.
    files: tuple[str, ...] = ()
    # Whether this is a prompt for which the skill should not be used.
    is_negative: bool = False
    # Other skills that the author accepts for this prompt.
    also_fits: tuple[str, ...] = ()


@dataclass
class Suite:
    cases: list[Case] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)

    def warn(self, what: str, cause: object) -> None:
        self.warnings.append(Notice("evals_unreadable", f"{what} was not read: {cause}."))
