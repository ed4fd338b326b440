"""Diffs cut into pages. A page's room is shared fairly, and every cut says where the rest is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from app.skills.diff import FileDiff
from app.web.console.numbered_lines import Line

FILES_PER_PAGE = 20
MAX_PATCH_LINES = 800
MAX_PATCH_CHARACTERS = 200_000

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
# Some languages end a line there, and so a comment too.
_CARRIAGE_RETURN = "\N{SYMBOL FOR CARRIAGE RETURN}\n"


@dataclass(frozen=True)
class Patch:
    file: FileDiff
    lines: list[Line]
    next_start: int | None
    """Where the rest of the patch begins, if `lines` does not reach its end."""


@dataclass(frozen=True)
class Changes:
    files: Sequence[FileDiff]
    start: int
    patches: list[Patch]
    """Those of the files from `start` on that this page shows."""


def page_of_changes(files: Sequence[FileDiff], start: int = 0) -> Changes:
    start = start if start < len(files) else 0
    shown = files[start : start + FILES_PER_PAGE]
    texts = [file.patch or "" for file in shown]
    lines = _fair_share([text.count("\n") for text in texts], MAX_PATCH_LINES)
    characters = _fair_share([len(text) for text in texts], MAX_PATCH_CHARACTERS)
    return Changes(files, start, [page_of_patch(file, 0, lines, characters) for file in shown])


def page_of_patch(
    file: FileDiff, start: int, lines: int = MAX_PATCH_LINES, characters: int = MAX_PATCH_CHARACTERS
) -> Patch:
    """The part from the character at `start`. A very long line goes on over several pages."""
    text = file.patch or ""
    if not text:
        return Patch(file, [], None)
    first_hunk = text.index("\n@@ ") + 1
    start = start if first_hunk < start < len(text) else first_hunk
    *rows, rest = text[start : start + characters].split("\n", lines)
    end = start + sum(len(row) + 1 for row in rows)
    # The start of a long line is worth showing, but not that of one which the next page can hold.
    if len(rows) < lines and rest and text.find("\n", end, end + characters // 2) < 0:
        rows, end = [*rows, rest], end + len(rest)
    return Patch(file, _numbered(file, text, start, rows), end if end < len(text) else None)


def count_changed(file: FileDiff) -> tuple[int, int]:
    """How many lines it adds and removes."""
    text = file.patch or ""
    first_hunk = text.find("\n@@ ")
    return text.count("\n+", first_hunk), text.count("\n-", first_hunk)


def _fair_share(needs: Sequence[int], room: int) -> int:
    """The most that any may take, once the smaller ones have all that they need."""
    for left, need in zip(range(len(needs), 0, -1), sorted(needs), strict=True):
        if need * left > room:
            return room // left
        room -= need
    return max(needs, default=0)


def _numbered(file: FileDiff, text: str, start: int, rows: Sequence[str]) -> list[Line]:
    row_start = text.rfind("\n", 0, start) + 1
    old, new = _numbers_at(text, row_start)
    if row_start < start:
        sign = text[row_start]
        rows = [f"{sign}\N{HORIZONTAL ELLIPSIS}{rows[0]}", *rows[1:]]
    # Where only some lines end in a carriage return, it may be all that changed.
    is_mixed = any(remark.code == "mixed_line_endings" for remark in file.remarks)
    lines: list[Line] = []
    for row in rows:
        sign, content = row[0], row[1:] if is_mixed else row[1:].removesuffix("\r")
        content = content.replace("\r", _CARRIAGE_RETURN)
        if hunk := _HUNK.match(row):
            old, new = int(hunk[1]), int(hunk[2])
            if lines:
                lines.append(Line("", kind="gap"))
        elif sign == "+":
            lines.append(Line(content, number=new, kind="added"))
        elif sign == "-":
            lines.append(Line(content, old_number=old, kind="removed"))
        elif sign == " ":
            lines.append(Line(content, new, old))
        old, new = old + (sign in "- "), new + (sign in "+ ")
    return lines


def _numbers_at(text: str, row_start: int) -> tuple[int, int]:
    """The old and the new line number of the patch's row that starts here."""
    header = text.rfind("\n@@ ", 0, row_start + len("@@ ")) + 1
    hunk = _HUNK.match(text, header)
    assert hunk, "Every row follows a hunk's header."
    same, removed, added = (text.count(f"\n{sign}", header, row_start) for sign in " -+")
    return int(hunk[1]) + same + removed, int(hunk[2]) + same + added
