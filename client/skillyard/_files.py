"""A skill's files, and packing and unpacking them."""

import hashlib
import io
import logging
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from skillyard._digest import Manifest, digest_of, manifest_entry
from skillyard.errors import IntegrityError

SKILL_MD = "SKILL.md"
_UNIX = 3
# These encodings give other meanings to ASCII bytes, so plain text could be mistaken for them.
_REDEFINE_ASCII = ("iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "shift_jis_2004")
# KOI8 is rarer than the Western punctuation that gets mistaken for it.
_EXCLUDED = (*_REDEFINE_ASCII, "koi8-r", "koi8-u")
# chardet rules out Chinese, Japanese and Korean if under 5% of its input is in them. The middle of
# a long run of ASCII says nothing about the encoding, so chardet is not shown it.
_LONG_ASCII = re.compile(rb"([\t\n\r -~]{12})[\t\n\r -~]+([\t\n\r -~]{12})")
_UNSAFE_PART = re.compile(r"[\x00-\x1f\\:]|[. ]\Z|\A\Z|\A(?:\.git|git~\d)\Z", re.IGNORECASE)


@dataclass(frozen=True)
class File:
    path: str
    content: bytes
    executable: bool = False


def manifest_of(files: Iterable[File]) -> Manifest:
    return {
        file.path: manifest_entry(hashlib.sha256(file.content).hexdigest(), file.executable)
        for file in files
    }


def pack(files: Sequence[File]) -> bytes:
    """Zip the files reproducibly. They are stored uncompressed if that makes the zip smaller."""
    deflated = _zip(files, zipfile.ZIP_DEFLATED)
    if len(deflated) <= sum(len(file.content) for file in files):
        return deflated
    return min(deflated, _zip(files, zipfile.ZIP_STORED), key=len)


def _zip(files: Iterable[File], method: int) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file in files:
            info = zipfile.ZipInfo(file.path)
            info.create_system = _UNIX
            info.external_attr = (stat.S_IFREG | (0o755 if file.executable else 0o644)) << 16
            archive.writestr(info, file.content, method, compresslevel=1)
    return buffer.getvalue()


def unpack(data: bytes, digest: str, size: int) -> list[File]:
    """The files of a zip, provided that they have this digest and at most `size` bytes."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = archive.infolist()
            check_paths(entry.filename for entry in entries)
            if sum(entry.file_size for entry in entries) > size:
                raise _mismatch(digest)
            files = [_read(archive, entry) for entry in entries]
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise _mismatch(digest) from error
    if digest_of(manifest_of(files)) != digest:
        raise _mismatch(digest)
    return files


def check_paths(paths: Iterable[str]) -> None:
    """Refuse paths that could leave their folder, or land on one another, on any system."""
    seen = set()
    for path in paths:
        folded = unicodedata.normalize("NFC", path).casefold()
        if folded in seen or any(map(_UNSAFE_PART.search, path.split("/"))):
            raise IntegrityError(
                "unsafe_path",
                f"The registry sent the path {path!r}, which is not safe to write. "
                "Nothing was written. Tell the registry's operator.",
            )
        seen.add(folded)


def encoding_of(content: bytes) -> str:
    import chardet  # Imported here, since most commands read no text and should start quickly.

    detected = chardet.detect(
        _LONG_ASCII.sub(rb"\1\2", content),
        max_bytes=len(content) + 1,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=_EXCLUDED,
        compat_names=False,
    )
    return detected["encoding"] or "utf-8"


def read_text(content: bytes) -> str:
    """The same text, whichever system saved it."""
    encoding = encoding_of(content)
    text = content.decode(encoding, "replace")
    if text != content.decode("utf-8-sig", "replace"):
        _warn_once_of(encoding)
    return re.sub(r"\r\n?", "\n", text.lstrip("\ufeff"))


@cache
def _warn_once_of(encoding: str) -> None:
    logging.getLogger("skillyard").warning("Text that is not UTF-8 was read as %s.", encoding)


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> File:
    with archive.open(entry) as stream:
        content = stream.read(entry.file_size)
    return File(entry.filename, content, bool(entry.external_attr >> 16 & 0o111))


def _mismatch(digest: str) -> IntegrityError:
    return IntegrityError(
        "digest_mismatch",
        f"The download does not match its digest, {digest}. Nothing was written. "
        "Try again; if it persists, tell the registry's operator.",
    )
