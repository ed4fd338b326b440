"""What a Markdown body says about itself, for skills that lack a name or a description."""

import re
from collections.abc import Iterator

_LOOK_AHEAD = 20_000
_HEADING = re.compile(r" {0,3}#{1,6}[ \t]+(.*)")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_NOT_PROSE = re.compile(r"[|<]|!\[|\[!|(?:[-=*_] ?){3,}+$")
_LINK = re.compile(r"\[([^\[\]]*+)\]\([^()]*+\)")
_MARKUP = re.compile(r"\*\*|`|^(?:> ?|[-*+] )++")


def first_heading(body: str) -> str | None:
    return next((text for is_heading, text in _blocks(body) if is_heading), None)


def first_paragraph(body: str) -> str | None:
    return next((text for is_heading, text in _blocks(body) if not is_heading), None)


def _blocks(body: str) -> Iterator[tuple[bool, str]]:
    """Headings (True) and paragraphs (False), without code, tables, images and HTML."""
    paragraph: list[str] = []
    skip_to = ""
    for raw in [*body[:_LOOK_AHEAD].splitlines(), ""]:
        line = raw.strip()
        if skip_to:
            skip_to = "" if skip_to in line else skip_to
            continue
        heading = _HEADING.match(raw)
        if line.startswith(("```", "~~~")):
            skip_to = line[:3]
        elif line.startswith("<!--") and "-->" not in line:
            skip_to = "-->"
        elif line and not heading and not _NOT_PROSE.match(line):
            paragraph.append(_plain(line))
            continue
        if text := " ".join(paragraph).strip():
            yield len(paragraph) == 1 and bool(_UNDERLINE.fullmatch(line)), text
        paragraph = []
        if heading and (text := _plain(re.sub(r" #++$", "", heading[1].rstrip()))):
            yield True, text


def _plain(line: str) -> str:
    return _MARKUP.sub("", _LINK.sub(r"\1", line)).strip()
