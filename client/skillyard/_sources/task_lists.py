"""Tasks from a file: one a line, JSON Lines, a JSON list, or a column of a CSV file."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from skillyard._sources.paths import open_sources
from skillyard._sources.rows import read_lines
from skillyard.errors import InvalidInput

# The names that a column or a field of tasks may have, in order of preference.
_FIELDS = ("task", "tasks", "query", "intent", "instruction", "prompt", "goal", "text")
_BINARY = re.compile(r"[\x01-\x06]")
_FENCE = re.compile(r"(?:```+|~~~+)\w*\s*")
_SUFFIX = re.compile(r"\.(\w+)(?:\.(?:xz|gz|bz2))?$")
_LOOKS_LIKE_JSON = re.compile(r"""\s*(\{\s*"|\[\s*[{"\]])""")
_NAMES_A_FIELD = re.compile("|".join(_FIELDS), re.IGNORECASE)
_DELIMITERS = ",;\t|"
_BLANK = " \t\n'\""
_MAX_HEADER, _MAX_TITLE_ROWS = 10_000, 10


class _Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]


def read_tasks(arguments: Sequence[str]) -> list[str]:
    """The tasks in all of the files. The argument `-` means standard input."""
    tasks = []
    with open_sources(arguments, None) as sources:
        for label, path in sources.paths:
            if not (found := [task for task in _read(label, path) if task.strip()]):
                raise _refuse(f"{label} holds no tasks. Write one on each line.")
            tasks += found
    return tasks


def _read(label: str, path: Path) -> list[str]:
    if path.is_dir():
        raise _refuse(f"{label} is a folder. Name a file with one task on each line.")
    # Fixed-width exports pad with NUL, and DOS ends a file with Ctrl-Z, so both are dropped.
    plain = {0: None, 0x1A: None, 0xA0: " "}
    lines = _unfenced([line.lstrip("\ufeff").translate(plain) for line in read_lines(path, label)])
    text = "".join(lines)
    if _BINARY.search(text):
        raise _refuse(f"{label} is not text. Save it as plain text, CSV or JSON Lines.")
    suffix = found[1] if (found := _SUFFIX.search(label.lower())) else ""
    if suffix in ("csv", "tsv"):
        return _from_table(label, lines)
    if suffix in ("json", "jsonl", "ndjson") or _LOOKS_LIKE_JSON.match(text):
        return _from_json(label, text)
    return [line.rstrip("\n") for line in lines]


def _unfenced(lines: list[str]) -> list[str]:
    """A list that was copied from a chat comes in a code fence. Line numbers stay the same."""
    filled = [at for at, line in enumerate(lines) if line.strip()]
    ends = {*filled[:1], *filled[-1:]}
    if all(_FENCE.fullmatch(lines[at]) for at in ends):
        return ["\n" if at in ends else line for at, line in enumerate(lines)]
    return lines


def _from_json(label: str, text: str) -> list[str]:
    """Reads one JSON value after another, which covers JSON Lines and an indented document."""
    decoder, blank = json.JSONDecoder(strict=False), re.compile(r"\s*")
    tasks: list[str] = []
    end = 0
    while (gap := blank.match(text, end)) and (start := gap.end()) < len(text):
        try:
            value, end = decoder.raw_decode(text, start)
            tasks += _tasks_in(value)
        except json.JSONDecodeError as error:
            raise _refuse(
                f"{label}:{error.lineno} is not JSON ({error.msg}). Correct it."
            ) from None
        except (ValueError, RecursionError):
            line = text.count("\n", 0, start) + 1
            raise _refuse(
                f"{label}:{line} has a value that is neither a string nor an object with a `task`."
            ) from None
    return tasks


def _tasks_in(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value]
    if isinstance(value, list):
        return [task for item in value for task in _tasks_in(item)]
    if isinstance(value, dict) and (at := _task_column(list(value))) is not None:
        task = list(value.values())[at]
        return [] if task is None else _tasks_in(task)
    raise ValueError


def _from_table(label: str, lines: list[str]) -> list[str]:
    headers = list(_possible_headers(lines))
    if not headers:
        raise _refuse(f"{label} has no column named `task`. Add a header row that names one.")
    start, delimiter, names = headers[0]
    # A title such as "Tasks", or a note such as "Query,all open", can pass for a header. The real
    # one then follows it, and names more columns, or the same one with no task between them.
    for header in headers[1:]:
        has_no_rows = not "".join(lines[start + 1 : header.line]).strip(_BLANK + _DELIMITERS)
        is_wider = len(header.names) > len(names) and _fits(header, lines)
        if is_wider or (has_no_rows and len(header.names) == len(names) == 1):
            start, delimiter, names = header
    return _read_column(label, lines, start, delimiter)


def _possible_headers(lines: list[str]) -> Iterator[_Header]:
    for number, line in enumerate(lines):
        if len(line) < _MAX_HEADER and _NAMES_A_FIELD.search(line):
            delimiter = max(_DELIMITERS, key=lambda one: len(_cells(line, one)))
            names = [name for name in _cells(line, delimiter) if name]
            if _task_column(names) is not None:
                yield _Header(number, delimiter, names)


def _fits(header: _Header, lines: list[str]) -> bool:
    """Whether a possible header is near the top, and the next row has at least as many cells.

    A row of data can look like a header, and these checks rule most such rows out.
    """
    below = (line for line in islice(lines, header.line + 1, None) if line.strip(_BLANK))
    row = next(csv.reader(below, delimiter=header.delimiter, skipinitialspace=True), [])
    return header.line < _MAX_TITLE_ROWS and len(row) >= len(header.names)


def _cells(line: str, delimiter: str) -> list[str]:
    row = next(csv.reader([line.strip("\n")], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip(_BLANK) for cell in row]


def _read_column(label: str, lines: list[str], start: int, delimiter: str) -> list[str]:
    header = _cells(lines[start], delimiter)
    at, is_single = _task_column(header) or 0, len(header) == 1
    rows = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=not is_single)
    try:
        table = [row for row in rows if [cell.strip(_BLANK) for cell in row] != header]
    except csv.Error as error:
        raise _refuse(f"{label}:{start + 1 + rows.line_num} is not CSV ({error}).") from None
    if is_single:
        # People who write a single column seldom quote its commas, so cells are rejoined.
        return [delimiter.join(row) for row in table if any(row)]
    return [row[at] for row in table if len(row) > at]


def _task_column(names: list[str]) -> int | None:
    folded = [name.strip().lower() for name in names]
    return next((folded.index(name) for name in _FIELDS if name in folded), None)


def _refuse(detail: str) -> InvalidInput:
    return InvalidInput("invalid_task_list", detail)
