"""Reading zip and tar.gz archives within limits."""

import gzip
import io
import re
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from app.errors import Invalid, TooLarge
from app.skill_format.decoding import encoding_of_names
from app.skill_format.files import File
from app.skill_format.model import Limits, Notice
from app.skill_format.paths import check_totals, is_junk, junk_notices, normalised, unsafe
from app.text import quoted

_ZIP_UTF8 = 0x800
_ZIP_ENCRYPTED = 0x1
# Folders and junk such as .git do not count towards the limit on files. Reading them still costs
# time, so they have this limit of their own.
_SPARE_ENTRIES = 20_000
_TAR_BYTES_PER_FILE = 4096
_MAX_TAR_HEADER = 64 * 1024
_PAX_RECORD = re.compile(rb"(\d{1,6}) [^=]{1,256}=")
_LONG_NUMBER = re.compile(rb"(?<!\d)\d{256}")
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    struct.error,
    EOFError,
    OSError,
    ValueError,
    OverflowError,
    NotImplementedError,
    RecursionError,
)


@dataclass(frozen=True)
class _Member:
    name: str
    mode: int
    size: int
    read: Callable[[], bytes]
    guessed_encoding: str | None = None
    """The encoding that was guessed for the member's name, if the name is not UTF-8."""


def read_archive(
    data: bytes, limits: Limits, *, with_junk: bool = False
) -> tuple[list[File], list[Notice]]:
    """`with_junk` keeps junk files, for an archive that is served whole and so is checked whole."""
    check_totals(0, len(data), limits)
    try:
        return _extract(_members(data, limits), limits, with_junk)
    except _DAMAGE as error:
        raise Invalid(
            "invalid_archive",
            f"The archive cannot be read: {quoted(str(error))}. "
            "Pack the skill's folder again, as a zip or a tar.gz.",
        ) from None


def _extract(
    members: Iterable[_Member], limits: Limits, with_junk: bool
) -> tuple[list[File], list[Notice]]:
    """Check every member before unpacking any."""
    wanted: list[tuple[str, _Member]] = []
    junk = []
    size = 0
    for count, member in enumerate(members, 1):
        _check_entries(count, limits)
        path = normalised(member.name)
        if stat.S_ISDIR(member.mode):
            continue
        is_regular = stat.S_IFMT(member.mode) in (0, stat.S_IFREG)
        if is_junk(path) and not (with_junk and is_regular):
            junk.append(path)
            continue
        if not is_regular:
            raise unsafe(path, "is a link or a special file", "Put a regular file in its place.")
        wanted.append((path, member))
        size += member.size
        check_totals(len(wanted), size, limits)
    files = [File(path, member.read(), bool(member.mode & 0o111)) for path, member in wanted]
    return files, junk_notices(junk) + _name_notices([member for _, member in wanted])


def _name_notices(members: Iterable[_Member]) -> list[Notice]:
    first = next((member for member in members if member.guessed_encoding), None)
    if first is None:
        return []
    message = (
        f"File names that are not UTF-8 were read as {first.guessed_encoding}, as in "
        f"{quoted(first.name)}. If that is wrong, publish the unpacked folder."
    )
    return [Notice("encoding_converted", message)]


def _check_entries(count: int, limits: Limits) -> None:
    if count > limits.files + _SPARE_ENTRIES:
        check_totals(count, 0, limits)


def _members(data: bytes, limits: Limits) -> Iterator[_Member]:
    if data.startswith(b"PK"):
        return _zip_members(data, limits)
    if data.startswith(b"\x1f\x8b"):
        return _tar_members(_gunzip(data, limits))
    if data[257:262] == b"ustar":
        return _tar_members(data)
    raise Invalid(
        "invalid_archive",
        "The upload is neither a zip nor a tar.gz archive. Pack the skill's folder as one of "
        "these, or send a lone SKILL.md as text/markdown.",
    )


def _zip_members(data: bytes, limits: Limits) -> Iterator[_Member]:
    # zipfile builds an object for every entry before it returns the first, so the entries'
    # signatures are counted beforehand. Halving allows for those inside nested zips.
    _check_entries(data.count(b"PK\x01\x02") // 2, limits)
    archive = zipfile.ZipFile(io.BytesIO(data))
    # The name of an entry without the UTF-8 flag is in the code page of the machine that packed it.
    # zipfile decodes such a name as cp437, so encoding it again gives the original bytes.
    unmarked = {
        info: info.orig_filename.encode("cp437")
        for info in archive.infolist()
        if not info.flag_bits & _ZIP_UTF8
    }
    encoding = encoding_of_names(unmarked.values())
    for info in archive.infolist():
        name = (
            unmarked[info].decode(encoding, "replace") if info in unmarked else info.orig_filename
        )
        guess = encoding if info in unmarked and name.encode() != unmarked[info] else None
        mode = stat.S_IFDIR if name.endswith(("/", "\\")) else info.external_attr >> 16
        yield _Member(name, mode, info.file_size, partial(_read_zipped, archive, info), guess)


def _read_zipped(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    if info.flag_bits & _ZIP_ENCRYPTED:
        raise Invalid(
            "invalid_archive", f"{quoted(info.filename)} is encrypted. Zip it without a password."
        )
    # zipfile does not limit how much one read of bzip2 or LZMA unpacks, so they are refused.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Invalid(
            "invalid_archive",
            f"{quoted(info.filename)} uses an unusual compression method. Zip it with deflate.",
        )
    with archive.open(info) as stream:
        return stream.read(info.file_size + 1)


def _gunzip(data: bytes, limits: Limits) -> bytes:
    headers = (limits.files + 256) * _TAR_BYTES_PER_FILE
    # A gzip file can be a chain of members of 20 bytes each, and each costs time in Python. So
    # their signatures are counted first.
    _check_entries(data.count(b"\x1f\x8b\x08") // 2, limits)
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
        unpacked = stream.read(limits.skill_bytes + headers + 1)
    check_totals(0, len(unpacked) - headers, limits)
    return unpacked


def _tar_members(data: bytes) -> Iterator[_Member]:
    archive = tarfile.TarFile(
        fileobj=io.BytesIO(data),
        tarinfo=_CheckedTarInfo,
        encoding="utf-8",
        errors="surrogateescape",
    )
    for info in archive:
        if info.size < 0 or info.issparse():
            raise tarfile.ReadError(f"{info.name} is sparse or has a negative size")
        kind = stat.S_IFDIR if info.isdir() else stat.S_IFREG if info.isreg() else stat.S_IFLNK
        read = partial(bytes, memoryview(data)[info.offset_data : info.offset_data + info.size])
        yield _Member(info.name, kind | (info.mode & 0o777), info.size, read)
    # tarfile stops at a damaged header as if the archive ended there.
    if data.count(0, archive.offset) < len(data) - archive.offset:
        raise tarfile.ReadError("a file's header is damaged")


class _CheckedTarInfo(tarfile.TarInfo):
    """Checks extended headers, since before Python 3.11.10 a bad one takes quadratic time."""

    def _proc_member(self, archive: Any) -> Any:
        if self.size < 0 or self.type == tarfile.GNUTYPE_SPARSE:
            raise tarfile.ReadError(f"{self.name} is sparse or has a negative size")
        if self.type in (tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.SOLARIS_XHDTYPE):
            if self.size > _MAX_TAR_HEADER or len(archive.pax_headers) > 16:
                raise TooLarge(
                    "skill_too_large",
                    "The archive's extended attributes are too large. Pack it with --no-xattrs.",
                )
            start = archive.fileobj.tell()
            _check_pax(archive.fileobj.read(self.size))
            archive.fileobj.seek(start)
        return super()._proc_member(archive)  # type: ignore[misc]


def _check_pax(header: bytes) -> None:
    position = 0
    while record := _PAX_RECORD.match(header, position):
        position += int(record[1])
        if position <= record.end():
            break
    if position != len(header) or _LONG_NUMBER.search(header) or b"GNU.sparse." in header:
        raise tarfile.ReadError("an extended header is malformed or describes a sparse file")
