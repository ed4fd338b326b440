"""The pieces of an episode that are shown or withheld whole, and how two of them are compared."""

import json
import re
from typing import Any, Literal, NamedTuple

from app.episodes.recall_index.states import plain

# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
_IDENTIFIER = re.compile(r"\w@\w|\d\D*+\d\D*+\d")
_MAX_NESTING = 64
_PUNCTUATION = "\"'`()[]{}<>,;:.!?#$"


class Term(NamedTuple):
    kind: Literal["word", "sentence", "key", "value"]
    text: str
    # The argument or JSON field that holds a value.
    field: str = ""


def spelling(text: str) -> str:
    """The text's words. Case and punctuation make no difference to what it gives away."""
    # Most terms are short ids and words, in which `plain` has nothing to remove.
    is_plain = text.isascii() and text.isprintable() and "[" not in text and "\\" not in text
    return " ".join(_WORD.findall((text if is_plain else plain(text)).casefold()))


def contains(spelt: str, part: str) -> bool:
    """Whether `part` occurs in `spelt` as whole words. Both come from `spelling`."""
    return f" {part} " in f" {spelt} "


def identifiers_in(text: str) -> set[str]:
    """The words that are email addresses or have three digits, and so may stand for someone."""
    words = (word.strip(_PUNCTUATION).casefold() for word in text.split())
    return {word for word in words if _IDENTIFIER.search(word)}


def as_document(text: str) -> dict[str, Any] | list[Any] | None:
    """The JSON object or list that the text is, if it is one."""
    try:
        document = json.loads(text.lstrip("\ufeff"))
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict | list) and _is_shallow(document) else None


def _is_shallow(document: Any) -> bool:
    """Masking is recursive, so one deeply nested result could overflow every recall's stack."""
    level = [document]
    for _ in range(_MAX_NESTING):
        if not level:
            break
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for items in inner for item in items if isinstance(item, dict | list)]
    return not level
