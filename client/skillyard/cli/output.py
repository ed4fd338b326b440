"""All that the command prints goes through here, since much of it is untrusted text."""

import json
import shutil
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

import typer

from skillyard._text import visible

_GAP = "  "
_MIN_LAST_COLUMN = 24


def say(text: str = "", **style: Any) -> None:
    typer.echo(typer.style(visible(text), **style) if style else visible(text))


def note(text: str, **style: Any) -> None:
    """Print to standard error, so that standard output holds only the result."""
    typer.echo(typer.style(visible(text), **style) if style else visible(text), err=True)


def warn(text: str) -> None:
    note(f"warning: {one_line(text)}", fg="yellow")


def print_json(value: object) -> None:
    # `dumps` escapes control characters and all that is not ASCII, so a terminal acts on none.
    typer.echo(json.dumps(value, indent=2, default=_as_plain_data))


def _as_plain_data(value: object) -> object:
    from pydantic_core import to_jsonable_python  # It is slow to load, and a search needs none.

    return to_jsonable_python(value, fallback=str)


def one_line(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, datetime):
        return value.astimezone().strftime("%Y-%m-%d %H:%M")
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(one_line, value)) or "-"
    return " ".join(visible(str(value)).split())


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def print_fields(fields: Mapping[str, object]) -> None:
    width = max(map(len, fields))
    for label, value in fields.items():
        if value is not None:
            say(f"{label:<{width}}{_GAP}{one_line(value)}")


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], empty: str = "") -> None:
    """Each row is one line, so that grep works. On a terminal the last column is cut to fit."""
    lines = [[one_line(value) for value in row] for row in rows]
    if not lines:
        if empty:
            note(empty)
        return
    lines.insert(0, [heading.upper() for heading in headings])
    widths = [max(_width(line[at]) for line in lines) for at in range(len(headings) - 1)]
    room = shutil.get_terminal_size().columns - sum(widths) - len(_GAP) * len(widths)
    fit = sys.stdout.isatty()
    for line in lines:
        cells = [cell + " " * (n - _width(cell)) for cell, n in zip(line, widths, strict=False)]
        cells.append(_cut(line[-1], max(room, _MIN_LAST_COLUMN)) if fit else line[-1])
        say(_GAP.join(cells).rstrip(), **({"bold": True} if line is lines[0] else {}))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    spacing = (char for char in text if not unicodedata.combining(char))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in spacing)


def _cut(text: str, width: int) -> str:
    if _width(text) <= width:
        return text
    text = text[: width - 1]
    while _width(text) >= width:
        text = text[:-1]
    return text + "…"
