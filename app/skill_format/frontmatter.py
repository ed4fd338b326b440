"""Finding the frontmatter and the body of a SKILL.md as sent, and repairing its fences."""

import codecs
import re
from dataclasses import dataclass

from app.errors import Invalid, TooLarge
from app.skill_format.decoding import decode, looks_binary
from app.skill_format.document import VALID_CLOSING, Document, after_blank_lines, newline_of
from app.skill_format.files import SKILL_MD
from app.skill_format.invalid_yaml import KEY, salvage
from app.skill_format.wrapping import unwrapped
from app.skill_format.yaml_reader import Entry, Reader, UnreadableError
from app.text import quoted

_MAX_FRONTMATTER_LINES = 5000
_OPENING = re.compile(r"(?:[ \t]*+(?:-{3,}+|[\u2013\u2014]-?)[ \t]*+\r?\n)")
_CLOSING = re.compile(r"^(?:-{3,}+|\.\.\.|[\u2013\u2014]-?)[ \t]*+(?:\r?\n|\Z)", re.MULTILINE)
_COMMENTS = re.compile(r"(?:<!--(?:(?!-->).){0,2000}+-->\s*+)++", re.DOTALL)
_OWN_KEY = re.compile(r"^(?:name|description)[ \t]*:", re.MULTILINE | re.IGNORECASE)
_MARKDOWN = re.compile(r"^```|(?<=\n\n)#{1,6} .*\n(?=\n)", re.MULTILINE)
_PARAGRAPH = re.compile(r"\n\r?\n(?=\S)")


@dataclass
class _Parts:
    """A SKILL.md, cut where its frontmatter starts and ends. A missing fence is empty."""

    has_blank_lines_above: bool
    comments_above: str
    opening: str
    front: str
    """The frontmatter as it was sent."""
    first_line: int
    closing: str
    after: str


def read_document(data: bytes, max_nesting: int) -> Document:
    document = Document([], "")
    text = unwrapped(_text(data, document), document)
    document.newline = newline_of(text)
    document.closing = "---" + document.newline
    if parts := _split(text):
        _read_parts(parts, document, Reader(max_nesting))
    else:
        document.after = document.newline + text[after_blank_lines(text) :]
        document.note("frontmatter_added", f"{SKILL_MD} had no frontmatter, so one was added.")
    _flag_uneven_indentation(document)
    return document


def _text(data: bytes, document: Document) -> str:
    text, encoding = decode(data)
    if not text.startswith("---") and (looks_binary(text) or text.startswith(("%PDF-", "PK\3\4"))):
        raise Invalid(
            "not_text",
            f"{SKILL_MD} is not a text file. Save it as UTF-8 Markdown; send a zip or tar.gz "
            "archive as application/zip or application/gzip.",
        )
    if text.encode() != data.removeprefix(codecs.BOM_UTF8):
        document.note("encoding_converted", f"{SKILL_MD} was converted from {encoding} to UTF-8.")
    if "\0" in text:
        text = text.replace("\0", "")
        document.note("characters_removed", f"NUL characters were removed from {SKILL_MD}.")
    if data.startswith(codecs.BOM_UTF8) or text.startswith("\ufeff"):
        text = text.lstrip("\ufeff")
        document.note("bom_removed", f"The byte order mark of {SKILL_MD} was removed.")
    if "\r" in text.partition("\n")[0][:-1]:
        text = re.sub(r"\r\r?\n|\r", "\n", text)
        document.note("line_endings_converted", f"The line endings of {SKILL_MD} were set to LF.")
    return text


def _split(text: str) -> _Parts | None:
    """None if the text starts with neither a fence nor a `name` or `description` key."""
    start = after_blank_lines(text)
    comments = match[0] if (match := _COMMENTS.match(text, start)) else ""
    opening = _OPENING.match(text, start + len(comments))
    if not opening and not _OWN_KEY.match(text, start):
        return None
    inside = opening.end() if opening else start
    closing = _CLOSING.search(text, inside)
    end = closing.start() if closing and opening else _end_of_keys(text, inside, closing)
    fence = closing[0] if closing and closing.start() == end else ""
    return _Parts(
        has_blank_lines_above=start > 0,
        comments_above=comments,
        opening=opening[0] if opening else "",
        front=text[inside:end],
        first_line=text.count("\n", 0, inside) + 1,
        closing=fence,
        after=text[end + len(fence) :],
    )


def _read_parts(parts: _Parts, document: Document, reader: Reader) -> None:
    front, stray = _frontmatter(parts.front), ""
    document.entries = _valid_entries(front, parts.first_line, reader)
    if not document.entries:
        front = _return_markdown_to_body(front, parts, document.newline)
        document.entries, stray = salvage(front, parts.first_line, reader)
        document.note("yaml_repaired", f"The frontmatter of {SKILL_MD} was not valid YAML.")
    document.after = parts.after
    if parts.has_blank_lines_above:
        document.note("blank_lines_removed", "Blank lines above the frontmatter were removed.")
    _repair_fences(parts, document)
    _keep_stray_text(parts.comments_above, stray, document)


def _valid_entries(front: str, first_line: int, reader: Reader) -> list[Entry]:
    """Empty if the frontmatter is not valid YAML."""
    try:
        return reader.entries(front, first_line)
    except UnreadableError:
        return []


def _return_markdown_to_body(front: str, parts: _Parts, newline: str) -> str:
    """If the frontmatter was never closed, a rule in the body was taken for its closing fence.

    A heading or a code block after the last key shows that. Returns the text before it.
    """
    markdown = _MARKDOWN.search(front)
    if not markdown or _OWN_KEY.search(front, markdown.start()):
        return front
    parts.after = front[markdown.start() :].replace("\n", newline) + parts.closing + parts.after
    parts.closing = ""
    return front[: markdown.start()]


def _repair_fences(parts: _Parts, document: Document) -> None:
    if VALID_CLOSING.match(parts.closing):
        document.closing = parts.closing
    if parts.opening.rstrip("\r\n") != "---" or parts.closing != document.closing:
        document.note("fence_repaired", "The frontmatter was put between two lines of ---.")


def _keep_stray_text(comments_above: str, stray: str, document: Document) -> None:
    """Text that belongs to no key moves to the body, unless it is only YAML comments."""
    lines = [line for line in stray.split("\n") if line]
    if lines and document.entries and all(line.startswith("#") for line in lines):
        document.entries[0].comments += lines
        document.entries[0].changed = True
        stray = ""
    if moved := (comments_above + stray).strip().replace("\r\n", "\n"):
        document.after = f"\n{moved}\n".replace("\n", document.newline) + document.after
        document.note(
            "text_moved", f"{quoted(moved)} is not frontmatter and was moved to the body."
        )


def _flag_uneven_indentation(document: Document) -> None:
    """The reference validator wants the keys of all nested mappings to start in one column."""
    nested = [entry for entry in document.entries if entry.child_column and not entry.flaw]
    for entry in nested:
        if entry.child_column != nested[0].child_column:
            entry.flaw = "is indented differently from the keys above it"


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
