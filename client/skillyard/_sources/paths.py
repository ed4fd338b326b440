"""The paths given to `import`, as a stream of items that can be read more than once."""

import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from skillyard._files import SKILL_MD
from skillyard._local.folders import find_skill_md, is_junk
from skillyard._local.install import is_staging
from skillyard._local.uploads import fallback_name, is_archive, is_skill_file, read_upload
from skillyard._sources.archives import skill_md_in
from skillyard._sources.episode_rows import EpisodeRow
from skillyard._sources.items import Item, Refusal, fold, name_in
from skillyard._sources.rows import read_rows
from skillyard.errors import InvalidInput

_ROW_SUFFIXES = (".jsonl", ".jsonl.xz", ".jsonl.gz", ".xz", ".gz")
# Skills in these folders came with a dependency, and are not the user's own.
_DEPENDENCIES = {"node_modules", ".venv", "site-packages"}
_FRONTMATTER_BYTES = 64 * 1024

Entry = Item | EpisodeRow | Refusal


@dataclass(frozen=True)
class Sources:
    paths: Sequence[tuple[str, Path]]
    """Pairs of a label for messages and the path to read, which is a copy for a pipe."""
    namespace: str | None

    def __iter__(self) -> Iterator[Entry]:
        for label, path in self.paths:
            found = False
            for item in _read(label, path):
                found = True
                if self.namespace and not isinstance(item, Refusal):
                    item = replace(item, namespace=self.namespace)
                yield item
            if not found:
                raise InvalidInput(
                    "no_skills",
                    f"{label} holds no skills. Name a tree with SKILL.md files in it, "
                    "a JSON Lines file of skills or episodes, or logs of Claude Code or Codex.",
                )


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
    """Those that Codex itself puts in its home folder do not count."""
    skills = (entry for entry in _read_tree(folder, folder.resolve()) if isinstance(entry, Item))
    bundled = [folder / "skills/.system", folder / ".tmp"]
    return any(not any(map(Path(skill.source).is_relative_to, bundled)) for skill in skills)


def _locate(path: Path) -> Path:
    for suffix in ("", *_ROW_SUFFIXES):
        if (candidate := Path(f"{path}{suffix}")).exists():
            return candidate
    raise InvalidInput("no_such_path", f"{path} does not exist. Check the path.")


def _read(label: str, path: Path) -> Iterator[Entry]:
    if path.is_dir():
        yield from _read_tree(path, path.resolve())
    elif is_skill_file(path):
        yield _skill_at(path, path)
    else:
        yield from read_rows(path, label)


def _read_tree(folder: Path, root: Path) -> Iterator[Item | Refusal]:
    try:
        if skill_md := find_skill_md(folder):
            yield _skill_at(folder, skill_md)
            return
        children = [path for path in sorted(folder.iterdir()) if path.is_dir()]
    except OSError as error:
        yield Refusal(str(folder), "unreadable_file", str(error))
        return
    for child in children:
        if is_junk(child.name) or is_staging(child.name):
            continue
        if child.name in _DEPENDENCIES and not (child / SKILL_MD).is_file():
            continue
        if not child.is_symlink():
            yield from _read_tree(child, root)
        elif not child.resolve().is_relative_to(root):
            detail = "It is a link out of the tree. To import what it points to, name it as a path."
            yield Refusal(str(child), "link_not_followed", detail)


def _skill_at(path: Path, skill_md: Path) -> Item:
    return Item(str(path), _likely_name(path, skill_md), partial(read_upload, path))


def _likely_name(path: Path, skill_md: Path) -> str:
    name = ""
    if skill_md.is_file():
        with skill_md.open("rb") as stream:
            start = stream.read(_FRONTMATTER_BYTES)
        if is_archive(start):
            # The registry ignores an archive's file name, so the guess must too.
            return name_in(skill_md_in(skill_md, _FRONTMATTER_BYTES))
        name = name_in(start)
    return name or fold(fallback_name(path) or "")
