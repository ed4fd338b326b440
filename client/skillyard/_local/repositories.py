"""What may be published from the path that a user names, and from the repository around it."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillyard._agents import expand_home
from skillyard._files import SKILL_MD, read_text
from skillyard._local.clones import Clone, has_git
from skillyard._local.litter import is_generated, is_junk, is_secret

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


IGNORED = "ignored by git"
_MAX_LINKS = 40


class Surroundings:
    """Paths passed to the methods must be absolute, with no symbolic link before the last part."""

    def __init__(self, named: Path) -> None:
        self.named = named.resolve()
        top = next((up for up in (self.named, *self.named.parents) if has_git(up)), self.named)
        self._top, self._git = top, Clone(top)
        # Some people keep their whole home folder in git. Its files have nothing to do with the
        # skill, so such a repository does not count as the root.
        self.root = self.named if expand_home("~").resolve().is_relative_to(top) else top
        """Links may lead anywhere under this folder."""
        self._rules: dict[tuple[Path, bool], _Rules] = {}

    def why_left_out(self, path: Path) -> str | None:
        """Looks at the last part only, since a walk does not enter a folder that is left out."""
        is_folder = path.is_dir() and not path.is_symlink()
        if is_secret(path.name):
            return "may hold secrets"
        is_dependency = is_generated(path.name) or (is_folder and _is_virtualenv(path))
        rules = self._rules_in(path.parent, path.is_relative_to(self.named))
        if not (is_dependency or rules.ignore(path, is_folder)) or path in rules.git.tracked:
            return None
        return "generated" if is_dependency else IGNORED

    def target_of(self, path: Path) -> Path | None:
        """Where it leads in the end, if it is a symbolic link or git's stand-in for one."""
        target = path
        for _ in range(_MAX_LINKS):
            if target.is_symlink():
                target = Path(os.path.realpath(target))
            elif self._is_link_as_text(target):
                target = Path(os.path.realpath(target.parent / os.fsdecode(target.read_bytes())))
            else:
                return None if target is path else target
        # The links form a loop. They are treated as a link to the folder that holds them, which is
        # a loop too.
        return path.parent

    def _is_link_as_text(self, path: Path) -> bool:
        return path in self._git.links_as_text and path.is_file() and _is_a_path(path)

    def read(self, file: Path) -> bytes:
        """The content with the commit's line endings, so that all machines send the same bytes."""
        content = file.read_bytes()
        if b"\r\n" not in content:
            return content
        unix = content.replace(b"\r\n", b"\n")
        git = self._rules_in(file.parent, file.is_relative_to(self.named)).git
        return unix if git.has_committed(file, unix) and file not in git.always_crlf else content

    def why_out_of_reach(self, target: Path) -> str | None:
        """Why a link may not bring in this file or folder."""
        if not target.is_relative_to(self.root):
            return "outside the repository"
        start = self.named if target.is_relative_to(self.named) else self.root
        for path in (target, *target.parents)[: len(target.parts) - len(start.parts)]:
            if reason := "never published" if is_junk(path.name) else self.why_left_out(path):
                return reason
        return None

    def _rules_in(self, folder: Path, is_named: bool) -> "_Rules":
        if (folder, is_named) not in self._rules:
            if folder == self._top or folder == folder.parent or has_git(folder):
                git = self._git if folder == self._top else Clone(folder)
                outer, files = _Rules(git, ()), git.exclude_files()
            else:
                outer, files = self._rules_in(folder.parent, is_named), []
            rules = outer.extended(folder, [*files, folder / ".gitignore"])
            if is_named and folder == self.named:
                rules = rules.sparing(folder)
            self._rules[folder, is_named] = rules
        return self._rules[folder, is_named]


@dataclass(frozen=True)
class _Rules:
    git: Clone
    layers: tuple[tuple[Path, "GitIgnoreSpec"], ...]
    """Each ignore file's folder and patterns, in order of precedence."""

    def ignore(self, path: Path, is_folder: bool) -> bool:
        for base, spec in self.layers:
            verdict = spec.check_file(_relative(path, base) + "/" * is_folder).include
            if verdict is not None:
                return verdict
        return False

    def extended(self, folder: Path, files: list[Path]) -> "_Rules":
        found = [(folder, _read_rules(file)) for file in reversed(files) if file.is_file()]
        return _Rules(self.git, (*found, *self.layers)) if found else self

    def sparing(self, named: Path) -> "_Rules":
        """These rules without the patterns that ignore `named`, which the user has asked for."""
        is_skill = (named / SKILL_MD).is_file()
        probe = named / SKILL_MD if is_skill else named
        layers = []
        for base, spec in self.layers:
            path = _relative(probe, base) + "/" * (not is_skill)
            if base != probe and spec.match_file(path):
                others = [p for p in spec.patterns if not (p.include and p.match_file(path))]
                layers.append((base, type(spec)(others)))
            else:
                layers.append((base, spec))
        return _Rules(self.git, tuple(layers))


def _read_rules(file: Path) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # Imported here, since most commands read no folder.

    patterns: list[Any] = []
    for line in read_text(file.read_bytes()).split("\n"):
        with suppress(ValueError):  # Git also skips a line that is not a valid pattern.
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return GitIgnoreSpec(patterns)


def _relative(path: Path, base: Path) -> str:
    return "/".join(path.parts[len(base.parts) :])


def _is_a_path(file: Path) -> bool:
    """Whether a file that git wrote in place of a link still holds a path, and not real content."""
    return re.fullmatch(rb"[^\0\r\n]{1,1000}", file.read_bytes()) is not None


def _is_virtualenv(folder: Path) -> bool:
    return os.path.lexists(folder / "pyvenv.cfg") or os.path.lexists(folder / "conda-meta")
