"""Reading frontmatter that is not YAML, one top-level key at a time, as its author meant it."""

import json
import re
import textwrap

from app.errors import Invalid
from app.skill_format.files import SKILL_MD
from app.skill_format.yaml_reader import Entry, Reader, UnreadableError
from app.skill_format.yaml_writer import double_quoted
from app.text import clean_text, quoted

# The format's own keys are recognised even with no space after the colon, or a full-width one.
KEY = re.compile(
    r"""(?P<key> (?i:name|description) (?=[ \t]*+[:\uff1a])
               | [\w$][\w.$/-]{0,127}+ (?=[ \t]*+:(?:\s|$))
               | "[^"\n]{1,128}+" (?=:) | '[^'\n]{1,128}+' (?=:) )
        [ \t]*+ [:\uff1a] [^\S\n]*+""",
    re.VERBOSE,
)
_NESTED = re.compile(
    r"""(?P<margin>\ *+(?:-\ ++)*+) (?P<key>[\w$"'][^\s:]{0,127}+:(?:[ \t]++|$))?""", re.VERBOSE
)
_LEADING_SPACE = re.compile(r"^[ \t\xa0]++", re.MULTILINE)
_COLOURED_LINE = re.compile(r"^\x1b\[.*", re.MULTILINE)
_SURROGATE_PAIR = re.compile(r"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)
_BLOCK_HEADER = re.compile(r"[|>][-+]?[ \t]*\n")
_AS_TEXT = "is not valid YAML, so it was read as plain text"


def salvage(text: str, first_line: int, reader: Reader) -> tuple[list[Entry], str]:
    """The entries, and the lines that belong to none of them."""
    text = _COLOURED_LINE.sub(lambda m: clean_text(m[0]), text)
    text = _LEADING_SPACE.sub(lambda m: m[0].replace("\t", "  ").replace("\xa0", " "), text)
    text = _SURROGATE_PAIR.sub(lambda m: json.loads(f'"{m[0]}"'), textwrap.dedent(text))
    chunks: list[tuple[int, list[str]]] = [(first_line, [])]
    in_braces = False
    for number, line in enumerate(text.removesuffix("\n").split("\n"), first_line):
        if (key := KEY.match(line)) and not (in_braces and line[0] in "\"'"):
            chunks.append((number, []))
            in_braces = line[key.end() :].startswith("{")
        chunks[-1][1].append(line + "\n")

    entries = []
    stray = "".join(chunks[0][1])
    for number, lines in chunks[1:]:
        entry, left_over = _read_chunk(lines, number, reader)
        entries.append(entry)
        stray += left_over
    return entries, stray


def typed_text(source: str) -> str:
    """All that follows `key:` in an entry's source, folded as YAML folds plain text."""
    lines = [line for line in source.split("\n") if not line.startswith("#")]
    text = "\n".join(lines).strip()
    key = KEY.match(text)
    return _fold(text[key.end() :] if key else text.partition(":")[2])


def _read_chunk(lines: list[str], number: int, reader: Reader) -> tuple[Entry, str]:
    source = "".join(lines)
    if entry := _try(source, number, reader):
        return entry, ""
    match = KEY.match(source)
    assert match is not None
    key, rest = match["key"].strip("\"'"), source[match.end() :]
    if entry := _try(f"{match['key']}: {rest}", number, reader):
        entry.flaw = "lacks the space after its colon"
        return entry, ""

    if rest.startswith("\n") and key.lower() not in ("name", "description"):
        end = _end_of_children(lines)
        kept = "".join(lines[:end])
        entry = _try(kept, number, reader)
        if entry is None and (entry := _try(_quote_values(lines[:end], reader), number, reader)):
            entry.flaw = "holds a value that is not valid YAML, which was read as plain text"
        if entry and entry.value:
            return entry, "".join(lines[end:])
    if key == "hooks":
        raise Invalid(
            "invalid_frontmatter",
            f"{SKILL_MD}, line {number}: {quoted(key)} is not valid YAML, and commands are never "
            "guessed. Check its indentation, and put each command in quotes.",
        )
    comments = [line.rstrip() for line in lines if line.startswith("#")]
    return Entry(key, typed_text(source), number, source, comments, flaw=_AS_TEXT), ""


def _end_of_children(lines: list[str]) -> int:
    first = next((line for line in lines[1:] if line.strip() and line[0] != "#"), "")
    starts = (" ", "\n", "#", "- ") if first.startswith("- ") else (" ", "\n", "#")
    outside = (index for index, line in enumerate(lines) if index and not line.startswith(starts))
    return next(outside, len(lines))


def _quote_values(lines: list[str], reader: Reader) -> str:
    """Put quotes around each nested value that does not parse by itself."""
    result = []
    index = 0
    while index < len(lines):
        line = lines[index]
        index += 1
        match = _NESTED.match(line)
        assert match is not None
        head, value = line[: match.end()], line[match.end() :]
        if head.strip() and value.strip() and value[0] != "#":
            margin = " " * (len(match["margin"]) + (1 if match["key"] else -1))
            start = index
            while index < len(lines) and (lines[index].startswith(margin) or lines[index] == "\n"):
                index += 1
            value += "".join(lines[start:index])
            if _try(f"key: {value}", 1, reader) is None:
                value = double_quoted(_fold(value)) + "\n"
        result.append(head + value)
    return "".join(result)


def _try(source: str, number: int, reader: Reader) -> Entry | None:
    try:
        entries = reader.entries(source, number)
    except UnreadableError:
        return None
    return entries[0] if len(entries) == 1 else None


def _fold(text: str) -> str:
    if header := _BLOCK_HEADER.match(text):
        text = text[header.end() :]
        if header[0].startswith("|"):
            return textwrap.dedent(text).strip()
    lines = "\n".join(line.strip() for line in text.strip().split("\n"))
    return _unquote("\n".join(part.replace("\n", " ") for part in re.split(r"\n\n+", lines)))


def _unquote(text: str) -> str:
    """`'It's here'` loses its quotes; `"this" or "that"` keeps them."""
    if len(text) < 2 or text[0] not in "\"'" or text[-1] != text[0]:
        return text
    inner = text[1:-1]
    before, quote, after = inner.partition(text[0])
    closes_early = quote and not before.endswith(" ") and not after[:1].isalnum()
    return text if closes_early else inner
