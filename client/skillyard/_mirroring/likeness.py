"""Recognising a renamed skill by its text. A checkout in CI has no history that could tell."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

# Git uses the same threshold to detect a renamed file.
_MIN_SHARED = 0.5
_NAME_LINE = re.compile(r"""^["']?name["']?[ \t]*:.*""", re.IGNORECASE | re.MULTILINE)
# Some writing systems have no spaces, so each non-ASCII letter counts as a word.
_WORD = re.compile(r"[a-z0-9]+|[^\W_]")

Phrases = frozenset[int]


def phrases_of(skill_md: bytes) -> Phrases:
    """Hashes of each run of three words, apart from the name."""
    text = _NAME_LINE.sub("", skill_md.decode(errors="replace"), count=1)
    words = _WORD.findall(text.lower())
    return frozenset(map(hash, zip(words, words[1:], words[2:], strict=False)))


def alike(
    gone: Mapping[str, Phrases], new: Mapping[str, Phrases], staying: Iterable[Phrases]
) -> dict[tuple[str, str], float]:
    """The similarity, up to 1, of each pair of a gone and a new skill that may be a rename.

    A repository's skills often share a template. So a phrase counts only if no skill outside the
    pair has it.
    """
    in_gone = Counter(phrase for phrases in gone.values() for phrase in phrases)
    in_new = Counter(phrase for phrases in new.values() for phrase in phrases)
    common = {phrase for counts in (in_gone, in_new) for phrase, n in counts.items() if n > 1}
    for phrases in staying:
        common.update(phrase for phrase in phrases if phrase in in_gone or phrase in in_new)
    owners = {phrase: old for old, phrases in gone.items() for phrase in phrases - common}
    sizes = Counter(owners.values())
    by_text = defaultdict(list)
    for old, phrases in gone.items():
        by_text[phrases].append(old)
    found = {}
    for name, phrases in new.items():
        own = phrases - common
        for old, shared in Counter(owners[phrase] for phrase in own if phrase in owners).items():
            found[old, name] = 2 * shared / (len(own) + sizes[old])
        if phrases:
            found |= {(old, name): 1.0 for old in by_text[phrases]}
    return {pair: share for pair, share in found.items() if share >= _MIN_SHARED}
