"""Counting, cutting and framing text that goes into a prompt."""

import math
import re
import string
import unicodedata
from functools import reduce

from app.text import clean_text

MAX_CHARACTERS_PER_TOKEN = 4

# These match text that a model could take for one of our tags, or for a chat template's token, also
# when it is spelled with look-alike letters.
_LOOKALIKE = "\u00c0-\u2e7f\uff21-\uff5a\U0001d400-\U0001d7ff"
_TAG = "|".join("".join(f"[{c}{_LOOKALIKE}]" for c in tag) for tag in ("skill", "memory"))
_FRAME_LIKE = re.compile(
    rf"[<\uff1c\ufe64](?=[\s/\\\uff0f]*+(?:{_TAG})|[|\uff5c]\S{{1,40}}[|\uff5c]>)", re.IGNORECASE
)
_ASCII = bytes(range(128))
# A word's tokens are counted on its shape, in which "Hello42" is "Aaaaa00". Texts have few distinct
# shapes, so each is counted once. This table also turns whatever is not in a word into a space.
_SHAPE_OF = (
    dict.fromkeys(string.ascii_uppercase, "A")
    | dict.fromkeys(string.ascii_lowercase, "a")
    | dict.fromkeys(string.digits, "0")
)
_SHAPES = "".join(_SHAPE_OF.get(chr(byte), " ") for byte in range(256)).encode()
# Each of these pieces of a shape counts as one token, and so does any character that is left over.
_PIECES = (
    b"AA",
    *(b"A" + b"a" * length for length in range(5, 0, -1)),
    *(b"a" * length for length in range(5, 1, -1)),
)
# Two to eight spaces count as one token, and a single one as none.
_SPACES = re.compile(rb"   {0,6}")
_LONG_WORD = 16
_MAX_REMEMBERED_SHAPES = 10_000


class _TokensByShape(dict[bytes, int]):
    """It is a dict because a hit then runs no Python code."""

    def __missing__(self, shape: bytes) -> int:
        is_long = len(shape) >= _LONG_WORD
        # Hashes and base64 take about a token for every character.
        if is_long and b"0" in shape:
            return len(shape)
        tokens = len(reduce(lambda rest, piece: rest.replace(piece, b"."), _PIECES, shape))
        if not is_long and len(self) < _MAX_REMEMBERED_SHAPES:
            self[shape] = tokens
        return tokens


_tokens_by_shape = _TokensByShape()


def estimate_tokens(text: str) -> int:
    """The caller's tokenizer is not known, so this errs on the high side for the usual ones."""
    plain = text.encode("ascii", "ignore")
    shapes = plain.translate(_SHAPES)
    in_words = sum(map(_tokens_by_shape.__getitem__, shapes.split()))
    signs = shapes.count(b" ") - plain.count(b" ")
    counted = in_words + signs + len(_SPACES.findall(plain))
    tokens = max(counted, math.ceil(len(plain) / MAX_CHARACTERS_PER_TOKEN))
    return tokens + math.ceil((len(text.encode()) - len(plain)) * 0.7)


def cut_to(text: str, tokens: int, mark: str) -> str:
    """The start of the text and then the mark, within this many tokens."""
    *lines, last = text[: MAX_CHARACTERS_PER_TOKEN * tokens].split("\n")
    count, left = _fitting_lines(lines, tokens - estimate_tokens(mark))
    kept = "\n".join(lines[:count])
    more = min(len([*lines, last][count]), MAX_CHARACTERS_PER_TOKEN * left)
    if len(kept) > more:
        return kept.rstrip() + mark
    end = len(kept) + 1 + more
    while end > 0 and (size := estimate_tokens(text[:end] + mark)) > tokens:
        end = min(end * tokens // size, end - 1)
    return cut_at(text, end, mark)


def cut_at(text: str, end: int, mark: str) -> str:
    """Half of a command could do harm, so this cuts at a line's end if that keeps half the text."""
    end = max(end, 0)
    line_end = text.rfind("\n", end // 2, end + 1)
    return text[: line_end if line_end > 0 else end].rstrip() + mark


def _fitting_lines(lines: list[str], tokens: int) -> tuple[int, int]:
    """How many of the first lines fit, and how many tokens they leave.

    No token spans two lines, so the binary search never measures the accepted lines again.
    """
    low, high = 0, len(lines)
    while low < high:
        middle = (low + high + 1) // 2
        size = estimate_tokens("\n".join(lines[low:middle]) + "\n")
        if size <= tokens:
            low, tokens = middle, tokens - size
        else:
            high = middle - 1
    return low, tokens


def defuse(text: str) -> str:
    """Escapes stored text so that it cannot open or close a `skill…` or `memory…` tag."""
    text = clean_text(text)
    if not text.isascii():
        for char in set(text.encode().translate(None, _ASCII).decode()):
            if unicodedata.category(char) == "Cf":
                text = text.replace(char, "")
    return _FRAME_LIKE.sub("&lt;", text).strip()
