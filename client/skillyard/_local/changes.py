"""How an installed skill's folder differs from the version that was put there."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from skillyard._digest import Manifest
from skillyard._files import SKILL_MD
from skillyard._local.folders import to_disk

_SHA256 = slice(64)


@dataclass(frozen=True)
class Holding:
    digest: str
    """The digest of the version that was installed."""
    has_skill_md: bool
    edited: frozenset[str]
    removed: frozenset[str]
    added: frozenset[str]
    """The user's own files, which stay through every update and removal."""

    @property
    def has_edits(self) -> bool:
        return bool(self.edited or self.removed)

    def is_intact(self, digest: str) -> bool:
        return self.digest == digest and self.has_skill_md and not self.has_edits

    def in_the_way_of(self, new: Manifest) -> list[str]:
        """The added files whose places the new version needs, even where case is ignored."""
        files = {path.casefold() for path in new}
        folders = {folder for path in files for folder in _folders_of(path)}
        return sorted(
            path
            for path in self.added
            if (folded := path.casefold()) in folders
            or not files.isdisjoint((folded, *_folders_of(folded)))
        )


def holding(folder: Path, found: Manifest, digest: str, installed: Manifest) -> Holding | None:
    """Compares the folder's files, `found`, with those of the version that was `installed`.

    Returns None if the folder is a link, or now holds a skill of the user's own. Git changes line
    endings and executable bits by itself, so such changes do not count as edits.
    """
    if "." in found or SKILL_MD in found.keys() - installed.keys():
        return None
    common = found.keys() & installed.keys()
    differing = (path for path in common if found[path][_SHA256] != installed[path][_SHA256])
    edited = (
        path
        for path in differing
        if installed[path][_SHA256] not in _hashes_with_other_endings(folder / to_disk(path))
    )
    return Holding(
        digest=digest,
        has_skill_md=SKILL_MD in found,
        edited=frozenset(edited),
        # A folder without SKILL.md is what an interrupted update left behind, so its missing files
        # do not count as removed by the user.
        removed=frozenset(installed.keys() - common if SKILL_MD in found else ()),
        added=frozenset(found.keys() - common),
    )


def nearest_holding(
    folder: Path, found: Manifest, known: Mapping[str, Manifest | None]
) -> Holding | None:
    """`known` has the files of each version that the folder may hold, by its digest."""
    holdings = (holding(folder, found, d, files) for d, files in known.items() if files is not None)
    return min(filter(None, holdings), key=_distance, default=None)


def _distance(held: Holding) -> tuple[int, int]:
    return len(held.edited) + len(held.removed) + len(held.added), len(held.edited)


def _hashes_with_other_endings(file: Path) -> set[str]:
    if file.is_symlink() or not file.is_file():
        return set()
    unix = file.read_bytes().replace(b"\r\n", b"\n")
    return {hashlib.sha256(text).hexdigest() for text in (unix, unix.replace(b"\n", b"\r\n"))}


def _folders_of(path: str) -> list[str]:
    return [path[:at] for at, char in enumerate(path) if char == "/"]
