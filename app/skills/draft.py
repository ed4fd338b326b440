"""The slow part of publishing, done before the transaction: checks and embedding."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from app.access import Caller
from app.errors import SkillyardError
from app.infra.db.tables import Namespace
from app.infra.providers.syntax import check_syntax
from app.infra.registry import Registry
from app.skill_format import SKILL_MD, File, Finding, Notice, Package, scan
from app.skill_format.evals import Case, Suite, is_eval_file, read_suite
from app.skill_format.generality import generality_notices
from app.skills import search_index
from app.skills.call_checks import ResolvedCalls, findings_in_steps, resolve_calls
from app.skills.eval_prompts import prompts_to_index
from app.skills.mirroring.views import SentSource
from app.skills.origins import Origin
from app.skills.similar import find_similar
from app.wire import Message

_PROSE_SUFFIXES = (".md", ".mdx", ".txt", ".rst")
_MAX_EXTRA_BYTES = 64 * 1024


@dataclass(frozen=True)
class Incoming:
    """A package, with what its sender says about it."""

    package: Package
    base_version: int | None = None
    author_model: str | None = None
    origin: Origin | None = None
    source: SentSource | None = None


@dataclass(frozen=True, kw_only=True)
class Draft(Incoming):
    namespace: Namespace
    findings: list[Finding]
    features: search_index.Features
    similar: list[search_index.Similar]
    calls: ResolvedCalls
    evals: Suite

    @cached_property
    def advice(self) -> list[Notice]:
        """Advice is for an author, so a version that the registry derived gets none."""
        return [] if self.origin else generality_notices(self.package)

    @property
    def warnings(self) -> list[Message]:
        notices = (*self.package.warnings, *self.evals.warnings, *self.advice)
        return [Message.model_validate(notice) for notice in notices]


def prepare(registry: Registry, caller: Caller, namespace: Namespace, incoming: Incoming) -> Draft:
    (draft,) = prepare_all(registry, caller, namespace, [incoming])
    if isinstance(draft, SkillyardError):
        raise draft
    return draft


def prepare_all(
    registry: Registry, caller: Caller, namespace: Namespace, sent: Sequence[Incoming]
) -> list[Draft | SkillyardError]:
    """Returns a draft or an error for each package. The packages must have different names."""
    refusals, checked = {}, {}
    for package in (incoming.package for incoming in sent):
        try:
            calls = resolve_calls(registry, caller, namespace, package)
            findings = check(package)
            checked[package.name] = package, calls, findings + findings_in_steps(calls, findings)
        except SkillyardError as error:
            refusals[package.name] = error
    evals = {name: read_suite(package.files, name) for name, (package, *_) in checked.items()}
    texts = [searchable_text(package, evals[name].cases) for name, (package, *_) in checked.items()]
    features = dict(zip(checked, search_index.analyse(registry, texts), strict=True))
    similar = find_similar(registry, caller, namespace.id, features)

    def draft(incoming: Incoming) -> Draft:
        package, calls, findings = checked[incoming.package.name]
        return Draft(
            **vars(incoming),
            namespace=namespace,
            findings=findings,
            features=features[package.name],
            similar=similar.get(package.name, []),
            calls=calls,
            evals=evals[package.name],
        )

    return [refusals.get(incoming.package.name) or draft(incoming) for incoming in sent]


def check(package: Package) -> list[Finding]:
    return (check_syntax(package.files) if package.kind == "code" else []) + scan(package.files)


def searchable_text(package: Package, cases: Sequence[Case] = ()) -> search_index.SkillText:
    return search_index.SkillText(
        name=package.name,
        title=package.title,
        description=package.full_description,
        body=package.body,
        extra=extra_text(package.files),
        prompts=prompts_to_index(cases),
    )


def extra_text(files: Sequence[File]) -> str:
    """As much of the text files beside SKILL.md as is searched, prose first.

    Evals are left out, since they also hold the prompts that the skill is not for.
    """
    others = [file for file in files if file.path != SKILL_MD and not is_eval_file(file.path)]
    others.sort(key=lambda file: not file.path.lower().endswith(_PROSE_SUFFIXES))
    extra = bytearray()
    for file in others:
        start = file.content[: max(0, _MAX_EXTRA_BYTES - len(extra))]
        if start and b"\0" not in start:
            extra += start + b"\n"
    return extra.decode(errors="ignore")
