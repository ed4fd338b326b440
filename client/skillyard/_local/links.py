"""Finding where a skill's Markdown refers to other files."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote

from skillyard._files import encoding_of
from skillyard.models import Message

_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")
_MAY_REFER = re.compile(rb"\]\(|\]:|\.\.[/\\]|href=|src=|\0")
_MAY_LEAD_OUT = re.compile(rb"""\.\.[/\\%]|%2[Ee]|\][(:][ \t<]*[/\\%]|=["'][/\\%]|\0""")
# A link inside code or an HTML comment is only an example. Those patterns come first, so that they
# consume such links.
_PARTS = re.compile(
    r"^[ \t>]*+(?P<fence>`{3,}+(?=[^`\n]*$)|~{3,}+)"
    r"(?P<block>(?s:.*?))(?:^[ \t>]*+(?P=fence)[`~]*+[ \t\r]*$|\Z)"
    r"|(?P<ticks>`++)(?P<span>[^\n]{1,500}?)(?P=ticks)"
    r"|<!--(?s:.{0,5000}?)-->"
    r"|\]\([ \t]*+(?:<(?P<angled>[^<>\n]{1,500})>|(?P<inline>(?:[^\s()]|\([^\s()]*+\)){1,500}+))"
    r"""(?=[ \t]*+[)"'])"""
    r"""|^\ {0,3}\[[^\]^\n]{1,200}\]:[ \t]*+<?(?P<defined>[^\s<>]++)(?=>?[ \t\r]*+(?:$|["'(]))"""
    r"""|<(?:a|img)\s[^<>]{0,500}?(?:href|src)=["'](?P<html>[^"'\n]{1,500})"""
    r"|(?<![^\s(@*])(?P<bare>(?:\.\./)++[\w./-]*\w)",
    re.MULTILINE,
)
_UPWARDS = re.compile(r"(?<![\w./-])(?:\.\./)++[\w./-]*[\w/]")
_NOT_A_FILE = re.compile(r"\A(?:[a-z][\w+.-]*:|//|~|www\.)|[{}$*<>|\[]|\.\.\.", re.IGNORECASE)


@dataclass(frozen=True)
class Reference:
    kind: Literal["link", "path", "code"]
    """A `path` is a bare path in prose. `code` is a path inside code, which may be an example."""
    start: int
    typed: str
    """The target as it was written, without any `#section`."""

    @property
    def path(self) -> str:
        return unicodedata.normalize("NFC", unquote(self.typed).replace("\\", "/"))

    @property
    def must_exist(self) -> bool:
        """Whether a missing target is worth a warning.

        It is not for a placeholder such as `[title](url)`, or for `/docs/start`, which may be a
        page of a website.
        """
        names_a_file = "." in self.path or "/" in self.path
        return self.kind == "link" and names_a_file and not self.path.startswith("/")


def text_with_references(path: str, content: bytes) -> str:
    """The file's text, or "" if it is not Markdown or cannot hold a reference."""
    if not (path.lower().endswith(_MARKDOWN_SUFFIXES) and _MAY_REFER.search(content)):
        return ""
    return content.decode(encoding_of(content), "replace")


def may_lead_out(path: str, content: bytes) -> bool:
    """False only for a file with no reference that starts at the root or goes upwards."""
    return path.lower().endswith(_MARKDOWN_SUFFIXES) and bool(_MAY_LEAD_OUT.search(content))


def references_in(text: str) -> Iterator[Reference]:
    for part in _PARTS.finditer(text):
        group = part.lastgroup
        if group in ("block", "span"):
            for found in _UPWARDS.finditer(text, *part.span(group)):
                yield Reference(
                    "path" if found[0] == part[group] else "code", found.start(), found[0]
                )
        elif group:
            typed = re.split(r"[#?]", part[group])[0]
            if typed and not _NOT_A_FILE.search(typed):
                yield Reference("path" if group == "bare" else "link", part.start(group), typed)


class Places:
    """The files and folders that a skill has once it is installed."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._places = {"."}
        for path in paths:
            place = unicodedata.normalize("NFC", path)
            while place and place not in self._places:
                self._places.add(place)
                place = place.rpartition("/")[0]

    def has(self, reference: Reference, holder: str) -> bool:
        """Authors write a path from the file that holds it, or from the skill's folder."""
        starts = (posixpath.dirname(holder), "")
        paths = (posixpath.normpath(posixpath.join(start, reference.path)) for start in starts)
        return not self._places.isdisjoint(paths)


def dead_link(holder: str, text: str, reference: Reference, cause: str) -> Message:
    return Message(
        code="link_dead",
        message=f"{locate(holder, text, reference)} leads nowhere once installed ({cause}).",
    )


def locate(holder: str, text: str, reference: Reference) -> str:
    line = text.count("\n", 0, reference.start) + 1
    return f"{holder}:{line}: {reference.typed}"


def dead_links(files: Mapping[str, bytes]) -> tuple[Message, ...]:
    """Warnings about links to missing files, for a skill with no folder to copy files from."""
    places, found = Places(files), {}
    for holder, content in files.items():
        text = text_with_references(holder, content)
        for reference in references_in(text):
            # Only the registry can work out the encoding of an archive's non-ASCII names. So a
            # non-ASCII link that seems dead may still match such a name.
            is_certain = reference.path.isascii() or all(map(str.isascii, files))
            if reference.must_exist and is_certain and not places.has(reference, holder):
                warning = dead_link(holder, text, reference, "not among the files sent")
                found[holder, reference.path] = warning
    return tuple(found.values())
