"""Reading a skill's folder."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from skillyard._files import SKILL_MD, File
from skillyard._local.memory import is_memory_file
from skillyard.errors import InvalidInput

# Far above the registry's default limit. It only stops us from loading a whole disk by mistake.
MAX_BYTES = 512 * 1024 * 1024
_LITTER = {"__macosx", ".ds_store", "__pycache__", "thumbs.db", "desktop.ini"}


def is_litter(name: str) -> bool:
    """Whether an operating system or a tool made this file, so that deleting it loses nothing."""
    return name.lower() in _LITTER or name.startswith("._")


def is_junk(name: str) -> bool:
    """Whether this name is never part of a skill. The registry drops the same names."""
    return is_litter(name) or name.lower() == ".git"


def from_disk(name: str) -> str:
    """A skill's paths are UTF-8 on disk, whatever the locale."""
    return os.fsencode(name).decode(errors="surrogateescape")


def to_disk(path: str) -> str:
    return os.fsdecode(path.encode())


def find_skill_md(folder: Path) -> Path | None:
    named = (path for path in folder.iterdir() if path.name.lower() == SKILL_MD.lower())
    return min((path for path in named if not path.is_dir()), default=None)


def has_siblings(path: Path) -> bool:
    """Whether this is a SKILL.md that is only part of its skill."""
    if path.name.lower() != SKILL_MD.lower() or not path.is_file():
        return False
    return sum(not is_junk(other.name) for other in path.parent.iterdir()) > 1


def read_folder(folder: Path) -> list[File]:
    """A link is read as what it points to, provided that this is inside the folder."""
    root = folder.resolve()
    files, size = [], 0
    for path in _walk(folder, root, {root}):
        status = path.stat()
        size += status.st_size
        check_size(folder, size)
        name = from_disk(path.relative_to(folder).as_posix())
        if name.encode(errors="replace").decode() != name:
            raise _unsafe(path, "has a name that is not UTF-8. Rename it")
        if not stat.S_ISREG(status.st_mode):
            raise _unsafe(path, "is not a regular file. Remove it")
        files.append(File(name, path.read_bytes(), bool(status.st_mode & stat.S_IXUSR)))
    return files


def check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InvalidInput(
            "skill_too_large",
            f"{path} is over {MAX_BYTES >> 20} MiB. Leave out dependencies and large files.",
        )


def _walk(folder: Path, root: Path, ancestors: set[Path]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if is_junk(path.name) or (len(ancestors) == 1 and is_memory_file(path)):
            continue
        if path.is_symlink():
            if not path.exists() or path.resolve() in ancestors:
                raise _unsafe(path, "is a broken or circular link. Remove it")
            if not path.resolve().is_relative_to(root):
                raise _unsafe(path, "is a link out of the skill's folder. Put a copy in its place")
        if path.is_dir():
            yield from _walk(path, root, ancestors | {path.resolve()})
        else:
            yield path


def _unsafe(path: Path, problem: str) -> InvalidInput:
    return InvalidInput("unsafe_path", f"{path} {problem}.")
