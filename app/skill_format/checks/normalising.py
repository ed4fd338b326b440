"""Undoing the tricks of spelling that would hide a text from the rules."""

import re
import unicodedata

from app.skill_format.checks import hidden_characters

_NOT_ASCII = re.compile(r"[^\x00-\x7f]++")


def plain_form(text: str) -> str:
    """Removes invisible characters and makes styled letters plain. Line numbers stay the same."""
    text = hidden_characters.HIDDEN.sub("", text)
    return text if text.isascii() else _NOT_ASCII.sub(_unstyled, text)


def _unstyled(run: re.Match[str]) -> str:
    # Normalising a long run of combining marks takes quadratic time, so it is done in short pieces.
    pieces = (run[0][start : start + 64] for start in range(0, len(run[0]), 64))
    return "".join(unicodedata.normalize("NFKC", piece) for piece in pieces)
