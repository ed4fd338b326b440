"""Whether two texts say the same thing, and whether they may contradict each other.

Any one word, number, sign or change of order can reverse advice, and neither embeddings nor word
overlap can tell which. So texts are the same only if they are equal after a few rewrites that
cannot change what they say. Every other difference counts, in every language.
"""

import re
import unicodedata
from functools import lru_cache

# The share of two texts' words that both must hold for them to be about one matter.
_MIN_OVERLAP = 0.6

_LITERAL = re.compile(r"""(`+[^`]+`+|"[^"]*"|\u201c[^\u201d]*\u201d|(?<!\w)'[^']*'(?!\w))""")
# Only a full stop after a word ends a sentence. Any other belongs to a command, as in "git add .".
_FULL_STOP = re.compile(r"""(?<=[\w`"'\u201d)\]])(?:\.|!+|[\u3002\uff01])$""")
_CAPITALISED = re.compile(r"^[A-Z][a-z']+(?=[ ,:]|$)|^A(?= )")
_SHOUTED = re.compile(r"[A-Z',]+(?: [A-Z',]+){3,}")
_FRONTED = re.compile(r"((?:before|after|when|while|if|unless|until) [^,.;:]+), ([^,.;:]+)")
_TIMED_VERB = re.compile(r"\b(before|after|when|while) (?:you ([a-z]{3,})|([a-z]{3,})ing)(?= |$)")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<!\S)(?:can't|cannot)(?!\S)", "cannot"),
        (r"(?<!\S)won't(?!\S)", "will not"),
        (r"(?<!\S)(do|does|did|is|are|was|were|has|have|should|must)n't(?!\S)", r"\1 not"),
        (r"^(?:please,? |note: |tip: )+", ""),
        (r"^(?:you (?:must|should) (?:not|never)|never) ", "do not "),
        (r"^(?:(?:remember|make sure|be sure|you need|you have) to|you must|you should) ", ""),
        (r"^always ", ""),
        (r"(?<!\S)the (?=\S)", ""),
    )
]
# Scripts without spaces are compared character by character.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u9fff]+")
_ARTICLES = frozenset({"the", "a", "an"})


def say_the_same(one: str, other: str) -> bool:
    return statement_key(one) == statement_key(other)


def statement_key(text: str) -> str:
    """Equal for texts that say the same. Code and quoted text are compared as they are written."""
    text = _FULL_STOP.sub("", unicodedata.normalize("NFC", text).replace("\0", "").strip())
    parts = _LITERAL.split(text)
    prose = " ".join("\0".join(parts[::2]).replace("\u2019", "'").split())
    literals = [part.strip("`") for part in parts[1::2]]
    if _SHOUTED.fullmatch(prose):
        prose = prose.lower()
    prose = _CAPITALISED.sub(lambda word: word[0].lower(), prose)
    if fronted := _FRONTED.fullmatch(prose):
        prose = f"{fronted[2]} {fronted[1]}"
        moved = fronted[1].count("\0")
        literals = literals[moved:] + literals[:moved]
    for pattern, replacement in _REWRITES:
        prose = pattern.sub(replacement, prose)
    pieces = _TIMED_VERB.sub(_with_gerund, prose).split("\0")
    return "".join(piece + code for piece, code in zip(pieces, [*literals, ""], strict=True))


def share_most_words(one: str, other: str) -> bool:
    """Texts that share most words but do not say the same may contradict each other."""
    ours, theirs = _words(one), _words(other)
    return 2 * len(ours & theirs) >= _MIN_OVERLAP * max(len(ours) + len(theirs), 1)


def _with_gerund(clause: re.Match[str]) -> str:
    """One spelling for "before you run" and "before running"."""
    stem = clause[3] or re.sub(r"(?<=[^e])e$", "", clause[2])
    stem = re.sub(r"([bdgmnprt])\1$", r"\1", stem)
    return f"{clause[1]} {stem}ing"


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.casefold())) - _ARTICLES
