"""What an agent sees and wants, as sets: an accessibility tree, prose or a tool's JSON alike."""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from app.episodes.recall_index.hashing import distinct, hash_texts, mix
from app.skills.search_index.words import Ids, tokenize_as_english
from app.text import clean_text

_MAX_CHARACTERS = 1 << 20
_OPENING_LINES = 2
_OPENING_WORDS = 24
_GOAL_WORDS = 48

# Inside a frame, Playwright puts the frame's id first.
ELEMENT_ID = r"(?:[a-z]\d{1,4}(?=[a-z]))?[a-z]{0,3}\d{1,9}"
# Element ids change from one visit to the next, and icon fonts say nothing.
_ID_ON_PAGE = re.compile(rf"\[(?:ref=)?{ELEMENT_ID}\] ?")
_ICON = re.compile(r"\\u[ef][0-9a-f]{3} ?|[\ue000-\uf8ff\ufeff] ?")
_SENTENCE_END = re.compile(r"[.!?] |[\u3002\uff01\uff1f]")
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class State:
    # In lower case, with a line for each line, sentence or JSON field.
    text: str
    lines: Ids
    words: Ids
    # The words of the first lines, which tend to say where the agent is: a URL, a title, a room.
    opening: Ids
    # All that an action could name: words, numbers and pairs of them.
    mentions: Ids


def read_state(text: str) -> State:
    text = text[:_MAX_CHARACTERS]
    if (fields := _json_fields(text)) is not None:
        text = plain("\n".join(f"{name}\n{name} {value}" for name, value in fields))
    else:
        text = _SENTENCE_END.sub("\n", plain(text)).strip()
    text = text.lower()
    tokens = tokenize_as_english(text)
    general = without_numbers(text)
    lines = general.split("\n")
    opening = tokenize_as_english(" ".join(lines[:_OPENING_LINES])[:1000]).terms[:_OPENING_WORDS]
    return State(
        text=text,
        lines=hash_texts(lines),
        words=distinct(mix(tokenize_as_english(general).terms)),
        opening=distinct(opening),
        mentions=distinct(tokens.terms, tokens.phrases),
    )


def read_goal(text: str) -> Ids:
    """The hashes of a goal's first words, which usually say what it is about."""
    return distinct(tokenize_as_english(plain(text[:2000]).lower()).terms[:_GOAL_WORDS])


def plain(text: str) -> str:
    text = clean_text(text).replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    return _ICON.sub("", _ID_ON_PAGE.sub("", text))


def without_numbers(text: str) -> str:
    """Counts, dates and ids differ between two visits to one place."""
    return _DIGITS.sub("0", text)


def leaves(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Each plain value in a JSON document, under the name of its field."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, name)
    else:
        yield name, value if isinstance(value, str) else json.dumps(value)


def _json_fields(text: str) -> list[tuple[str, str]] | None:
    text = text.lstrip("\ufeff \t\r\n")
    if not text.startswith(("{", "[")):
        return None
    try:
        # Sorted, since the order of a document's fields means nothing.
        return sorted(set(leaves(json.loads(text)))) or None
    except (ValueError, RecursionError):
        return None
