"""Writing a skill's folder so that it is never seen half written."""

import hashlib
import os
import shutil
import stat
import tempfile
import time
import unicodedata
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import contextmanager, suppress
from pathlib import Path

from skillyard._digest import Manifest, manifest_entry
from skillyard._files import SKILL_MD, File, check_paths
from skillyard._local.folders import from_disk, to_disk
from skillyard._local.litter import is_litter
from skillyard._local.memory import find_memory, is_memory_file
from skillyard.errors import LocalChanges

_STAGING_PREFIX = ".skillyard-staging-"
_ABANDONED_AFTER_SECONDS = 3600
# A snapshot's entry for a symbolic link, a device or a .git folder. No version has one of those.
_FOREIGN = "?"


def anchored(parent: Path) -> Path:
    """The working directory may be inside a skill's folder that is about to be replaced. `..` would
    then lead elsewhere, so resolve it first."""
    return parent.resolve() if ".." in parent.parts else parent


def snapshot(folder: Path) -> Manifest:
    """All that replacing `folder` would destroy. Empty if it does not exist."""
    if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
        return {".": _FOREIGN}
    return dict(_entries(folder, "")) if folder.exists() else {}


def install(
    files: Sequence[File],
    folder: Path,
    *,
    replacing: Manifest | None,
    keeping: Set[str] = frozenset(),
    tag: str = "",
) -> Manifest:
    """Make `folder` hold `files` and the user's paths in `keeping`. Returns a snapshot of `files`.

    `replacing` is the snapshot that the caller agreed to lose; None agrees to anything. `tag` goes
    in the staging folder's name, so that `sweep` can find it if this process is killed.
    """
    check_paths(file.path for file in files)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with _staging(folder, tag) as (new, old):
        # Some agents find skills in hidden folders too. SKILL.md is written last, so that they
        # never find a skill whose other files are missing.
        for file in sorted(files, key=lambda file: file.path == SKILL_MD):
            _write(new / to_disk(file.path), file)
        installed = snapshot(new)
        _check_unchanged(folder, replacing)
        if keeping:
            # The user's files never pass through staging, where a killed process would lose them.
            _delete(folder, snapshot(folder).keys() - keeping)
            _move_in(new, folder, [file.path for file in files])
        else:
            _swap(folder, new, old)
    return installed


def uninstall(
    folder: Path, *, holding: Manifest, keeping: Set[str] = frozenset(), tag: str = ""
) -> None:
    _check_unchanged(folder, holding)
    if keeping:
        _delete(folder, holding.keys() - keeping)
        return
    with _staging(folder, tag) as (_, old):
        folder.rename(old)


def sweep(parent: Path, *, tag: str = "", older_than: float = _ABANDONED_AFTER_SECONDS) -> None:
    """Remove what a killed process left behind."""
    for path in parent.glob(f"{_STAGING_PREFIX}{tag}*"):
        with suppress(OSError):
            if not older_than or time.time() - path.lstat().st_mtime > older_than:
                shutil.rmtree(path)


def is_staging(name: str) -> bool:
    return name.startswith(_STAGING_PREFIX)


def _swap(folder: Path, new: Path, old: Path) -> None:
    try:
        if os.path.lexists(folder):
            folder.rename(old)
        new.rename(folder)
    finally:
        if os.path.lexists(old) and not os.path.lexists(folder):
            old.rename(folder)


def _delete(folder: Path, paths: Iterable[str]) -> None:
    """SKILL.md goes first, so that no agent loads a half-deleted skill."""
    for path in sorted(paths, key=lambda path: path != SKILL_MD):
        (folder / to_disk(path)).unlink()
        with suppress(OSError):
            for parent in Path(to_disk(path)).parents[:-1]:
                (folder / parent).rmdir()
    if memory := find_memory(folder):
        memory.unlink()


def _move_in(new: Path, folder: Path, paths: Iterable[str]) -> None:
    for path in map(to_disk, sorted(paths, key=lambda path: path == SKILL_MD)):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (new / path).replace(folder / path)


def _write(path: Path, file: File) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    mode = 0o777 if file.executable else 0o666
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
        stream.write(file.content)


def _entries(folder: Path, prefix: str) -> Iterator[tuple[str, str]]:
    for path in folder.iterdir():
        if is_litter(path.name) or (not prefix and is_memory_file(path)):
            continue
        name = prefix + unicodedata.normalize("NFC", from_disk(path.name))
        mode = path.lstat().st_mode
        if stat.S_ISDIR(mode) and path.name != ".git":
            yield from _entries(path, f"{name}/")
        elif stat.S_ISREG(mode):
            with path.open("rb") as stream:
                sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
            yield name, manifest_entry(sha256, bool(mode & stat.S_IXUSR))
        else:
            yield name, _FOREIGN


def _check_unchanged(folder: Path, expected: Manifest | None) -> None:
    if expected is not None and snapshot(folder) != expected:
        raise LocalChanges("local_changes", f"{folder} changed meanwhile. Try again.")


@contextmanager
def _staging(folder: Path, tag: str) -> Iterator[tuple[Path, Path]]:
    """Temporary paths for the new and old folders, beside `folder` so that renaming works."""
    staging = Path(tempfile.mkdtemp(prefix=_STAGING_PREFIX + tag, dir=folder.parent))
    new, old = staging / "new", staging / "old"
    try:
        yield new, old
    finally:
        for aside in (new, old):
            with suppress(OSError):
                if not aside.is_symlink():
                    (aside / SKILL_MD).unlink()  # So no agent loads a half-deleted skill.
        shutil.rmtree(staging, ignore_errors=True)
