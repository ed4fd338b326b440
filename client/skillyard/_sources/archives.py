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
    """The start of its SKILL.md. Empty for a bad archive, which the registry will explain."""
    with suppress(*_UNREADABLE):
        if not tarfile.is_tarfile(archive):
            with zipfile.ZipFile(archive) as zipped, zipped.open(_main(zipped.namelist())) as file:
                return file.read(size)
        with tarfile.open(archive) as tar:
            if stream := tar.extractfile(_main(tar.getnames())):
                return stream.read(size)
    return b""


def _main(paths: Iterable[str]) -> str:
    # A Windows path takes either kind of slash.
    found = (path for path in paths if PureWindowsPath(path).name.lower() == SKILL_MD.lower())
    return min(found, key=lambda path: len(PureWindowsPath(path).parts))
