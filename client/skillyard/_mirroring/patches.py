"""A revision that was made in the registry, as a patch that applies to the checkout."""

import os
import stat
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from skillyard._files import SKILL_MD, File
from skillyard._local.folders import find_skill_md, to_disk
from skillyard._mirroring.git import run_git

_MAX_CONFLICTS = 127


@dataclass(frozen=True)
class Patch:
    text: bytes
    """Empty if the checkout has the change already."""
    has_conflicts: bool


def patch_for(
    root: Path, folder: Path, base: Sequence[File], revised: Sequence[File], *, was_edited: bool
) -> Patch:
    """Merges the change from `base` to `revised` into the checkout's files, and diffs the result.

    The registry repairs a SKILL.md when it is published, so a diff of the registry's own files
    might not apply. `was_edited` says that the checkout's files have changed since `base`.
    """
    has_conflicts = False
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for side in "ab":
            (scratch / side).mkdir()
        for path, before, after in _changes(base, revised):
            target = _file_in(root, folder, path)
            ours = _read(target)
            merged, is_clean = _merge(scratch, ours, before, after)
            if not (is_clean or was_edited):
                merged, is_clean = after, True
            has_conflicts |= not is_clean
            _write(scratch / "a" / target.relative_to(root), ours)
            _write(scratch / "b" / target.relative_to(root), merged)
        plain = ("--no-prefix", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames")
        diff = ("-c", "core.autocrlf=false", "diff", "--no-index", "--binary", "-U3", *plain)
        return Patch(run_git(scratch, *diff, "a", "b").stdout, has_conflicts)


def _changes(
    base: Sequence[File], revised: Sequence[File]
) -> Iterator[tuple[str, File | None, File | None]]:
    before, after = ({file.path: file for file in files} for files in (base, revised))
    for path in sorted(before.keys() | after.keys()):
        if before.get(path) != after.get(path):
            yield path, before.get(path), after.get(path)


def _file_in(root: Path, folder: Path, path: str) -> Path:
    """A file that is a link is changed where it points, unless that is outside the source."""
    file = (path == SKILL_MD and find_skill_md(folder)) or folder / to_disk(path)
    real = Path(os.path.realpath(file))
    return real if real.is_relative_to(root) else file


def _read(file: Path) -> File | None:
    if file.resolve() != file or not file.is_file():
        return None
    return File(file.name, file.read_bytes(), bool(file.stat().st_mode & stat.S_IXUSR))


def _write(path: Path, file: File | None) -> None:
    if file is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.content)
        path.chmod(0o755 if file.executable else 0o644)


def _merge(
    scratch: Path, ours: File | None, before: File | None, after: File | None
) -> tuple[File | None, bool]:
    """The merged file, and whether that was clean. Conflicts in text get git's usual markers."""
    contents = [file.content if file else None for file in (ours, before, after)]
    if ours is None or after is None:
        return after, contents[0] in contents[1:]
    changes_mode = before is None or before.executable != after.executable
    executable = after.executable if changes_mode else ours.executable
    if contents[0] in contents[1:]:
        return File(after.path, after.content, executable), True
    sides = ("repository", "base", "registry")
    for side, content in zip(sides, contents, strict=True):
        (scratch / side).write_bytes((content or b"").replace(b"\r\n", b"\n"))
    done = run_git(scratch, "merge-file", "--stdout", *sides)
    if done.returncode > _MAX_CONFLICTS:  # Git cannot merge a binary file.
        return after, False
    merged = done.stdout.replace(b"\n", b"\r\n") if b"\r\n" in ours.content else done.stdout
    return File(after.path, merged, executable), done.returncode == 0
