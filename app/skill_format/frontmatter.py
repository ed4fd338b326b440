"""Finding the frontmatter and the body of a SKILL.md as sent, and repairing its fences."""

import re

from app.errors import Invalid, TooLarge
from app.skill_format.decoding import decode, find_foreign_bytes, looks_binary
from app.skill_format.document import VALID_CLOSING, Document, after_blank_lines, newline_of
from app.skill_format.invalid_yaml import KEY, salvage
from app.skill_format.model import SKILL_MD, quoted
from app.skill_format.yaml_reader import Reader, UnreadableError

_MAX_FRONTMATTER_LINES = 5000
_OPENING = re.compile(r"(?:[ \t]*+(?:-{3,}+|[\u2013\u2014]-?)[ \t]*+\r?\n)")
_CLOSING = re.compile(r"^(?:-{3,}+|\.\.\.|[\u2013\u2014]-?)[ \t]*+(?:\r?\n|\Z)", re.MULTILINE)
_COMMENTS = re.compile(r"(?:<!--(?:(?!-->).){0,2000}+-->\s*+)++", re.DOTALL)
_OWN_KEY = re.compile(r"^(?:name|description)[ \t]*:", re.MULTILINE | re.IGNORECASE)
_MARKDOWN = re.compile(r"^```|(?<=\n\n)#{1,6} .*\n(?=\n)", re.MULTILINE)
_PARAGRAPH = re.compile(r"\n\r?\n(?=\S)")


def read_document(data: bytes, max_nesting: int) -> Document:
    document = Document([], "")
    text = _text(data, document)
    document.newline = newline_of(text)
    document.closing = "---" + document.newline
    _split(text, document, Reader(max_nesting))

    columns = [e.child_column for e in document.entries if e.child_column and not e.flaw]
    for entry in document.entries:
        if not entry.flaw and entry.child_column and entry.child_column != columns[0]:
            entry.flaw = "is indented differently from the keys above it"
    return document


def _text(data: bytes, document: Document) -> str:
    text, encoding = decode(data)
    if not text.startswith("---") and (looks_binary(text) or text.startswith(("%PDF-", "PK\3\4"))):
        raise Invalid(
            "not_text",
            f"{SKILL_MD} is not a text file. Save it as UTF-8 Markdown; send a zip or tar.gz "
            "archive as application/zip or application/gzip.",
        )
    if "1252" in encoding and (position := find_foreign_bytes(data)) is not None:
        line = data.count(b"\n", 0, position) + 1
        raise Invalid(
            "unknown_encoding",
            f"{SKILL_MD}, line {line}: the text is not UTF-8, UTF-16 or Windows-1252, and its "
            "encoding cannot be told. Save it as UTF-8.",
        )
    if encoding != "UTF-8":
        document.note("encoding_converted", f"{SKILL_MD} was converted from {encoding} to UTF-8.")
    if "\0" in text:
        text = text.replace("\0", "")
        document.note("characters_removed", f"NUL characters were removed from {SKILL_MD}.")
    if text.startswith("\ufeff"):
        text = text.lstrip("\ufeff")
        document.note("bom_removed", f"The byte order mark of {SKILL_MD} was removed.")
    if "\r" in text.partition("\n")[0][:-1]:
        text = re.sub(r"\r\r?\n|\r", "\n", text)
        document.note("line_endings_converted", f"The line endings of {SKILL_MD} were set to LF.")
    return text


def _split(text: str, document: Document, reader: Reader) -> None:
    newline = document.newline
    start = after_blank_lines(text)
    lead = comments[0] if (comments := _COMMENTS.match(text, start)) else ""
    opening = _OPENING.match(text, start + len(lead))
    if not opening and not _OWN_KEY.match(text, start):
        document.after = newline + text[start:]
        document.note("frontmatter_added", f"{SKILL_MD} had no frontmatter, so one was added.")
        return

    inside = opening.end() if opening else start
    closing = _CLOSING.search(text, inside)
    end = closing.start() if closing and opening else _end_of_keys(text, inside, closing)
    if closing and end < closing.start():
        closing = None
    first_line = text.count("\n", 0, inside) + 1
    front = _frontmatter(text[inside:end])
    document.after = text[closing.end() if closing else end :]
    stray = ""
    try:
        document.entries = reader.entries(front, first_line)
        if not document.entries:
            raise UnreadableError
    except UnreadableError:
        markdown = _MARKDOWN.search(front)
        if markdown and not _OWN_KEY.search(front, markdown.start()):
            # The fence was never closed, and what looked like one is a rule in the body.
            rest = front[markdown.start() :].replace("\n", newline)
            front, document.after, closing = front[: markdown.start()], rest + text[end:], None
        document.entries, stray = salvage(front, first_line, reader)
        document.note("yaml_repaired", f"The frontmatter of {SKILL_MD} was not valid YAML.")

    if start:
        document.note("blank_lines_removed", "Blank lines above the frontmatter were removed.")
    if closing and VALID_CLOSING.match(closing[0]):
        document.closing = closing[0]
    if not (
        opening
        and opening[0].rstrip("\r\n") == "---"
        and closing
        and document.closing == closing[0]
    ):
        document.note("fence_repaired", "The frontmatter was put between two lines of ---.")
    lines = [line for line in stray.split("\n") if line]
    if lines and document.entries and all(line.startswith("#") for line in lines):
        document.entries[0].comments += lines
        document.entries[0].changed = True
        stray = ""
    if moved := (lead + stray).strip().replace("\r\n", "\n"):
        document.after = f"\n{moved}\n".replace("\n", newline) + document.after
        document.note(
            "text_moved", f"{quoted(moved)} is not frontmatter and was moved to the body."
        )


def _frontmatter(text: str) -> str:
    text = text.replace("\r\n", "\n")
    if text.count("\n") > _MAX_FRONTMATTER_LINES:
        raise TooLarge(
            "frontmatter_too_large",
            f"The frontmatter of {SKILL_MD} is over the limit of {_MAX_FRONTMATTER_LINES:,} lines. "
            "Move the data to a file of its own.",
        )
    return text if text.endswith("\n") else text + "\n"


def _end_of_keys(text: str, start: int, closing: re.Match[str] | None) -> int:
    """Where frontmatter that lacks a fence ends: at the first paragraph that is not a key."""
    end = closing.start() if closing else len(text)
    heading = text.find("\n# ", start, end)
    end = heading + 1 if heading >= 0 else end
    for paragraph in _PARAGRAPH.finditer(text, start, end):
        if not KEY.match(text, paragraph.end()):
            return paragraph.start() + 1
    return end
