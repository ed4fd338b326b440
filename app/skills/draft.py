"""The slow part of publishing, done before the transaction: checks and embedding."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from app.access import Caller
from app.infra.db.tables import Namespace
from app.infra.providers.syntax import check_syntax
from app.infra.registry import Registry
from app.skill_format import SKILL_MD, File, Finding, Notice, Package, scan
from app.skill_format.generality import generality_notices
from app.skills import search_index
from app.skills.call_checks import ResolvedCalls, findings_in_steps, resolve_calls
from app.skills.origins import Origin
from app.skills.similar import find_similar
from app.wire import Message

_PROSE_SUFFIXES = (".md", ".mdx", ".txt", ".rst")
_MAX_EXTRA_BYTES = 64 * 1024


@dataclass(frozen=True)
class Draft:
    namespace: Namespace
    package: Package
    author_model: str | None
    origin: Origin | None
    findings: list[Finding]
    features: search_index.Features
    similar: list[dict[str, Any]]
    calls: ResolvedCalls

    @cached_property
    def advice(self) -> list[Notice]:
        """Advice is for an author, so a version that the registry derived gets none."""
        return [] if self.origin else generality_notices(self.package)

    @property
    def warnings(self) -> list[Message]:
        notices = (*self.package.warnings, *self.advice)
        return [Message.model_validate(notice) for notice in notices]


def prepare(
    registry: Registry,
    caller: Caller,
    namespace: Namespace,
    package: Package,
    author_model: str | None,
    origin: Origin | None = None,
) -> Draft:
    calls = resolve_calls(registry, caller, namespace, package)
    findings = check(package)
    findings += findings_in_steps(calls, findings)
    features = search_index.analyse(registry, searchable_text(package))
    similar = find_similar(registry, caller, namespace.id, package.name, features)
    return Draft(namespace, package, author_model, origin, findings, features, similar, calls)


def check(package: Package) -> list[Finding]:
    return (check_syntax(package.files) if package.kind == "code" else []) + scan(package.files)


def searchable_text(package: Package) -> search_index.SkillText:
    return search_index.SkillText(
        name=package.name,
        title=package.title,
        description=package.full_description,
        body=package.body,
        extra=extra_text(package.files),
    )


def extra_text(files: Sequence[File]) -> str:
    """As much of the text files beside SKILL.md as is searched, prose first."""
    others = [file for file in files if file.path != SKILL_MD]
    others.sort(key=lambda file: not file.path.lower().endswith(_PROSE_SUFFIXES))
    extra = bytearray()
    for file in others:
        start = file.content[: max(0, _MAX_EXTRA_BYTES - len(extra))]
        if start and b"\0" not in start:
            extra += start + b"\n"
    return extra.decode(errors="ignore")
