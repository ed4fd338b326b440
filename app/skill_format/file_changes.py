"""What changed between two versions of a skill, file by file, in the order to review them."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from app.skill_format.checks.readings import readings_of
from app.skill_format.files import SKILL_MD, File
from app.skill_format.model import Notice
from app.skill_format.text_forms import SavedText, changes_of_form
from app.skill_format.unified_diff import MAX_MATCHED_LINES, unified_diff

# For all the files of one diff, as is MAX_MATCHED_LINES. Files past them get no patch.
_MAX_BYTES = 8 * 1024 * 1024
# A file that needs more than this share of the limits gets only what the others leave.
_LONG = 1 / 8
_SAMPLE_BYTES = 4096
_RUNS = re.compile(
    r"(^|/)(scripts|bin|hooks)/"
    r"|(^|/)(makefile|justfile|dockerfile|(package|hooks|plugin|settings[.\w]*|\.mcp)\.json)$"
    r"|\.(sh|bash|zsh|fish|ps1|bat|cmd|py|[cm]?[jt]s|rb|pl|php|lua|r|go|rs|sql|awk|ipynb)$",
    re.IGNORECASE,
)
_TOO_LONG = Notice("too_long", "Its patch does not fit beside the others. Ask for this file alone.")
_UNSEEN = Notice("bytes", "Its bytes change, although its text reads the same.")


@dataclass(frozen=True)
class FileChange:
    path: str
    change: Literal["added", "removed", "modified"]
    binary: bool
    script: bool
    executable_before: bool | None
    executable_after: bool | None
    patch: str | None
    """None for a binary file and one past the limits; empty when the text is the same."""
    remarks: list[Notice]
    """What a patch cannot show."""


@dataclass(frozen=True)
class _Pair:
    path: str
    old: File | None
    new: File | None

    @cached_property
    def texts(self) -> tuple[File | None, File | None]:
        """Text that replaces a binary file is shown whole, as if it were added."""
        old, new = (file if file and _is_text(file) else None for file in (self.old, self.new))
        return old, new

    @property
    def is_binary(self) -> bool:
        return self.texts[1 if self.new else 0] is None

    @cached_property
    def is_script(self) -> bool:
        files = [file for file in (self.old, self.new) if file]
        starts = any(file.executable or file.content.startswith(b"#!") for file in files)
        return starts or _RUNS.search(self.path) is not None

    @cached_property
    def shares(self) -> tuple[float, float]:
        """How much of each limit its patch uses."""
        contents = [file.content for file in self.texts if file]
        lines = sum(content.count(b"\n") for content in contents)
        return sum(map(len, contents)) / _MAX_BYTES, lines / MAX_MATCHED_LINES


def diff_files(
    before: Sequence[File], after: Sequence[File], *, limited: bool = True
) -> list[FileChange]:
    """Scripts come first, then SKILL.md. Within each group, edits come before new files."""
    olds, news = {file.path: file for file in before}, {file.path: file for file in after}
    pairs = [
        _Pair(path, olds.get(path), news.get(path))
        for path in olds.keys() | news.keys()
        if olds.get(path) != news.get(path)
    ]
    pairs.sort(key=lambda p: (not p.is_script, p.path != SKILL_MD, p.old is None, p.path))
    fitting = _fitting(pairs) if limited else {pair.path for pair in pairs}
    return [_change(pair, fits=pair.path in fitting) for pair in pairs]


def _fitting(pairs: Sequence[_Pair]) -> set[str]:
    """The paths that get a patch. Short files choose first, so a long one pushes none out."""

    def turn(pair: _Pair) -> tuple[bool, bool, float]:
        share = max(pair.shares)
        return share > _LONG, not pair.is_script and pair.path != SKILL_MD, share

    paths, size, lines = set(), 0.0, 0.0
    for pair in sorted((pair for pair in pairs if not pair.is_binary), key=turn):
        if size + pair.shares[0] <= 1 and lines + pair.shares[1] <= 1:
            size, lines = size + pair.shares[0], lines + pair.shares[1]
            paths.add(pair.path)
    return paths


def _change(pair: _Pair, *, fits: bool) -> FileChange:
    old, new = pair.old, pair.new
    patch, remarks = (None, [_TOO_LONG])
    if pair.is_binary:
        remarks = [Notice("binary", _describe_binary(pair))]
    elif fits:
        patch, remarks = _compare(pair)
    return FileChange(
        path=pair.path,
        change="added" if old is None else "removed" if new is None else "modified",
        binary=pair.is_binary,
        script=pair.is_script,
        executable_before=old.executable if old else None,
        executable_after=new.executable if new else None,
        patch=patch,
        remarks=[*_change_of_mode(old, new), *remarks],
    )


def _compare(pair: _Pair) -> tuple[str, list[Notice]]:
    old, new = (SavedText.read(file.content) if file else None for file in pair.texts)
    if old is None or new is None:
        patch = unified_diff(pair.path, old.text if old else None, new.text if new else None)
        if pair.old and pair.new:
            return patch, [Notice("was_binary", "It was a binary file, and is now text.")]
        return patch, [] if patch else [Notice("empty", "It is an empty file.")]
    if pair.old and pair.new and pair.old.content == pair.new.content:
        return "", []
    patch = unified_diff(pair.path, old.with_endings_of(new), new.text)
    return patch, list(changes_of_form(old, new)) or ([] if patch else [_UNSEEN])


def _change_of_mode(old: File | None, new: File | None) -> Iterator[Notice]:
    if new and new.executable and not (old and old.executable):
        yield Notice("mode", "It becomes executable." if old else "It is executable.")
    elif new and old and old.executable and not new.executable:
        yield Notice("mode", "It is no longer executable.")


def _describe_binary(pair: _Pair) -> str:
    sizes = [f"{len(file.content):,} bytes" for file in (pair.old, pair.new) if file]
    if not (pair.old and pair.new):
        return f"It is a binary file of {sizes[0]}."
    if pair.old.content == pair.new.content:
        return "It is a binary file, with the same content."
    if pair.texts[0]:
        return f"It was text, and is now a binary file of {sizes[1]}."
    return f"It is a binary file, and its content changes: {sizes[0]} before, {sizes[1]} now."


def _is_text(file: File) -> bool:
    """A doubtful file counts as text, so control characters cannot hide a script from review."""
    start = file.content[:_SAMPLE_BYTES]
    _, is_text = next(readings_of(File(file.path, start)))
    if is_text or start.startswith(b"#!"):
        return True
    # A shell runs a file of any name, unless its first line holds NUL.
    return b"\0" not in start.partition(b"\n")[0] and _is_utf8(start)


def _is_utf8(start: bytes) -> bool:
    try:
        # Incremental, since the sample may end inside a character.
        codecs.getincrementaldecoder("utf-8")().decode(start)
    except UnicodeDecodeError:
        return False
    return True
