"""The values that this package hands to the rest of the server."""

from dataclasses import dataclass
from typing import Literal, Self

from app.settings import Settings
from app.skill_format.files import File
from app.skill_format.workflows import Workflow

Kind = Literal["text", "workflow", "code", "rule"]
Granularity = Literal["subtask", "task"]


@dataclass(frozen=True)
class Limits:
    skill_md_bytes: int
    skill_bytes: int
    files: int
    nesting: int

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        return cls(
            skill_md_bytes=settings.max_skill_md_bytes,
            skill_bytes=settings.max_skill_bytes,
            files=settings.max_skill_files,
            nesting=settings.max_nesting,
        )


@dataclass(frozen=True)
class Notice:
    """One repair, or one thing that was dropped."""

    code: str
    message: str


@dataclass(frozen=True)
class Finding:
    rule: str
    blocking: bool
    file: str
    line: int
    message: str
    excerpt: str
    """Never shows a secret; hidden characters are made visible."""


@dataclass(frozen=True)
class Package:
    """A valid Agent Skills folder, with what the registry needs to know about it."""

    name: str
    source_name: str
    """The name or sentence that `name` was derived from. It equals `name` if that was valid."""
    title: str | None
    description: str
    """As served: at most 1,024 UTF-16 units."""
    full_description: str
    body: str
    kind: Kind
    granularity: Granularity | None
    files: tuple[File, ...]
    original: bytes | None
    """The SKILL.md as it was sent, when the served one differs."""
    warnings: tuple[Notice, ...]
    digest: str
    permissions: frozenset[str]
    """The skill's permissions: one hash for each thing that an agent would start without asking."""
    has_tests: bool
    workflow: Workflow | None
