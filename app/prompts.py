"""Counting, cutting and framing text that goes into a prompt."""

import math
import re
import string
import unicodedata

from app.text import clean_text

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
    tokens = max(len(shape) - shape.count(b" "), math.ceil(len(plain) / 4))
    return tokens + math.ceil((len(text.encode()) - len(plain)) * 0.7)


def _spell_out_if_dense(word: re.Match[bytes]) -> bytes:
    """Hashes and base64 take about a token for every character."""
    return b"." * len(word[0]) if b"0" in word[0] else word[0]


def cut_to(text: str, tokens: int, mark: str) -> str:
    low, high = 0, min(len(text), 4 * tokens)
    while low < high:
        middle = (low + high + 1) // 2
        if estimate_tokens(text[:middle] + mark) <= tokens:
            low = middle
        else:
            high = middle - 1
    # Half of a command could do harm, so cut at a line's end if that keeps at least half the text.
    line_end = text.rfind("\n", low // 2, low + 1)
    return text[: line_end if line_end > 0 else low].rstrip() + mark


def defuse(text: str) -> str:
    """Escapes stored text so that it cannot open or close a `skill…` or `memory…` tag."""
    text = clean_text(text)
    if not text.isascii():
        for char in set(text):
            if unicodedata.category(char) == "Cf":
                text = text.replace(char, "")
    return _FRAME_LIKE.sub("&lt;", text).strip()
