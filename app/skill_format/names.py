"""Skill names: what is valid, and how anything else becomes a slug."""

import hashlib
import re
import unicodedata

from anyascii import anyascii

MAX_NAME = 64
_DERIVED_WORDS = 8
_HASH_LENGTH = 8
_VALID = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_WORD = re.compile(r"[a-z0-9]+")


def is_valid_name(text: str) -> bool:
    return len(text) <= MAX_NAME and _VALID.fullmatch(text) is not None


def slug_of_name(name: str) -> str:
    """Long names often differ only at the end, so a name that has to be cut gets a hash added."""
    slug = "-".join(_words(name))
    return slug if is_valid_name(slug) else with_hash(slug or "skill", name)


def slug_of_sentence(sentence: str) -> str:
    slug = _cut("-".join(_words(sentence)[:_DERIVED_WORDS]), MAX_NAME)
    return slug or with_hash("skill", sentence)


def with_hash(slug: str, source_name: str) -> str:
    suffix = hashlib.sha256(source_name.encode()).hexdigest()[:_HASH_LENGTH]
    return f"{_cut(slug, MAX_NAME - _HASH_LENGTH - 1)}-{suffix}"


def _words(text: str) -> list[str]:
    text = unicodedata.normalize("NFC", text[: MAX_NAME * 16])
    # anyascii would spell out an emoji's name, so emoji are dropped first.
    text = "".join(" " if unicodedata.category(char) == "So" else char for char in text)
    return _WORD.findall(anyascii(text).lower().replace("'", ""))


def _cut(slug: str, width: int) -> str:
    if len(slug) <= width:
        return slug
    return slug[: width + 1].rpartition("-")[0] or slug[:width]
