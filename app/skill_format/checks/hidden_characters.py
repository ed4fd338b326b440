"""Characters that a model reads and a reviewer does not see."""

import re
import unicodedata
from collections.abc import Iterator

from app.skill_format.checks.hits import Hit

RULE = "hidden_characters"
_CLASS = (
    r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    r"\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb"
    r"\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
HIDDEN = re.compile(f"{_CLASS}{_CLASS}*+")
_TAGS = re.compile(r"[\U000e0000-\U000e007f]")
_OVERRIDES = re.compile(r"[\u202d\u202e]")
_DIRECTION = re.compile(r"[\u061c\u200e\u200f\u202a-\u202c\u2066-\u2069]++")
_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_TERMINAL = re.compile(r"[\x08\x1b\x9b]")
_COLOUR = re.compile(r"\x1b\[(?:(?:[0-4]|[349][1-7]|[34]9|0\d(?<!08));?){0,4}m")
# Emoji and many scripts other than Latin need a variation selector, a joiner, or one of each.
_SPELLING = re.compile(
    r"[\ufe00-\ufe0f\U000e0100-\U000e01ef\u180b-\u180f\u034f]?[\u200b-\u200d\u2060]?"
)
_FLAGS = {
    "".join(chr(0xE0000 + ord(char)) for char in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
}
_MAX_STRAYS = 8


def find_hidden(text: str) -> Iterator[Hit]:
    strays = 0
    for match in HIDDEN.finditer(text):
        run, (start, end) = match[0], match.span()
        before, after = text[start - 1 : start], text[end : end + 1]
        near = text[max(0, start - 80) : end + 80]
        if _is_spelling(run, before, after) or (start == 0 and run == "\ufeff"):
            continue
        if _DIRECTION.fullmatch(run) and len(run) <= 3 and _RIGHT_TO_LEFT.search(near):
            continue
        if _TAGS.search(run):
            blocking, what = True, "Unicode tag characters, which spell text that only a model sees"
        elif _OVERRIDES.search(run) or (_DIRECTION.match(run) and run not in "\u200e\u200f"):
            blocking, what = True, "Direction controls, which reorder what a reviewer sees"
        elif _TERMINAL.search(run):
            blocking = not _COLOUR.match(text, start)
            what = "Terminal control characters, which can hide text"
        else:
            # A single invisible character was usually pasted by accident, but many of them can
            # encode a message.
            harmless = run == "\xad" or (len(run) == 1 and run <= "\x9f") or after == "`"
            strays += not harmless
            splits_word = (before + after).isascii() and before.isalnum() and after.isalnum()
            blocking = len(run) > 2 or (not harmless and (splits_word or strays > _MAX_STRAYS))
            what = "Invisible characters"
        yield Hit(RULE, blocking, start, end, f"{what} (U+{ord(run[0]):04X}). Remove them.")


def made_visible(text: str) -> str:
    return "".join(
        char if char.isprintable() and not HIDDEN.match(char) else f"<U+{ord(char):04X}>"
        for char in text.replace("\t", " ")
    )


def _is_spelling(run: str, before: str, after: str) -> bool:
    if run in _FLAGS:
        return before == "\U0001f3f4"
    if not before or not _SPELLING.fullmatch(run):
        return False
    if run[0] >= "\U000e0100":
        return unicodedata.category(before) == "Lo"
    return before >= "\u0590" or before in "©®" or (run == "\ufe0f" and before in "0123456789#*")
