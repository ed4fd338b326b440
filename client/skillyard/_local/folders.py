"""Reading a skill's folder."""

import os
import stat
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from skillyard._files import SKILL_MD, File
from skillyard._local.litter import is_junk
from skillyard._local.memory import is_memory_file
from skillyard._local.repositories import Surroundings
from skillyard.errors import InvalidInput

# Far above the registry's default limit. It only stops us from loading a whole disk by mistake.
MAX_BYTES = 512 * 1024 * 1024


def from_disk(name: str) -> str:
    """A skill's paths are UTF-8 on disk, whatever the locale."""
    return os.fsencode(name).decode(errors="surrogateescape")


def to_disk(path: str) -> str:
    return os.fsdecode(path.encode())


def is_skill_md(name: str) -> bool:
    return name.lower() == SKILL_MD.lower()


def find_skill_md(folder: Path) -> Path | None:
    named = (path for path in folder.iterdir() if is_skill_md(path.name))
    return min((path for path in named if not path.is_dir()), default=None)


def has_siblings(path: Path) -> bool:
    """Whether this is a SKILL.md that is only part of its skill."""
    if not is_skill_md(path.name) or not path.is_file():
        return False
    return sum(not is_junk(other.name) for other in path.parent.iterdir()) > 1


class Contents:
    """The files of a folder that are to be published. A symbolic link is read as its target."""

    def __init__(self, folder: Path, around: Surroundings, without: Collection[Path] = ()) -> None:
        self.folder, self.around, self._without = folder.resolve(), around, without
        self._label = folder
        self.left_out: defaultdict[str, list[str]] = defaultdict(list)
        """The paths that are not published, grouped by the reason."""
        self.origins = dict(self._walk(self.folder, "", {self.folder}))
        """For each path in the skill, the file that it is read from."""

    def read(self) -> list[File]:
        files, size = [], 0
        for name, origin in self.origins.items():
            status = origin.stat()
            size += status.st_size
            check_size(self._label, size)
            if name.encode(errors="replace").decode() != name:
                raise self._unsafe(name, "has a name that is not UTF-8. Rename it")
            if not stat.S_ISREG(status.st_mode):
                raise self._unsafe(name, "is not a regular file. Remove it")
            files.append(File(name, self.around.read(origin), bool(status.st_mode & stat.S_IXUSR)))
        return files

    def _walk(self, folder: Path, prefix: str, ancestors: set[Path]) -> Iterator[tuple[str, Path]]:
        for path in sorted(folder.iterdir()):
            if is_junk(path.name) or path in self._without or (not prefix and is_memory_file(path)):
                continue
            name, origin = prefix + from_disk(path.name), path
            reason = None if is_skill_md(name) else self.around.why_left_out(path)
            if not reason and (target := self.around.target_of(path)):
                origin = target
                reason = self._why_not_followed(name, origin, ancestors)
            if reason:
                self.left_out[reason].append(name + "/" * path.is_dir())
            elif origin.is_dir():
                yield from self._walk(origin, f"{name}/", ancestors | {origin})
            else:
                yield name, origin

    def _why_not_followed(self, name: str, target: Path, ancestors: set[Path]) -> str | None:
        if not target.exists():
            return "a broken link"
        if any(ancestor.is_relative_to(target) for ancestor in ancestors):
            raise self._unsafe(name, "is a link to a folder that holds it. Remove it")
        if not target.is_relative_to(self.around.root):
            raise self._unsafe(name, "is a link out of the repository. Put a copy in its place")
        reason = self.around.why_out_of_reach(target)
        return reason and f"its target: {reason}"

    def _unsafe(self, name: str, problem: str) -> InvalidInput:
        return InvalidInput("unsafe_path", f"{self._label / name} {problem}.")


def check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InvalidInput(
            "skill_too_large",
            f"{path} is over {MAX_BYTES >> 20} MiB. Leave out dependencies and large files.",
        )
