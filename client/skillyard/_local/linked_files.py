"""Keeping a skill's links working once its folder is installed away from its repository."""

import os
import posixpath
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path
from urllib.parse import quote

from skillyard._files import SKILL_MD, File
from skillyard._local.folders import Contents, find_skill_md, from_disk, is_skill_md, to_disk
from skillyard._local.links import (
    Places,
    Reference,
    dead_link,
    locate,
    references_in,
    text_with_references,
)
from skillyard.errors import InvalidInput
from skillyard.models import Message

_COPIES = "_linked"
# Pages link to further pages, so one link to a README could otherwise bring in a whole manual.
_MAX_COPIES = 100
_MAX_COPIED_BYTES = 10 * 1024 * 1024

NameOf = Callable[[Path], str]
"""Maps the path of a SKILL.md to the name that its skill's folder has once it is installed."""


class _DeadError(Exception):
    """The link cannot be made to work. The argument says why."""


class Linker:
    """Copies in the shared files that a skill links to, and points its links at the copies."""

    def __init__(self, contents: Contents, name_of: NameOf) -> None:
        self._folder, self._around, self._name_of = contents.folder, contents.around, name_of
        self._origins = dict(contents.origins)
        self._paths = {origin: path for path, origin in reversed(self._origins.items())}
        self._own = Places(self._origins)
        self._waiting = deque(contents.read())
        self._copies: dict[str, int] = {}
        """The size of each file that was copied in."""
        self._warnings: dict[tuple[str, str], Message] = {}

    def link(self) -> tuple[list[File], list[Message]]:
        files = []
        while self._waiting:
            files.append(self._relinked(self._waiting.popleft()))
        return files, list(self._warnings.values())

    def _relinked(self, file: File) -> File:
        text = text_with_references(file.path, file.content)
        pieces, end = [], 0
        for reference in references_in(text):
            if typed := self._mend(file.path, text, reference):
                pieces += [text[end : reference.start], typed]
                end = reference.start + len(reference.typed)
        return replace(file, content="".join([*pieces, text[end:]]).encode()) if pieces else file

    def _mend(self, holder: str, text: str, reference: Reference) -> str | None:
        """What to write in the reference's place, if it has to change."""
        is_copy = holder in self._copies
        if not is_copy and self._own.has(reference, holder):
            return None
        key, target = (holder, reference.path), self._target(holder, reference)
        try:
            if target is None:
                raise _DeadError("no such file")
            path = self._path_for(target, may_copy=reference.kind != "code")
        except _DeadError as cause:
            if reference.must_exist or (target and target.is_file()):
                self._warnings.setdefault(key, dead_link(holder, text, reference, str(cause)))
            return None
        relative = posixpath.relpath(
            f"/skills/own/{path}", posixpath.dirname(f"/skills/own/{holder}")
        )
        if relative == posixpath.normpath(reference.path):
            return None
        if not is_copy:
            message = f"{locate(holder, text, reference)} {self._why_it_breaks(target)}, so "
            change = "it now leads to a copy," if path.startswith(_COPIES) else "it is now"
            warning = Message(code="link_mended", message=f"{message}{change} {relative}.")
            self._warnings.setdefault(key, warning)
        if reference.kind == "link":
            relative = "".join(quote(char) if char in " ()#?%" else char for char in relative)
        return relative + "/" * reference.path.endswith("/")

    def _why_it_breaks(self, target: Path) -> str:
        beside = (up for up in (target, *target.parents) if up.parent == self._folder.parent)
        folder = next(beside, self._folder)
        if folder == self._folder or not (folder.is_dir() and (skill_md := find_skill_md(folder))):
            return "would break once installed"
        if (name := self._name_of(skill_md)) == folder.name:
            return f"would break unless {name} is installed too"
        return f"would break, as that folder is installed as {name}"

    def _target(self, holder: str, reference: Reference) -> Path | None:
        # As on GitHub, a path that starts with a slash starts at the repository's root.
        is_rooted = reference.path.startswith("/")
        starts = [self._around.root] if is_rooted else [self._origins[holder].parent, self._folder]
        for start in starts:
            if os.path.exists(path := start / to_disk(reference.path.lstrip("/"))):  # noqa: PTH110
                return self._around.target_of(real := path.resolve()) or real
        return None

    def _path_for(self, target: Path, *, may_copy: bool) -> str:
        """Where the target will be, from the installed skill's folder."""
        if target in self._paths:
            return self._paths[target]
        if reason := self._around.why_out_of_reach(target):
            raise _DeadError(reason)
        if target == self._folder:
            return "."
        if self._folder.is_relative_to(target):
            raise _DeadError("it holds the skill itself")
        if not may_copy:
            raise _DeadError("it is outside the skill; link to it, and it is copied in")
        # An agent would load a copy of another skill as a second skill. So the link points to where
        # that skill is installed, beside this skill.
        if is_skill_md(target.name):
            return f"../{self._name_of(target)}/{SKILL_MD}"
        if target.is_dir() and (skill_md := find_skill_md(target)):
            return f"../{self._name_of(skill_md)}"
        return self._copy(target)

    def _copy(self, target: Path) -> str:
        if target.name.startswith("."):
            raise _DeadError("hidden files are not copied in")
        place = self._place_for(target)
        origins = {place: target}
        if target.is_dir():
            origins = {f"{place}/{path}": origin for path, origin in self._inside(target).items()}
        new = {path: origin for path, origin in origins.items() if path not in self._origins}
        if not (origins and all(origin.is_file() for origin in new.values())):
            raise _DeadError("it has no regular file to copy")
        sizes = self._copies | {path: origin.stat().st_size for path, origin in new.items()}
        if len(sizes) > _MAX_COPIES or sum(sizes.values()) > _MAX_COPIED_BYTES:
            limit = f"{_MAX_COPIES} files or {_MAX_COPIED_BYTES >> 20} MiB"
            raise _DeadError(f"no more than {limit} are copied in")
        self._copies = sizes
        for path, origin in new.items():
            self._origins[path] = origin
            self._paths.setdefault(origin, path)
            self._waiting.append(
                File(path, self._around.read(origin), bool(origin.stat().st_mode & 0o100))
            )
        self._paths[target] = place
        return place

    def _inside(self, folder: Path) -> dict[str, Path]:
        try:
            origins = Contents(folder, self._around).origins
        except InvalidInput as error:
            raise _DeadError(error.detail.rstrip(".")) from None
        if any(is_skill_md(origin.name) for origin in origins.values()):
            raise _DeadError("it holds other skills")
        return {path: origin for path, origin in origins.items() if "/." not in f"/{path}"}

    def _place_for(self, target: Path) -> str:
        """A copy's path, without leading dots, since agents read hidden folders as settings."""
        parts = Path(os.path.relpath(target, self._folder)).parts
        path = "/".join(filter(None, (from_disk(part).lstrip(".") for part in parts)))
        places = (f"{_COPIES}{number if number > 1 else ''}/{path}" for number in count(1))
        return next(place for place in places if place not in self._origins)
