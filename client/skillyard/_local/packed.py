"""Looking into a skill's archive before it is sent."""

import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import IO

from skillyard._local.folders import is_skill_md
from skillyard._local.litter import is_junk

_MAX_ENTRIES = 25_000
_MAX_BYTES_READ = 8 * 1024 * 1024
_UNREADABLE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    EOFError,
    KeyError,
    OSError,
    RuntimeError,
    ValueError,
)


def markdown_in(archive: Path) -> dict[str, bytes]:
    """Every path in the archive, with its content if it is Markdown. Empty if it is unreadable.

    A bad archive is sent all the same, because the registry explains what is wrong with it.
    """
    files, room = {}, _MAX_BYTES_READ
    with suppress(*_UNREADABLE):
        for name, open_member in islice(_members(archive), _MAX_ENTRIES):
            # Archives made on Windows may use backslashes, and PureWindowsPath splits on both.
            path = PureWindowsPath(name)
            if not any(map(is_junk, path.parts)):
                stream = open_member() if path.suffix.lower() == ".md" else None
                files[path.as_posix()] = content = stream.read(room) if stream else b""
                room -= len(content)
        return files
    return {}


def top_skill_md(files: Mapping[str, bytes]) -> bytes:
    found = (path for path in files if is_skill_md(path.rpartition("/")[2]))
    return files.get(min(found, key=lambda path: path.count("/"), default=""), b"")


def _members(archive: Path) -> Iterator[tuple[str, Callable[[], IO[bytes] | None]]]:
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            yield from ((one.name, partial(tar.extractfile, one)) for one in tar if one.isfile())
        return
    with zipfile.ZipFile(archive) as zipped:
        for info in zipped.infolist():
            if info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                yield info.filename, partial(zipped.open, info)
