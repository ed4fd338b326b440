"""Authors' regular expressions. The server runs them, so their size and time are bounded."""

import math
import unicodedata
from itertools import islice

import regex

from app.skill_format.evals.model import Unreadable

MAX_LENGTH = 2000
SECONDS = 0.5
# Compiling `x{n,m}` makes n copies of `x`, and nested repeats multiply, so the copies are limited.
_MAX_REPEATS = 10_000
_COUNTED = regex.compile(r"(\)\s*)?\{\s*(\d[\d\s]*)")
# Models and word processors mix straight and curly quotes, so a quote in a phrase matches either.
_ANY_QUOTE = {
    ord(quote): f"[{kind}]" for kind in ("'\u2018\u2019", '"\u201c\u201d') for quote in kind
}


def checked(pattern: str, flags: str = "") -> str:
    """The pattern with JavaScript's flags written into it. Raises if it cannot be used."""
    if not pattern:
        raise Unreadable("it has no pattern")
    if len(pattern) > MAX_LENGTH or _written_out(pattern) > _MAX_REPEATS:
        raise Unreadable("its pattern is too large")
    inline = "".join(flag for flag in "ims" if flag in flags)
    pattern = f"(?{inline}){pattern}" if inline else pattern
    try:
        # Only its syntax matters here, so it is compiled without its repeats.
        regex.compile(_COUNTED.sub(r"\1{0", pattern), cache_pattern=False)
    except (regex.error, ValueError, LookupError, OverflowError, RecursionError) as error:
        raise Unreadable(f"its pattern is not a regular expression ({error})") from None
    return pattern


def of_phrase(phrase: str) -> str:
    words = (regex.escape(word).translate(_ANY_QUOTE) for word in phrase.split())
    return checked(r"\s+".join(words), "i")


def find(pattern: str, text: str, limit: int) -> list[str]:
    """Up to `limit` matches, with accents normalised on both sides. Raises `TimeoutError`."""
    pattern, text = (unicodedata.normalize("NFC", each) for each in (pattern, text))
    return [found[0] for found in islice(regex.finditer(pattern, text, timeout=SECONDS), limit)]


def _written_out(pattern: str) -> int:
    """How many copies compiling makes in all, at worst: if all repeated groups were nested."""
    counts = [(group, int("".join(n.split())) or 1) for group, n in _COUNTED.findall(pattern)]
    nested = math.prod(count for group, count in counts if group)
    return nested * (sum(count for group, count in counts if not group) or 1)
