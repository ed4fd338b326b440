"""Bytes to text, however the file was saved."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import chardet

# These encodings give other meanings to ASCII bytes, so plain text could be mistaken for them.
_REDEFINE_ASCII = ("iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "shift_jis_2004")
# KOI8 is rarer than the Western punctuation that gets mistaken for it.
_EXCLUDED = (*_REDEFINE_ASCII, "koi8-r", "koi8-u")
# chardet rules out Chinese, Japanese and Korean if under 5% of its input is in them. The middle of
# a long run of ASCII says nothing about the encoding, so chardet is not shown it.
_LONG_ASCII = re.compile(rb"([\t\n\r -~]{12})[\t\n\r -~]+([\t\n\r -~]{12})")
# The encodings that zip programs use for file names. On Windows that is the DOS code page.
_OF_NAMES = ("utf-8", "cp437", "cp850", "cp866", "gb18030", "big5hkscs", "cp932", "cp949")
_NOT_VISIBLE_ASCII = bytes(byte for byte in range(256) if not 0x20 < byte < 0x7F)
_SAMPLE_CHARACTERS = 4096
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


class Decoded(NamedTuple):
    text: str
    """Without its byte order mark. Bytes that do not fit the encoding have become U+FFFD."""
    encoding: str
    """Python's name for it."""


def decode(data: bytes) -> Decoded:
    detected = chardet.detect(
        _LONG_ASCII.sub(rb"\1\2", data),
        max_bytes=len(data) + 1,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=_EXCLUDED,
        compat_names=False,
    )
    encoding = detected["encoding"] or "utf-8"
    return Decoded(data.decode(encoding, "replace"), encoding)


def encoding_of_names(names: Iterable[bytes]) -> str:
    """One name is too short to tell much, so an archive's names are judged together."""
    sample = b"\n".join(name for name in names if not name.isascii())
    detected = chardet.detect(
        _LONG_ASCII.sub(rb"\1\2", sample),
        include_encodings=_OF_NAMES,
        no_match_encoding="cp437",
        compat_names=False,
    )
    return detected["encoding"] or "utf-8"


def text_for_review(data: bytes) -> str:
    """The decoded text, followed by the bytes as UTF-8 if the decoding hides any of their ASCII.

    In GBK or UTF-16, an ASCII byte can be half of a character. A script can therefore be made
    to look like Chinese text, although a shell still runs its ASCII.
    """
    text, encoding = decode(data)
    has_byte_order_mark = encoding in ("utf-16", "utf-32")
    if has_byte_order_mark or _visible_ascii(text.encode()) == _visible_ascii(data):
        return text
    return f"{text}\n{data.decode(errors='replace')}"


def looks_binary(text: str) -> bool:
    """Whether its start has more control characters than two, plus one in every 25."""
    sample = text[:_SAMPLE_CHARACTERS]
    return len(_CONTROL_CHARACTER.findall(sample)) > 2 + len(sample) // 25


def _visible_ascii(data: bytes) -> bytes:
    return data.translate(None, _NOT_VISIBLE_ASCII)
