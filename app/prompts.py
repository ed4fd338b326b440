"""Counting, cutting and framing text that goes into a prompt."""

import math
import re
import string
import unicodedata

from app.text import clean_text

MAX_CHARACTERS_PER_TOKEN = 4

# These match text that a model could take for one of our tags, or for a chat template's token, also
# when it is spelled with look-alike letters.
_LOOKALIKE = "\u00c0-\u2e7f\uff21-\uff5a\U0001d400-\U0001d7ff"
_TAG = "|".join("".join(f"[{c}{_LOOKALIKE}]" for c in tag) for tag in ("skill", "memory"))
_FRAME_LIKE = re.compile(
    rf"[<\uff1c\ufe64](?=[\s/\\\uff0f]*+(?:{_TAG})|[|\uff5c]\S{{1,40}}[|\uff5c]>)", re.IGNORECASE
)
# Replacing bytes is many times faster than matching a pattern for each token. So tokens are counted
# on the text's shape, in which "Hello 42." is "Aaaaa 00.".
_SHAPES = bytes.maketrans(
    (string.ascii_uppercase + string.ascii_lowercase + string.digits).encode(),
    b"A" * 26 + b"a" * 26 + b"0" * 10,
)
_ASCII = bytes(range(128))
_TOKENS_PER_NON_ASCII_BYTE = 0.7
_LONG_WORD = re.compile(rb"[Aa0]{16,}")
# Each of these pieces of a shape counts as one token. So does any character that is left over,
# apart from a space.
_PIECES = (
    b"AA",
    *(b"A" + b"a" * length for length in range(5, 0, -1)),
    *(b"a" * length for length in range(5, 1, -1)),
    *(b" " * length for length in range(8, 1, -1)),
)


def estimate_tokens(text: str) -> int:
    """The caller's tokenizer is not known, so this errs on the high side for the usual ones."""
    plain = text.encode("ascii", "ignore")
    shape = _LONG_WORD.sub(_spell_out_if_dense, plain.translate(_SHAPES))
    for piece in _PIECES:
        shape = shape.replace(piece, b".")
    tokens = max(len(shape) - shape.count(b" "), math.ceil(len(plain) / MAX_CHARACTERS_PER_TOKEN))
    return tokens + math.ceil((len(text.encode()) - len(plain)) * _TOKENS_PER_NON_ASCII_BYTE)


def _spell_out_if_dense(word: re.Match[bytes]) -> bytes:
    """Hashes and base64 take about a token for every character."""
    return b"." * len(word[0]) if b"0" in word[0] else word[0]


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
