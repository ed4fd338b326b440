"""One skill of an import, before it is sent."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

from skillyard._files import encoding_of
from skillyard._local.uploads import Upload

_FRONTMATTER = re.compile(r"\s*---(.*?)(?:^---|\Z)", re.DOTALL | re.MULTILINE)
_NAME = re.compile(r"""^["']?name["']?[ \t]*:[ \t>|+-]*\s*(.*)""", re.IGNORECASE | re.MULTILINE)
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class Item:
    source: str
    """The path, or the file and line, that messages name for this item."""
    likely_name: str
    """A guess at the name that the registry will give. Items with one guess are sent in order."""
    load: Callable[[], Upload]
    name: str | None = None
    namespace: str | None = None
    base_version: int | None = None


@dataclass(frozen=True)
class Refusal:
    source: str
    code: str
    detail: str


def fold(name: str) -> str:
    """Spellings that the registry takes for one name give the same result."""
    return "-".join(_WORD.findall(unicodedata.normalize("NFKC", name).lower().replace("'", "")))


def name_in(skill_md: bytes) -> str:
    """The name in the frontmatter, read loosely; empty if there seems to be none."""
    text = skill_md.decode(encoding_of(skill_md), errors="replace").replace("\r", "\n")
    frontmatter = _FRONTMATTER.match(text)
    found = _NAME.search(frontmatter[1]) if frontmatter else None
    return fold(found[1].partition(" #")[0]) if found else ""
