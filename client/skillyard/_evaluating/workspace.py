"""The fresh folder of one attempt, and the environment in which a program runs there."""

import base64
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from skillyard._agents import EVAL_FOLDER_PREFIX
from skillyard._evaluating.answers import shortened
from skillyard._files import check_paths, read_text
from skillyard.models import EvalFile

_MAX_FILES = 100
_MAX_FILE_BYTES = 256 * 1024
_FILE_CHARACTERS = 16_000
_MAX_CHARACTERS = 200_000
_NOT_WORK = {".agents", ".claude", ".codex", ".git", ".venv", "__pycache__", "node_modules"}


@dataclass(frozen=True)
class Workspace:
    # The agent works in `folder`, inside `root`, which also holds what we give the program.
    root: Path
    folder: Path

    def write(self, files: Sequence[EvalFile], under: Path = Path()) -> None:
        check_paths((under / "_").as_posix()[:-1] + file.path for file in files)
        for file in files:
            path = self.folder / under / file.path
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(base64.b64decode(file.content))
            path.chmod(0o755 if file.executable else 0o644)

    def stamps(self) -> dict[Path, tuple[int, int]]:
        found = {}
        for top, folders, names in os.walk(self.folder):
            folders[:] = sorted(set(folders) - _NOT_WORK)
            for path in (Path(top, name) for name in sorted(names)):
                # A link could lead to any file of the user's, which would then be uploaded.
                if not path.is_symlink() and path.is_file():
                    found[path] = (path.stat().st_mtime_ns, path.stat().st_size)
        return found

    def changed_since(self, before: Mapping[Path, tuple[int, int]]) -> list[dict[str, str]]:
        changed = [path for path, stamp in self.stamps().items() if before.get(path) != stamp]
        changed = sorted(changed, key=lambda path: len(path.parts))[:_MAX_FILES]
        length = min(_FILE_CHARACTERS, _MAX_CHARACTERS // max(len(changed), 1))
        return [
            {"path": path.relative_to(self.folder).as_posix(), "text": _text_of(path, length)}
            for path in changed
        ]


@contextmanager
def fresh_workspace() -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix=EVAL_FOLDER_PREFIX, ignore_cleanup_errors=True) as name:
        root = Path(name).resolve()
        (root / "work").mkdir()
        yield Workspace(root, root / "work")


def without_registry(variables: Mapping[str, str]) -> dict[str, str]:
    """The environment without the registry's token, which would let an agent fetch the skill.

    With no token set, `skillyard` would use the stored login. So the token is replaced by a dummy.
    """
    kept = {
        name: value
        for name, value in variables.items()
        if name == "SKILLYARD_URL" or not name.startswith(("SKILLYARD_", "OLDPWD"))
    }
    return kept | {"SKILLYARD_TOKEN": "withheld-during-an-eval"}


def mirror(source: Path, target: Path, hidden: Sequence[Path]) -> None:
    """Fills `target` with symbolic links to everything in `source` except the `hidden` paths."""
    target.mkdir()
    for entry in source.iterdir():
        if entry in hidden:
            continue
        if any(path.is_relative_to(entry) for path in hidden):
            mirror(entry, target / entry.name, hidden)
        else:
            (target / entry.name).symlink_to(entry)


def _text_of(path: Path, length: int) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_FILE_BYTES)
    except OSError:
        return "(not readable)"
    return "(not text)" if b"\0" in content[:1024] else shortened(read_text(content), length)
