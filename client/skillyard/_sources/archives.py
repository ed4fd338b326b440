"""Looking into a skill's archive, to learn which skill it holds."""

import tarfile
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from skillyard._files import SKILL_MD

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


def skill_md_in(archive: Path, size: int) -> bytes:
    """The first `size` bytes of the SKILL.md, or none if the archive cannot be read.

    A bad archive is sent all the same, because the registry explains what is wrong with it.
    """
    with suppress(*_UNREADABLE):
        if not tarfile.is_tarfile(archive):
            with (
                zipfile.ZipFile(archive) as zipped,
                zipped.open(_top_skill_md(zipped.namelist())) as file,
            ):
                return file.read(size)
        with tarfile.open(archive) as tar:
            if stream := tar.extractfile(_top_skill_md(tar.getnames())):
                return stream.read(size)
    return b""


def _top_skill_md(paths: Iterable[str]) -> str:
    # Archives made on Windows may use backslashes, and PureWindowsPath splits on both kinds.
    found = (path for path in paths if PureWindowsPath(path).name.lower() == SKILL_MD.lower())
    return min(found, key=lambda path: len(PureWindowsPath(path).parts))
