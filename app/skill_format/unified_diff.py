"""Unified diffs between two versions of a skill, in bounded time."""

import codecs
import difflib
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from app.skill_format.checks.readings import readings_of
from app.skill_format.decoding import text_for_review
from app.skill_format.files import SKILL_MD, File

# These limits are for all the files of one diff. Files past them are listed without a patch.
_MAX_BYTES = 8 * 1024 * 1024
_MAX_LINES = 300_000
_SAMPLE_BYTES = 4096


@dataclass(frozen=True)
class FileChange:
    path: str
    change: Literal["added", "removed", "modified"]
    binary: bool
    executable_before: bool | None
    executable_after: bool | None
    patch: str | None
    """None for a binary or very large file; empty when the text is the same."""


def diff_files(before: Sequence[File], after: Sequence[File]) -> list[FileChange]:
    olds, news = {file.path: file for file in before}, {file.path: file for file in after}
    bytes_left, lines_left = _MAX_BYTES, _MAX_LINES
    changes = []
    for path in sorted(olds.keys() | news.keys(), key=lambda path: (path != SKILL_MD, path)):
        old, new = olds.get(path), news.get(path)
        if old == new:
            continue
        # Text that replaces a binary file is shown whole, as if it were added.
        old_text, new_text = (file if file and _is_text(file) else None for file in (old, new))
        binary = (new_text if new else old_text) is None
        contents = [file.content for file in (old_text, new_text) if file]
        size = sum(map(len, contents))
        lines = sum(content.count(b"\n") for content in contents)
        patch = None
        if not binary and size <= bytes_left and lines <= lines_left:
            bytes_left, lines_left = bytes_left - size, lines_left - lines
            patch = "".join(_patch(path, old_text, new_text))
        changes.append(
            FileChange(
                path=path,
                change="added" if old is None else "removed" if new is None else "modified",
                binary=binary,
                executable_before=old.executable if old else None,
                executable_after=new.executable if new else None,
                patch=patch,
            )
        )
    return sorted(changes, key=lambda change: change.path)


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


def _patch(path: str, old: File | None, new: File | None) -> Iterator[str]:
    a, b = _lines(old), _lines(new)
    if a == b:
        return
    yield f"--- a/{path}\n" if old else "--- /dev/null\n"
    yield f"+++ b/{path}\n" if new else "+++ /dev/null\n"
    for group in _AnchoredMatcher(a, b).get_grouped_opcodes():
        first, last = group[0], group[-1]
        yield f"@@ -{_range(first[1], last[2])} +{_range(first[3], last[4])} @@\n"
        for tag, a_start, a_end, b_start, b_end in group:
            yield from _marked(" " if tag == "equal" else "-", a[a_start:a_end])
            if tag != "equal":
                yield from _marked("+", b[b_start:b_end])


def _lines(file: File | None) -> list[str]:
    *lines, last = text_for_review(file.content if file else b"").split("\n")
    return [line + "\n" for line in lines] + ([last] if last else [])


def _marked(mark: str, lines: list[str]) -> Iterator[str]:
    for line in lines:
        yield mark + line + ("" if line.endswith("\n") else "\n\\ No newline at end of file\n")


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + 1 if end > start else start},{end - start}"


class _AnchoredMatcher(difflib.SequenceMatcher[str]):
    """Patience diff: O(n log n), where difflib's own matching is cubic at worst."""

    def __init__(self, before: list[str], after: list[str]) -> None:
        super().__init__()
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[difflib.Match]:
        a, b = self._before, self._after
        blocks = []
        a_done = b_done = 0
        for i, j in [(0, 0), *_anchors(a, b), (len(a), len(b))]:
            if i < a_done or j < b_done:
                continue
            a_start, b_start = i, j
            while a_start > a_done and b_start > b_done and a[a_start - 1] == b[b_start - 1]:
                a_start, b_start = a_start - 1, b_start - 1
            while i < len(a) and j < len(b) and a[i] == b[j]:
                i, j = i + 1, j + 1
            if i > a_start:
                blocks.append(difflib.Match(a_start, b_start, i - a_start))
            a_done, b_done = i, j
        return [*blocks, difflib.Match(len(a), len(b), 0)]


def _anchors(a: list[str], b: list[str]) -> list[tuple[int, int]]:
    """The longest sequence of lines that occur once on each side, and in the same order on both."""
    in_a, in_b = Counter(a), Counter(b)
    place = {line: j for j, line in enumerate(b) if in_a[line] == in_b[line] == 1}
    pairs = [(i, place[line]) for i, line in enumerate(a) if line in place]
    tails: list[int] = []
    lengths = []
    for _, j in pairs:
        length = bisect_left(tails, j)
        tails[length : length + 1] = [j]
        lengths.append(length)
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(tails) - len(run) - 1:
            run.append(pair)
    return run[::-1]
