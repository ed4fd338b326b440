"""The paths given to `import`, as a stream of items that can be read more than once."""

import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

from skillyard._local.names import fold, name_in, start_of
from skillyard._local.packed import markdown_in, top_skill_md
from skillyard._local.uploads import fallback_name, is_archive, is_skill_file, read_upload
from skillyard._sources.episode_rows import EpisodeRow
from skillyard._sources.folder_items import FolderItems
from skillyard._sources.items import Item, Refusal
from skillyard._sources.rows import read_rows
from skillyard._sources.trees import Found, Tree
from skillyard.errors import InvalidInput

_ROW_SUFFIXES = (".jsonl", ".jsonl.xz", ".jsonl.gz", ".xz", ".gz")

Entry = Item | EpisodeRow | Refusal


@dataclass(frozen=True)
class Sources:
    paths: Sequence[tuple[str, Path]]
    """Pairs of a label for messages and the path to read, which is a copy for a pipe."""
    namespace: str | None

    @property
    def warnings(self) -> list[str]:
        return self.folders.warnings

    def __iter__(self) -> Iterator[Entry]:
        for label, path in self.paths:
            found = path.is_dir() and self.folders.has_any(path)
            for item in self._read(label, path):
                found = True
                if self.namespace and not isinstance(item, Refusal):
                    item = replace(item, namespace=self.namespace)
                yield item
            if not found:
                raise InvalidInput(
                    "no_skills",
                    f"{label} holds no skills. Name a tree with SKILL.md files in it, "
                    "a JSON Lines file of skills or episodes, or logs of Claude Code or Codex."
                    + "".join(f" {warning}" for warning in self.warnings),
                )

    @cached_property
    def folders(self) -> FolderItems:
        return FolderItems([path for _, path in self.paths if path.is_dir()])

    def _read(self, label: str, path: Path) -> Iterable[Entry]:
        if path.is_dir():
            return self.folders.under(path)
        return [_skill_in(path)] if is_skill_file(path) else read_rows(path, label)


@contextmanager
def open_sources(arguments: Sequence[str], namespace: str | None) -> Iterator[Sources]:
    with ExitStack() as stack:
        paths = []
        for argument in dict.fromkeys(arguments):
            path = None if argument == "-" else _locate(Path(argument))
            label = "stdin" if path is None else str(path)
            if path is None or not (path.is_dir() or path.is_file()):
                # A pipe can be read only once, and an import reads twice, so it is copied.
                stream = sys.stdin.buffer if path is None else stack.enter_context(path.open("rb"))
                path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "rows")
                with path.open("wb") as copy:
                    shutil.copyfileobj(stream, copy)
            paths.append((label, path))
        yield Sources(paths, namespace)


def holds_skills(folder: Path) -> bool:
    """Whether the folder holds skills, apart from those that Codex puts in its own home folder."""
    tree = Tree(folder)
    skills = (entry for entry in tree.walk() if isinstance(entry, Found))
    bundled = [folder / "skills/.system", folder / ".tmp"]
    folders = chain((skill.folder for skill in skills), tree.ignored)
    return any(not any(map(one.is_relative_to, bundled)) for one in folders)


def _locate(path: Path) -> Path:
    for suffix in ("", *_ROW_SUFFIXES):
        if (candidate := Path(f"{path}{suffix}")).exists():
            return candidate
    raise InvalidInput("no_such_path", f"{path} does not exist. Check the path.")


def _skill_in(path: Path) -> Item:
    start = start_of(path)
    if is_archive(start):
        # The registry ignores an archive's file name, so the guess must too.
        likely_name = name_in(top_skill_md(markdown_in(path)))
    else:
        likely_name = name_in(start) or fold(fallback_name(path) or "")
    return Item(str(path), likely_name, partial(read_upload, path))
