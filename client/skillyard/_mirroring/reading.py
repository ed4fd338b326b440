"""Reading a checkout's skills, and learning their names from the registry."""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from skillyard._clients import AsyncClient
from skillyard._importing.batches import Batch, each_result, side_by_side
from skillyard._importing.earlier_names import keep_earlier_names
from skillyard._importing.outcomes import refusal_of
from skillyard._local.folders import find_skill_md
from skillyard._local.uploads import Upload
from skillyard._mirroring.checkout import Checkout
from skillyard._operations.importing import Sent, preview_all
from skillyard._sources.items import Item, Refusal
from skillyard._sources.paths import Sources
from skillyard.errors import InvalidInput, SkillyardError
from skillyard.models import Following, Message, Previewed

_COMPARED_BYTES = 1024 * 1024


@dataclass(eq=False)
class Local:
    """A skill in the checkout."""

    item: Item
    path: str
    name: str
    """The registry's name for the skill, or our guess at it if the skill is refused."""
    fingerprint: str = ""
    warnings: Sequence[Message] = ()
    preview: Previewed | None = None
    """None if the registry already has this content from this path."""
    refusal: Refusal | None = None

    def skill_md(self) -> bytes:
        with suppress(OSError):
            if (file := find_skill_md(Path(self.item.source))) and file.is_file():
                with file.open("rb") as stream:
                    return stream.read(_COMPARED_BYTES)
        return b""


@dataclass
class Reading:
    skills: list[Local] = field(default_factory=list)
    unreadable: list[Refusal] = field(default_factory=list)
    """The paths that could not be read. Each may hold any number of skills."""
    warnings: list[str] = field(default_factory=list)


async def read_checkout(
    client: AsyncClient,
    checkout: Checkout,
    sources: Sources,
    present: Sequence[Following],
    *,
    followed: Collection[str],
    checks: bool,
    jobs: int,
) -> Reading:
    """Only skills that differ from those in `present` are shown to the registry.

    `followed` has the names of the skills that follow any source.
    """
    sources.folders.keep_names({checkout.root / one.path: one.name for one in present})
    await keep_earlier_names(client, sources, taken=followed)
    unchanged = {(one.path, one.fingerprint): one.name for one in present}
    reading = Reading()

    def changed() -> Iterator[tuple[Local, Upload]]:
        for entry in sources:
            if isinstance(entry, Refusal):
                reading.unreadable.append(entry)
            elif isinstance(entry, Item):
                local = Local(entry, checkout.path_of(entry.source), entry.likely_name)
                reading.skills.append(local)
                if upload := _load_if_changed(local, unchanged):
                    yield local, upload

    async def preview(batch: Sequence[tuple[Local, Upload]]) -> list[Previewed]:
        sent = [Sent(upload, local.item.name) for local, upload in batch]
        return await client._run(preview_all(sent, sources.namespace, checks=checks))

    async def work() -> None:
        for batch in batches:
            for (local, _), result in zip(batch, await each_result(preview, batch), strict=True):
                _note(local, result)

    batches = _batched(changed())
    await side_by_side(work, jobs)
    reading.warnings = list(sources.warnings)
    return reading


def _load_if_changed(local: Local, unchanged: Mapping[tuple[str, str], str]) -> Upload | None:
    """`unchanged` has the names of skills by their path and fingerprint."""
    item = local.item
    try:
        identity = ascii((item.name, item.digest() if item.digest else item.load().content))
        local.fingerprint = hashlib.sha256(identity.encode()).hexdigest()[:32]
        if name := unchanged.get((local.path, local.fingerprint)):
            local.name = name
            return None
        upload = item.load()
    except (SkillyardError, OSError) as error:
        local.refusal = refusal_of(item.source, None, error)
        return None
    local.warnings = upload.warnings
    return upload


def _batched(skills: Iterator[tuple[Local, Upload]]) -> Iterator[list[tuple[Local, Upload]]]:
    batch: Batch[tuple[Local, Upload]] = Batch()
    for local, upload in skills:
        yield batch.make_room(len(upload.content))
        batch.add((local, upload), len(upload.content))
    yield batch.take()


def _note(local: Local, result: Previewed | SkillyardError) -> None:
    if isinstance(result, Previewed) and result.refused:
        result = InvalidInput(result.refused.code, result.refused.detail)
    if isinstance(result, SkillyardError):
        local.refusal = refusal_of(local.item.source, None, result)
    else:
        local.preview, local.name = result, result.name or local.name
