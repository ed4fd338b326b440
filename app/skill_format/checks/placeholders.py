"""Telling a real secret from the stand-ins that documentation is full of."""

import re
from itertools import pairwise

_SAMPLE = 200
_MAX_COUNTING_SHARE = 0.55
# A switch is a change between digits, lower case and upper case. A random value has at least this
# many if its letters are in one case, and otherwise this many for each character.
_MIN_SWITCHES_IN_ONE_CASE = 4
_SWITCH_SHARE_WITH_DIGITS, _SWITCH_SHARE_OF_LETTERS = 0.22, 0.42
_STAND_IN = re.compile(
    r"example|sample|placeholder|your|dummy|fake|redacted|changeme|change[_-]|replace|insert"
    r"|xxxx|\*\*\*|\.\.\.|…|[<>{}]|^[$%@]|[_-]here|here$|^(?:sk_)?test[_-]|^my[_-]"
)
_WORDS = re.compile(
    r"[a-z]{2,20}\d{0,4}|[A-Z]{2,20}\d{0,4}|[a-z]{0,20}+(?:[A-Z][a-z]{2,20}+)++\d{0,4}|\w?\d{0,4}"
)
_SEPARATORS = re.compile(r"[-_./:+=]")
_WEAK = re.compile(
    r"p[a@4][s$5]{2}|pwd|secret|test|admin|hunter2|qwerty|1234|abc|demo|strong|secure"
)
_TIDY = re.compile(r"[a-z_@-]*+\d*+[!@#]*+")
# The token on jwt.io's front page, which countless guides copy.
_PUBLISHED = ("eyjzdwiioiixmjm0nty3odkw",)


def is_placeholder(value: str) -> bool:
    value = value[:_SAMPLE]
    lower = value.lower()
    if _STAND_IN.search(lower) or any(known in lower for known in _PUBLISHED):
        return True
    parts = _SEPARATORS.split(value)
    if (len(parts) > 1 or not value.isupper()) and all(_WORDS.fullmatch(part) for part in parts):
        return True
    # A value that mostly counts up or repeats, such as abcdef123456 or 00000000, is a placeholder.
    steps = sum(ord(after) - ord(before) in (0, 1) for before, after in pairwise(lower))
    return steps > _MAX_COUNTING_SHARE * len(value) or len(set(value)) < min(6, len(value) // 2)


def looks_random(value: str, shortest: int = 16) -> bool:
    """Generated secrets switch between digits and cases far more often than identifiers do."""
    value = value[:_SAMPLE]
    if len(value) < shortest or not value.isascii():
        return False
    kinds = [char.isdigit() + 2 * char.isupper() for char in value if char.isalnum()]
    switches = sum(before != after for before, after in pairwise(kinds))
    if value.isalnum() and (value.islower() or value.isupper()):
        return switches >= _MIN_SWITCHES_IN_ONE_CASE
    return switches >= len(value) * (
        _SWITCH_SHARE_WITH_DIGITS if 1 in kinds else _SWITCH_SHARE_OF_LETTERS
    )


def is_weak_password(value: str) -> bool:
    """Whether it is the kind of password that examples use, which is no loss if it is seen."""
    value = value[:_SAMPLE]
    if not value.isascii() or value.isdigit() or re.fullmatch(r"[a-z_-]+|[A-Z_-]+", value):
        return True
    # With the common words taken out, little is left of `password123`. `Secret!x7Qp2` keeps a part
    # that nobody would guess.
    rest = _WEAK.sub("", value.lower())
    return len(rest) < min(len(value), 7) or (
        len(rest) < len(value) and bool(_TIDY.fullmatch(rest))
    )
