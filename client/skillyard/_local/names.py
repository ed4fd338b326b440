"""Guessing, without the registry, what a skill will be called."""

import re
import unicodedata
from pathlib import Path

from skillyard._files import encoding_of

FRONTMATTER_BYTES = 64 * 1024
# The registry also takes frontmatter below a comment, inside a code fence, or with no dashes.
_FRONTMATTER = re.compile(
    r"(?:\s*<!--.*?-->)*\s*(?:(?:[^\n]{0,300}\n\s*){0,3}?(?:```|~~~)[^\n]*\n\s*)??"
    r"(?:---|(?=(?:name|description):))(.*?)(?:^---|^```+[ \t]*$|\Z)",
    re.DOTALL | re.MULTILINE,
)
_WORD = re.compile(r"[^\W_]+")


def fold(name: str) -> str:
    """Spellings that the registry takes for one name give the same result."""
    letters = unicodedata.normalize("NFKD", name).lower().replace("'", "")
    bare = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", letters)
    return "-".join(_WORD.findall(unicodedata.normalize("NFC", bare)))


def field_in(skill_md: bytes, key: str) -> str:
    """The first line of a frontmatter value, as a slug (`my-skill`). It may be empty."""
    # Most names are ASCII, and finding a file's encoding takes longer than all the rest.
    value = _value_in(skill_md.decode("latin-1"), key)
    if not (value and value.isascii()):
        value = _value_in(skill_md.decode(encoding_of(skill_md), errors="replace"), key)
    return fold(value.partition(" #")[0])


def _value_in(text: str, key: str) -> str:
    frontmatter = _FRONTMATTER.match(re.sub(r"\r\n?", "\n", text.lstrip("\ufeff")))
    line = rf"""(?im)^["']?{key}["']?[ \t]*:[ \t>|+-]*(?:\n\s*[ \t])?(.*)"""
    found = re.search(line, frontmatter[1]) if frontmatter else None
    return found[1] if found else ""


def name_in(skill_md: bytes) -> str:
    return field_in(skill_md, "name")


def start_of(skill_md: Path) -> bytes:
    """Enough to hold the frontmatter. Empty for a pipe or a broken link, which cannot be read."""
    if not skill_md.is_file():
        return b""
    with skill_md.open("rb") as stream:
        return stream.read(FRONTMATTER_BYTES)


def name_of(skill_md: Path) -> str:
    return name_in(start_of(skill_md)) or fold(skill_md.parent.resolve().name)
