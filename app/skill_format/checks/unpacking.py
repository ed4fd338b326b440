"""The files inside a skill's own archives, which an agent may be told to unpack and use."""

import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator

from app.errors import SkillyardError
from app.skill_format.archives import read_archive
from app.skill_format.files import File
from app.skill_format.model import Limits
from app.text import quoted

_GZIP = b"\x1f\x8b\x08"
_ZIP_OR_TAR = re.compile(rb"PK\x03\x04|.{257}ustar(?:\0|  \0)", re.DOTALL)
# xz, bzip2, Zstandard, 7z and RAR.
_OTHER_FORMAT = re.compile(rb"\xfd7zXZ\0|BZh\d1AY&SY|\x28\xb5\x2f\xfd|7z\xbc\xaf\x27\x1c|Rar!\x1a")
# These limits are for all of a skill's archives together.
_MAX_BYTES, _MAX_FILES, _MAX_DEPTH = 64 << 20, 5000, 4


def is_archive(data: bytes) -> bool:
    return bool(data.startswith(_GZIP) or _ZIP_OR_TAR.match(data) or _OTHER_FORMAT.match(data))


class Unpacker:
    def __init__(self) -> None:
        self._bytes_left, self._files_left = _MAX_BYTES, _MAX_FILES
        self.unopened: list[str] = []

    def walk(self, files: Iterable[File], depth: int = 0) -> Iterator[File]:
        """Yields each file, then the files in it. An archive that fails goes in `unopened`."""
        for file in files:
            yield file
            if is_archive(file.content):
                inner = self._open(file) if depth < _MAX_DEPTH else None
                if inner is None:
                    self.unopened.append(file.path)
                yield from self.walk(inner or (), depth + 1)

    def _open(self, file: File) -> list[File] | None:
        if self._bytes_left <= 0:
            return None
        try:
            inner = self._members(file)
        except (SkillyardError, OSError, EOFError, zlib.error):
            # The failed attempt may have used the whole allowance, so no more archives are opened.
            # One unopened archive already makes the version wait for a reviewer.
            self._bytes_left = 0
            return None
        self._bytes_left -= sum(len(member.content) for member in inner)
        self._files_left -= len(inner)
        return inner if self._bytes_left >= 0 else None

    def _members(self, file: File) -> list[File]:
        if file.content.startswith(_GZIP):
            with gzip.GzipFile(fileobj=io.BytesIO(file.content)) as stream:
                return [File(file.path, stream.read(self._bytes_left + 1))]
        limits = Limits(
            skill_md_bytes=0, skill_bytes=self._bytes_left, files=self._files_left, nesting=0
        )
        members, _ = read_archive(file.content, limits, with_junk=True)
        return [File(f"{file.path} > {quoted(member.path)}", member.content) for member in members]
