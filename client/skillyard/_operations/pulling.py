import os
from pathlib import Path

from skillyard._calls import Call, Flow, on_disk, operation, version_path
from skillyard._digest import digest_of
from skillyard._files import File, check_paths, unpack
from skillyard._local.install import anchored, install, snapshot, sweep
from skillyard._local.memory import refresh_memory
from skillyard._local.receipts import Receipt, local_changes, read_receipt, write_receipt
from skillyard._operations.reading import get_version, history
from skillyard._refs import SkillLike, ref_of
from skillyard.errors import IntegrityError
from skillyard.models import Pulled, Version

_PINNED = ".pinned"


class Pulling:
    @operation
    def download(self, skill: SkillLike) -> Flow[list[File]]:
        """A version's files, in memory, verified against its digest."""
        return (yield from download((yield from _resolve(skill))))

    @operation
    def pull(
        self,
        skill: SkillLike,
        into: str | os.PathLike[str] = ".",
        *,
        force: bool = False,
        memory: bool = True,
        q: str | None = None,
        episode: str | None = None,
    ) -> Flow[Pulled]:
        """Install a version as the folder `into/name`, whole or not at all.

        An unedited earlier pull is replaced. Anything else there raises `LocalChanges`, unless
        `force`. Check the result's `status`: a version that you name may have been yanked.
        With `memory`, any lessons (for the task `q`) go in a file beside SKILL.md.
        What a workflow calls comes with it, as far as the draws of `episode` allow.
        """
        version = yield from _resolve(skill, q, episode)
        parent = anchored(Path(into).expanduser())
        pulled = yield from _install(version, parent / version.name, force=force, memory=memory)
        callees = []
        for call in version.calls:
            if call.readable:
                callee = yield from _resolve(call, q)
                folder = yield from _place_for(callee, parent)
                callees.append((yield from _install(callee, folder, force=force, memory=memory)))
        left_out = [call for call in version.calls if not call.readable]
        return pulled.model_copy(update={"callees": callees, "left_out": left_out})


def _place_for(callee: Version, parent: Path) -> Flow[Path]:
    """A called skill goes beside its caller. If another version is there, other skills may rely
    on it, so this one goes in a hidden folder."""
    beside = parent / callee.name
    found, receipt = yield from on_disk(lambda: (snapshot(beside), read_receipt(beside)))
    present = receipt.digest if receipt and receipt.manifest == found else digest_of(found)
    if not found or present == callee.digest:
        return beside
    return parent / _PINNED / str(callee.version) / callee.name


def _install(version: Version, folder: Path, *, force: bool, memory: bool) -> Flow[Pulled]:
    identity = f"{version.namespace}/{version.name}"
    found, receipt = yield from on_disk(lambda: (snapshot(folder), read_receipt(folder)))
    if receipt and receipt.skill != identity:
        receipt = None

    # Some disks keep no executable bits, which changes a folder's digest. So if the folder is as a
    # pull left it, take the digest from that pull's receipt.
    unedited = receipt is not None and receipt.manifest == found
    present = receipt.digest if receipt and unedited else digest_of(found)
    action = "unchanged"
    if present != version.digest:
        if found and not (force or unedited or (yield from _was_published(version, present))):
            raise local_changes(folder, identity, found, receipt)
        files = yield from download(version)
        action = "updated" if found else "installed"
        expected = None if force else found
        yield from on_disk(lambda: sweep(folder.parent))
        found = yield from on_disk(lambda: install(files, folder, replacing=expected))
    yield from on_disk(lambda: write_receipt(folder, Receipt(identity, version.digest, found)))
    memory_path = yield from on_disk(lambda: refresh_memory(folder, version, wanted=memory))
    fields = version.model_dump(include={"namespace", "name", "version", "status", "digest"})
    return Pulled(**fields, path=folder, action=action, memory_path=memory_path)


def download(version: Version) -> Flow[list[File]]:
    archive = yield Call("GET", f"{version_path(version)}/archive")
    size = sum(file.size for file in version.files)
    return (yield from on_disk(lambda: unpack(archive, version.digest, size)))


def _resolve(skill: SkillLike, q: str | None = None, episode: str | None = None) -> Flow[Version]:
    version = yield from get_version(skill, q, episode=episode)
    # The name becomes a folder's, so it must be safe. If the caller passed a version that has a
    # digest, the reply must have the same one.
    check_paths([version.name])
    asked = ref_of(skill)
    merged = asked.version is None and any(note.code == "merged" for note in version.warnings)
    expected = (version.name if merged else asked.name, getattr(skill, "digest", version.digest))
    if (version.name, version.digest) != expected:
        raise IntegrityError(
            "digest_mismatch",
            f"The registry answered with something other than {ref_of(skill)}. "
            "Nothing was written. Tell the registry's operator.",
        )
    return version


def _was_published(skill: SkillLike, digest: str) -> Flow[bool]:
    """Whether the registry holds this content, so that nothing is lost by replacing it."""
    page, cursor = history(skill), None
    while True:
        versions, cursor = yield from page(cursor)
        if any(old.digest == digest and old.status != "purged" for old in versions):
            return True
        if not cursor:
            return False
