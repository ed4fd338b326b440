"""Bytes to text, however the file was saved."""

import codecs
import re

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE = 4096
_NOT_IN_TEXT = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_HIGH_BYTES = re.compile(rb"[\x80-\xff]++")
_MULTIBYTE = re.compile(r"[^\x00-\x7f\udc80-\udcff]")
# As browsers do, read the five bytes that Windows-1252 leaves undefined as Latin-1.
_WINDOWS_1252 = "".join(
    bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256)
)
_STRAY_BYTES = {0xDC00 + byte: _WINDOWS_1252[byte] for byte in range(0x80, 0x100)}


def decode(data: bytes) -> tuple[str, str]:
    """The text, with any UTF-8 byte order mark still in it, and the name of its encoding."""
    if encoding := _wide_encoding(data):
        return data.decode(encoding, "replace"), encoding[:6].upper()
    try:
        return data.decode(), "UTF-8"
    except UnicodeDecodeError:
        pass
    # UTF-8 with a few pasted Windows-1252 bytes keeps both.
    escaped = data.decode("utf-8", "surrogateescape")
    stray = len(data) - len(data.decode("utf-8", "ignore").encode())
    if _MULTIBYTE.search(escaped) and len(data) - len(escaped) >= stray / 4:
        return escaped.translate(_STRAY_BYTES), "UTF-8 mixed with Windows-1252"
    return codecs.charmap_decode(data, "strict", _WINDOWS_1252)[0], "Windows-1252"


def find_foreign_bytes(data: bytes) -> int | None:
    """Where bytes that are not UTF-8 spell whole words, as in GBK, Shift JIS or Windows-1251.

    Windows-1252 would turn these into gibberish; its own accents come one or two at a time.
    """
    high = sum(map(len, _HIGH_BYTES.findall(data)))
    words = [
        run
        for run in _HIGH_BYTES.finditer(data)
        if len(run[0]) >= 4 and run[0].decode(errors="replace").count("\ufffd") > 1
    ]
    foreign = sum(len(word[0]) for word in words if len(set(word[0])) > 2)
    return words[0].start() if foreign > high / 2 else None


def looks_binary(text: str) -> bool:
    sample = text[:_SAMPLE]
    return len(_NOT_IN_TEXT.findall(sample)) > 2 + len(sample) // 25


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _BOMS:
        if data.startswith(mark):
            return encoding
    sample = data[:_SAMPLE]
    if b"\0" not in sample:
        return None
    # Without a mark, UTF-16 shows as a zero in every other byte of its ASCII.
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > max(len(sample) // 16, 8 * min(even, odd), 2):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None
