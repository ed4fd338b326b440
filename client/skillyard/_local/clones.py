"""What only git knows about the files of a clone."""

import hashlib
import os
import subprocess
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from skillyard._agents import expand_home

_LINK_MODE = "120000"
_HASH_BY_LENGTH = {40: "sha1", 64: "sha256"}


def has_git(folder: Path) -> bool:
    return os.path.lexists(folder / ".git")


class Clone:
    """Nothing counts as tracked if the folder is not a repository or git is not installed."""

    def __init__(self, top: Path) -> None:
        self._top = top

    @cached_property
    def tracked(self) -> set[Path]:
        """The tracked files and their folders. Git's ignore rules do not apply to these."""
        paths = list(map(Path, self._index))
        folders = {folder for path in paths for folder in path.parents}
        return {self._top / path for path in (*paths, *folders)}

    @cached_property
    def links_as_text(self) -> set[Path]:
        """Without `core.symlinks`, as on Windows, git writes a link as a file that holds a path."""
        if self._ask("config", "--bool", "core.symlinks").strip() != "false":
            return set()
        return {self._top / path for path, (mode, _) in self._index.items() if mode == _LINK_MODE}

    @cached_property
    def always_crlf(self) -> set[Path]:
        """The files that `.gitattributes` gives Windows' line endings on every system."""
        return {self._top / path for path in self._list(":(attr:eol=crlf)")}

    def has_committed(self, file: Path, content: bytes) -> bool:
        """Whether git's index has this content for the file, whether committed or only staged."""
        _, blob = self._index.get(file.relative_to(self._top).as_posix(), ("", ""))
        stored = b"blob %d\0%b" % (len(content), content)
        return bool(blob) and hashlib.new(_HASH_BY_LENGTH[len(blob)], stored).hexdigest() == blob

    def exclude_files(self) -> list[Path]:
        if not has_git(self._top):
            return []
        default = Path(os.environ.get("XDG_CONFIG_HOME") or expand_home("~/.config"), "git/ignore")
        users = self._ask("config", "--path", "core.excludesFile").strip() or str(default)
        clones = self._ask("rev-parse", "--git-path", "info/exclude").strip()
        return [self._top / users, self._top / (clones or ".git/info/exclude")]

    @cached_property
    def _index(self) -> dict[str, list[str]]:
        """The mode and the hash of each tracked file."""
        entries = (entry.partition("\t") for entry in self._list("--stage"))
        return {path: details.split()[:2] for details, _, path in entries}

    def _list(self, which: str) -> list[str]:
        return [entry for entry in self._ask("ls-files", "-z", which).split("\0") if entry]

    def _ask(self, *arguments: str) -> str:
        if has_git(self._top):
            # A repository's settings can name any program as its file monitor, so that is turned
            # off.
            command = ["git", "-C", str(self._top), "-c", "core.fsmonitor=", *arguments]
            with suppress(OSError):
                return os.fsdecode(subprocess.run(command, capture_output=True).stdout)
        return ""
