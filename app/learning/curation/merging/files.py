"""Where a merged skill's files go in the folder of the skill that stays. Pure.

There is no sure way to tell which files a script needs, so all are kept. They refer to each other
by relative paths, so if one path collides, all of them move to a subfolder together.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count
from pathlib import PurePosixPath

from app.errors import Invalid
from app.skill_format import File
from app.skill_format.paths import check_paths

# What may stand before a path within the skill: nothing, `./`, or a variable for its folder.
_START = r"(?:(?<![\w./-])|(?<=(?<![\w./-])\./)|(?<=[}>]/)|(?<=_DIR/)|(?<=_ROOT/))"
_END = r"(?![\w-]|\.\w)"


@dataclass(frozen=True)
class Placement:
    # The merged skill's files, at their old paths.
    files: Sequence[File]
    # The folder that they move to, with its slash. Empty if they keep their paths.
    folder: str = ""

    @property
    def placed(self) -> list[File]:
        return [replace(file, path=self.folder + file.path) for file in self.files]

    def with_new_paths(self, text: str) -> str:
        return self._old_paths.sub(lambda old: self.folder + old[0], text) if self.folder else text

    def is_named_in(self, text: str) -> bool:
        """Whether the text may refer to a moved file, even by its bare name or as a module."""
        return bool(self.folder and self._names.search(text))

    def naming_old_paths(self) -> list[str]:
        """The moved files that still mention an old path. File contents are never rewritten."""
        return [
            self.folder + file.path
            for file in self.files
            if self.folder and self._old_paths.search(file.content.decode(errors="ignore"))
        ]

    @cached_property
    def _old_paths(self) -> re.Pattern[str]:
        paths = [PurePosixPath(file.path) for file in self.files]
        folders = _any_of([path.parts[0] for path in paths if len(path.parts) > 1])
        # A name such as `run` or `LICENSE` is a plain word too, unless it is written as a path.
        words = _any_of([str(path) for path in paths if str(path).isalpha()])
        names = _any_of([path.name for path in paths if not path.parent.name and "." in path.name])
        return re.compile(
            rf"{_START}(?:{folders}(?=/)|(?:{names}|(?<=[/`(]){words}|(?<=\bcd ){folders}){_END})"
        )

    @cached_property
    def _names(self) -> re.Pattern[str]:
        paths = [PurePosixPath(file.path) for file in self.files]
        names, stems = _any_of([p.name for p in paths]), _any_of([p.stem for p in paths])
        return re.compile(rf"(?<![\w-])(?:{names}|(?:-m|import|from) [\w.]{{0,200}}?{stems}){_END}")


def place_files(kept: Sequence[File], merged: Sequence[File], name: str) -> Placement:
    """Neither list has a SKILL.md."""
    folders = chain(["", f"from-{name}/"], (f"from-{name}-{number}/" for number in count(2)))
    placements = (Placement(merged, folder) for folder in folders)
    return next(each for each in placements if _fit(kept, each.placed))


def _fit(kept: Sequence[File], added: Sequence[File]) -> bool:
    try:
        check_paths(file.path for file in {*kept, *added})
    except Invalid as error:
        if error.code != "path_collision":
            raise
        return False
    return True


def _any_of(texts: Sequence[str]) -> str:
    longest_first = sorted(set(texts), key=lambda text: (-len(text), text))
    return f"(?:{'|'.join(map(re.escape, longest_first)) or '(?!)'})"
