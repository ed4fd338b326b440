import os
from contextlib import suppress
from pathlib import Path

from skillyard._calls import Call, Flow, on_disk, operation, version_path
from skillyard._digest import Manifest, digest_of, manifest_entry
from skillyard._files import SKILL_MD, File, check_paths, unpack
from skillyard._local.changes import Holding, holding, nearest_holding
from skillyard._local.install import anchored, install, snapshot, sweep
from skillyard._local.memory import refresh_memory
from skillyard._local.receipts import Receipt, local_changes, read_receipt, write_receipt
from skillyard._operations.reading import get_version, history
from skillyard._refs import SkillLike, ref_of
from skillyard.errors import IntegrityError, NotFound
from skillyard.models import Pulled, Version

_PINNED = ".pinned"
_MAX_COMPARED = 20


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

        An unedited earlier pull is replaced, and files that you added stay. Anything else there
        raises `LocalChanges`, unless `force`. Check the result's `status`: a version that you
        name may have been yanked.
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
    found = yield from on_disk(lambda: snapshot(beside))
    held = yield from on_disk(lambda: _held(beside, found, callee))
    if not found or (held and held.is_intact(callee.digest)):
        return beside
    return parent / _PINNED / str(callee.version) / callee.name


def _install(version: Version, folder: Path, *, force: bool, memory: bool) -> Flow[Pulled]:
    identity = f"{version.namespace}/{version.name}"
    found = yield from on_disk(lambda: snapshot(folder))
    held = yield from on_disk(lambda: _held(folder, found, version))
    action, written = "unchanged", manifest_in(version)
    if not (held and held.is_intact(version.digest)):
        keeping = yield from _to_keep(version, folder, found, held, force=force)
        files = yield from download(version)
        action = "updated" if found else "installed"
        expected = None if force else found
        yield from on_disk(lambda: sweep(folder.parent))
        yield from on_disk(lambda: install(files, folder, replacing=expected, keeping=keeping))
    yield from on_disk(lambda: write_receipt(folder, Receipt(identity, version.digest, written)))
    memory_path = yield from on_disk(lambda: refresh_memory(folder, version, wanted=memory))
    fields = version.model_dump(include={"namespace", "name", "version", "status", "digest"})
    return Pulled(**fields, path=folder, action=action, memory_path=memory_path)


def _held(folder: Path, found: Manifest, version: Version) -> Holding | None:
    """The version that the last pull wrote, or this one if the folder has exactly its files."""
    if digest_of(found) == version.digest:
        return holding(folder, found, version.digest, found)
    receipt = read_receipt(folder)
    if receipt and receipt.skill == f"{version.namespace}/{version.name}":
        return holding(folder, found, receipt.digest, receipt.manifest)
    return None


def _to_keep(
    version: Version, folder: Path, found: Manifest, held: Holding | None, *, force: bool
) -> Flow[frozenset[str]]:
    """The files that the user added. Raises if anything else of theirs would be lost."""
    if not found:
        return frozenset()
    likely = held or (yield from _likely_held(version, folder, found, force=force))
    in_the_way = likely.in_the_way_of(manifest_in(version)) if likely else []
    if likely and (force or not (likely.has_edits or in_the_way)):
        return likely.added.difference(in_the_way)
    if not (force or (yield from _was_published(version, digest_of(found)))):
        raise local_changes(folder, f"{version.namespace}/{version.name}", held, in_the_way)
    return frozenset()


def _likely_held(
    version: Version, folder: Path, found: Manifest, *, force: bool
) -> Flow[Holding | None]:
    """Guesses which version a folder holds, when no receipt of this skill says so.

    The folder may have come with a clone, been moved, or held another skill. Without a SKILL.md it
    cannot be an earlier pull, so only `force` may install into it.
    """
    if SKILL_MD not in found and not force:
        return None
    known = {version.digest: manifest_in(version)}
    if force and (receipt := (yield from on_disk(lambda: read_receipt(folder)))):
        known[receipt.digest] = receipt.manifest
    recent, _ = yield from history(version)(None)
    for old in recent[:_MAX_COMPARED]:
        if old.digest not in known and old.status != "purged":
            with suppress(NotFound):
                known[old.digest] = manifest_in((yield from get_version(old)))
    return (yield from on_disk(lambda: nearest_holding(folder, found, known)))


def manifest_in(version: Version) -> Manifest:
    return {file.path: manifest_entry(file.sha256, file.executable) for file in version.files}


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
