"""Values in a column with a name such as `password`: in CSV, a printed table or an SQL `INSERT`."""

import re
from collections.abc import Iterator

from app.skill_format.redaction.names import Holds, held_by
from app.skill_format.redaction.values import Span, is_plain_english, is_secret

_HEADER = re.compile(r"^[|\w]?[\w ]{0,60}+(?P<mark>[,|\t])[\w ,|\t]{1,400}+\r?$", re.MULTILINE)
_MENTION = re.compile(r"pass|pwd|secret|token|api_?key")
_LINE = re.compile(r"\n([^\n]{1,2000}+)")
_RULER = re.compile(r"[-+|:= ]+")
_INSERT = re.compile(r"insert into [^\s(]{1,100}+ ?\(([^()]{1,2000}+)\)\s{0,20}values")
_ROW = re.compile(r",?\s{0,40}\(((?:'[^']{0,2000}+'|[^'()]|\([^()]{0,200}+\)){1,2000}+)\)")
_SQL_VALUE = re.compile(r"\s*(?:'((?:[^']|'')*+)'|(?:[^,(]|\([^()]*+\))++),?")


def find_in_columns(text: str, lower: str) -> Iterator[Span]:
    if _MENTION.search(lower):
        yield from _in_tables(text)
        yield from _in_inserts(text, lower)


def _in_tables(text: str) -> Iterator[Span]:
    at = 0
    while header := _HEADER.search(text, at):
        at, mark = header.end(), header["mark"]
        names = [name.strip() for name in header[0].split(mark)]
        # A line with a space after its commas is a list in a sentence or in code, and not a header.
        if ", " in header[0] or not all(names[1:-1]) or (mark != "|" and not all(names)):
            continue
        columns = [held_by(name) if name.count(" ") < 2 else None for name in names]
        while any(columns) and (line := _LINE.match(text, at)):
            cells, start = line[1].split(mark), line.start(1)
            if len(cells) == len(names):
                for cell, holds in zip(cells, columns, strict=True):
                    if _is_secret_cell(holds, value := cell.strip()):
                        yield start + cell.index(value), start + cell.index(value) + len(value)
                    start += len(cell) + 1
            elif not _RULER.fullmatch(line[1]):
                break
            at = line.end()


def _is_secret_cell(holds: Holds | None, value: str) -> bool:
    is_one_word = " " not in value and not is_plain_english(value)
    return holds is not None and is_one_word and is_secret(holds, value.strip("`\"'"))


def _in_inserts(text: str, lower: str) -> Iterator[Span]:
    for insert in _INSERT.finditer(lower):
        columns = [held_by(name) for name in insert[1].split(",")]
        at = insert.end()
        while any(columns) and (row := _ROW.match(text, at)):
            at = row.end()
            for value, holds in zip(_SQL_VALUE.finditer(text, *row.span(1)), columns, strict=False):
                if holds and value[1] and is_secret(holds, value[1]):
                    yield value.span(1)
