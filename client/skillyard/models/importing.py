from typing import Any

from skillyard.models.base import Finding, Message, Model
from skillyard.models.skills import Published


class Refused(Model):
    """The error that publishing this skill alone would have raised."""

    status: int
    code: str
    detail: str
    extra: dict[str, Any] = {}


class Imported(Model):
    published: Published | None = None
    refused: Refused | None = None


class ImportResults(Model):
    results: list[Imported]


class Previewed(Model):
    name: str | None = None
    digest: str | None = None
    warnings: list[Message] = []
    findings: list[Finding] = []
    refused: Refused | None = None


class PreviewResults(Model):
    results: list[Previewed]


class NewerRevision(Model):
    version: int
    status: str
    base_version: int


class Following(Model):
    repository: str
    path: str
    fingerprint: str
    state: str
    """`present`; or, once it is deleted there, `proposed`, `retired` or `decided` by a reviewer."""
    version: int
    name: str
    status: str | None = None
    revision: NewerRevision | None = None
    """A change in the registry that the source lacks."""


class SourcedSkill(Model):
    namespace: str
    name: str
    other_names: list[str] = []
    served_version: int | None = None
    pinned_version: int | None = None
    retired: bool
    made_in_registry: bool = False
    follows: Following | None = None


class Removed(Model):
    retired: list[str] = []
    proposed: list[str] = []
