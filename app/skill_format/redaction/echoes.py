"""Finding a known secret again, without keeping it.

A secret is kept as a fingerprint: a short salted hash, and where its longest word lies in it. Each
word of a text is looked up once, so the time does not grow with the number of secrets.
"""

import hashlib
import json
import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus

from app.skill_format.checks.hits import REDACTED
from app.skill_format.redaction.values import Span, is_distinctive

# An escape such as `\n` or `%20` is no part of the word after it.
_WORD = re.compile(r"\\[nrt]|%[\dA-F]{2}|[A-Za-z\d]+|[^\x00-\x7f]")
# The word's length and one byte of its hash, its offset, the secret's length, and its hash.
_FINGERPRINT = struct.Struct(">HBHH4s")
# A shape is a secret's length and its word's offset. Each costs one hash wherever that word occurs,
# so their number is limited.
_SHAPES_PER_WORD = 16


class Echoes:
    def __init__(self, salt: str, fingerprints: Iterable[bytes] = ()) -> None:
        self._salt = hashlib.blake2b(salt.encode(errors="replace"), digest_size=16).digest()
        self._seed = zlib.crc32(self._salt)
        self._shapes: dict[tuple[int, int], set[tuple[int, int]]] = {}
        self._own_salt = salt.encode(errors="replace")
        # A fingerprint matches only under the salt that made it, so each other salt has its own
        # finder.
        self._borrowed: dict[bytes, Echoes] = {}
        self.fingerprints: set[bytes] = set()
        for fingerprint in fingerprints:
            plain, its_salt = fingerprint[: _FINGERPRINT.size], fingerprint[_FINGERPRINT.size :]
            if its_salt in (b"", self._own_salt):
                self._keep(plain)
            else:
                self._borrowed.setdefault(its_salt, Echoes(its_salt.decode()))._keep(plain)
                self.fingerprints.add(fingerprint)

    @property
    def portable_fingerprints(self) -> set[bytes]:
        """Each fingerprint with its salt appended, so an `Echoes` with any salt can use it."""
        size = _FINGERPRINT.size
        return {each if each[size:] else each + self._own_salt for each in self.fingerprints}

    def add(self, secret: str) -> None:
        if REDACTED in secret or not is_distinctive(secret):
            return
        escaped = json.dumps(secret)[1:-1], quote(secret, safe=""), quote_plus(secret)
        for form in {secret, *escaped}:
            if word := max(_WORD.finditer(form), key=lambda word: len(word[0]), default=None):
                place = *self._key(word[0]), word.start(), len(form)
                self._keep(_FINGERPRINT.pack(*place, self._hash(form)))

    def find(self, text: str) -> Iterator[Span]:
        for other in self._borrowed.values():
            yield from other.find(text)
        if not self._shapes:
            return
        keys = {w: key for w in set(_WORD.findall(text)) if (key := self._key(w)) in self._shapes}
        for word in _WORD.finditer(text) if keys else ():
            if word[0] not in keys:
                continue
            key = keys[word[0]]
            for offset, length in self._shapes[key]:
                start = word.start() - offset
                digest = self._hash(text[start : start + length])
                if _FINGERPRINT.pack(*key, offset, length, digest) in self.fingerprints:
                    yield start, start + length

    def _keep(self, fingerprint: bytes) -> None:
        word_length, word_hash, offset, length, _ = _FINGERPRINT.unpack(fingerprint)
        shapes = self._shapes.setdefault((word_length, word_hash), set())
        if len(shapes) < _SHAPES_PER_WORD:
            shapes.add((offset, length))
        self.fingerprints.add(fingerprint)

    def _key(self, word: str) -> tuple[int, int]:
        return len(word), zlib.crc32(word.encode(), self._seed) & 0xFF

    def _hash(self, text: str) -> bytes:
        return hashlib.blake2b(text.encode(), digest_size=4, salt=self._salt).digest()
