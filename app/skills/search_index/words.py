"""Text as terms (stemmed words) and phrases (pairs of neighbouring terms), both hashed.

Ids are stored. After a change to how they are made, an index needs `reindex --rebuild`.
"""

import re
import threading
import unicodedata
import zlib
from array import array
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import Stemmer
from numpy.typing import NDArray

from app.skills.search_index import unspaced

Ids = NDArray[np.int32]
Weights = NDArray[np.float32]
Stem = Callable[[str], int]

# The most dimensions that a pgvector `sparsevec` may have.
TERM_SPACE = 1_000_000_000
_MAX_WORD_LENGTH = 64
_MAX_REMEMBERED = 100_000

# Turns ASCII that is never part of a word into spaces. A chunk is what lies between those.
_TO_CHUNKS = bytes(
    byte if byte > 127 or chr(byte).isalnum() or chr(byte) in "_+#" else ord(" ")
    for byte in range(256)
)
# Indic vowel signs are marks, which `\w` leaves out.
_WORD = re.compile(
    rf"[{unspaced.CHARACTERS}]+"
    rf"|(?:[^\W{unspaced.CHARACTERS}]+|[\u0900-\u0963\u0970-\u0dff])++(?:\+\+|#)?"
)
_ACCENT_OR_INVISIBLE = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\u2060\ufeff]")
_IDENTIFIER_PART = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_PLURAL_ACRONYM = re.compile(r"[A-Z]{2,}s")

_STOP_WORDS = frozenset(
    """
    a about above after afterwards again all also am an and any are as at be because been before
    being below between both but by can could d did do does doing don down during each few finally
    for from further had has have having he her here hers him his how i if in into is it its itself
    just lastly ll m me more most my no nor not now of off on once only or other our ours out over
    own please re s same she should so some such t than that the their theirs them then there these
    they this those through to too under until up us ve very was we were what when where which
    while who whom why will with would you your yours
    """.split()  # noqa: SIM905
)

# Snowball's stemmer for each script in which one language prevails. Others are read as English.
_LANGUAGES = {
    "ARABIC": "arabic",
    "ARMENIAN": "armenian",
    "CYRILLIC": "russian",
    "DEVANAGARI": "hindi",
    "GREEK": "greek",
    "TAMIL": "tamil",
}
# `fold` takes the breve off a short i, and the Russian stemmer needs it to recognise an ending.
_FOLDED_SHORT_I = re.compile("(?<=[аеиоуыэюя])и$")

_thread = threading.local()


@dataclass(frozen=True)
class Tokens:
    """A text's terms and phrases, in reading order and with repeats."""

    terms: Ids
    phrases: Ids


class _IdsByChunk(dict[bytes, bytes]):
    """A cache of each chunk's ids. It is a dict because a hit then runs no Python code."""

    def __init__(self, stem: Stem) -> None:
        self._stem = stem

    def __missing__(self, chunk: bytes) -> bytes:
        ids = array("i", [term for term, _ in _read(chunk.decode(), self._stem)]).tobytes()
        if len(self) >= _MAX_REMEMBERED:
            self.clear()
        if len(chunk) <= _MAX_WORD_LENGTH:
            self[chunk] = ids
        return ids


def stem_id(word: str) -> int:
    """The id of a lower-case word, which all its inflected forms share."""
    if word.isascii():
        return _english_stem_id(word)
    language = _LANGUAGES.get(unicodedata.name(word[0], "").partition(" ")[0], "english")
    return term_id(_stemmer(language).stemWord(_FOLDED_SHORT_I.sub("й", word)))


def _english_stem_id(word: str) -> int:
    return term_id(_stemmer("english").stemWord(word))


_ids_by_chunk = _IdsByChunk(stem_id)
_english_ids_by_chunk = _IdsByChunk(_english_stem_id)


def tokenize(text: str) -> Tokens:
    return tokens_of(signed_ids(text))


def tokenize_as_english(text: str) -> Tokens:
    """Stems every script as English. That suffices for states, whose labels are not inflected."""
    return tokens_of(signed_ids(text, _english_ids_by_chunk))


def signed_ids(text: str, known: _IdsByChunk = _ids_by_chunk) -> Ids:
    """Term ids in reading order. An identifier gives its parts, then itself as a negative id."""
    chunks = text.encode(errors="ignore").translate(_TO_CHUNKS).split()
    return np.frombuffer(b"".join(map(known.__getitem__, chunks)), np.int32)


def tokens_of(signed: Ids) -> Tokens:
    parts = signed[signed >= 0].astype(np.int64)
    phrases = (parts[:-1] * 1_000_003 + parts[1:]) % (2**31 - 1)
    return Tokens(np.abs(signed), phrases.astype(np.int32))


def fold(text: str) -> str:
    """Without accents, ligatures, full-width forms and invisible characters."""
    plain = _ACCENT_OR_INVISIBLE.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", plain)


def spell(text: str) -> tuple[dict[int, str], dict[int, str]]:
    """The words behind a text's term ids and phrase ids, for showing to people."""
    signed = _read(text, stem_id)
    parts = [word for term, word in signed if term >= 0]
    terms = {abs(term): word for term, word in reversed(signed)}
    phrases = tokenize(text).phrases.tolist()
    return terms, {phrase: f"{parts[at]} {parts[at + 1]}" for at, phrase in enumerate(phrases)}


def term_id(text: str) -> int:
    return 1 + zlib.crc32(text.encode(errors="replace")) % (TERM_SPACE - 1)


def _read(text: str, stem: Stem) -> list[tuple[int, str]]:
    """Each signed id, with the word that it stands for."""
    found = []
    for word in _WORD.findall(text if text.isascii() else fold(text)):
        if unspaced.RUN.match(word):
            found += [(term_id(pair), pair) for pair in unspaced.character_pairs(word)]
        else:
            found += _read_word(word, stem)
    return found


def _read_word(word: str, stem: Stem) -> list[tuple[int, str]]:
    if len(word) > _MAX_WORD_LENGTH:
        return []
    if _PLURAL_ACRONYM.fullmatch(word):
        word = word[:-1]
    whole = word.replace("_", "").casefold()
    parts = [whole]
    if "_" in word or not word[1:].islower():
        parts = _IDENTIFIER_PART.findall(word) if word.isascii() else word.split("_")
    if len(parts) < 2:
        return [(stem(whole), whole)] if whole and whole not in _STOP_WORDS else []
    kept = [part for part in map(str.casefold, parts) if part and part not in _STOP_WORDS]
    return [*((stem(part), part) for part in kept), (-stem(whole), word)]


def _stemmer(language: str) -> Stemmer.Stemmer:
    # A stemmer has state, so each thread needs its own.
    if not hasattr(_thread, language):
        setattr(_thread, language, Stemmer.Stemmer(language, 0))
    return getattr(_thread, language)
