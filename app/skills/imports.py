"""Publishing many skills in one request. Each is refused or stored as it would be by itself."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic import Field
from sqlalchemy.orm import Session

from app.access import Caller, find_namespace, write
from app.errors import SkillyardError
from app.infra.db.tables import Namespace
from app.infra.registry import Registry
from app.skill_format import Package
from app.skills.draft import Draft, Incoming, check, prepare_all
from app.skills.publish import Published, publish_draft, store_drafts, with_quotations
from app.skills.views import FindingView
from app.text import clean_text
from app.wire import Message, Reply

# Unpacks one skill of the request. It may raise a refusal.
Reader = Callable[[], Incoming]


class Refused(Reply):
    status: int = Field(description="What publishing it alone would have answered.")
    code: str
    detail: str
    extra: dict[str, Any]


class Imported(Reply):
    published: Published | None = None
    refused: Refused | None = None


class Previewed(Reply):
    name: str | None = None
    digest: str | None = None
    warnings: list[Message] = Field([])
    findings: list[FindingView] = Field([])
    refused: Refused | None = None


def import_skills(
    registry: Registry, caller: Caller, namespace_name: str | None, readers: Sequence[Reader]
) -> list[Imported]:
    with registry.db.read() as session:
        namespace = find_namespace(session, caller, namespace_name, "agent")
    results: dict[int, Published | SkillyardError] = {}
    for group in _groups(registry, readers, results):
        results |= _publish_group(registry, caller, namespace, group)
        # An idempotency key stores only one reply, so only the first group uses it. On a retry, the
        # later groups match their stored versions and create nothing.
        caller = replace(caller, request_key=None)
    return [
        Imported(published=result)
        if isinstance(result, Published)
        else Imported(refused=_refused(result))
        for _, result in sorted(results.items())
    ]


def preview_skills(
    registry: Registry,
    caller: Caller,
    namespace_name: str | None,
    readers: Sequence[Reader],
    *,
    checks: bool,
) -> list[Previewed]:
    """A preview stores nothing, so a reader may ask for one, as a pull request's check does."""
    with registry.db.read() as session:
        find_namespace(session, caller, namespace_name)
    return [_preview(read, checks) for read in readers]


def _preview(read: Reader, checks: bool) -> Previewed:
    try:
        package = read().package
        findings = check(package) if checks else []
    except SkillyardError as error:
        return Previewed(refused=_refused(error))
    return Previewed(
        name=package.name, digest=package.digest, warnings=package.warnings, findings=findings
    )


def _groups(
    registry: Registry, readers: Sequence[Reader], results: dict[int, Published | SkillyardError]
) -> Iterator[dict[int, Incoming]]:
    """Yields groups of skills, keyed by position in the request. Refusals go into `results`.

    Archives can unpack to far more than was sent, so a group ends once it is over the size limit.
    It also ends before a repeated name.
    """
    group: dict[int, Incoming] = {}
    names: set[str] = set()
    size = 0
    for position, read in enumerate(readers):
        try:
            incoming = read()
        except SkillyardError as error:
            results[position] = error
            continue
        if incoming.package.name in names or size > registry.settings.max_skill_bytes:
            yield group
            group, names, size = {}, set(), 0
        group[position] = incoming
        names.add(incoming.package.name)
        size += _size(incoming.package)
    if group:
        yield group


def _publish_group(
    registry: Registry, caller: Caller, namespace: Namespace, group: dict[int, Incoming]
) -> dict[int, Published | SkillyardError]:
    """Stores the group in one transaction. If that fails, each skill is published by itself."""
    prepared = zip(group, prepare_all(registry, caller, namespace, [*group.values()]), strict=True)
    results: dict[int, Published | SkillyardError] = {}
    drafts = {}
    for position, draft in prepared:
        if isinstance(draft, Draft):
            drafts[position] = draft
        else:
            results[position] = draft
    stored = {}
    try:
        stored = _store(registry, caller, drafts) if drafts else {}
    except SkillyardError as error:
        if error.code == "idempotency_key_reused":
            raise
    alone = replace(caller, request_key=None)
    for position, draft in drafts.items():
        if position in stored:
            results[position] = with_quotations(stored[position], draft)
            continue
        try:
            results[position] = publish_draft(registry, alone, draft)
        except SkillyardError as error:
            results[position] = error
    return results


@write
def _store(session: Session, caller: Caller, drafts: dict[int, Draft]) -> dict[int, Published]:
    return dict(zip(drafts, store_drafts(session, caller, [*drafts.values()]), strict=True))


def _size(package: Package) -> int:
    return sum(len(file.content) for file in package.files)


def _refused(error: SkillyardError) -> Refused:
    detail = clean_text(error.detail)
    return Refused(status=error.status, code=error.code, detail=detail, extra=error.extra)
