"""Writing byte-stable zips."""

import io
import stat
import zipfile
from collections.abc import Iterable

from app.skill_format.files import File, in_order

_UNIX = 3
# An entry has two headers, and each is followed by its path.
_ZIP_ENTRY_BYTES = 30 + 46
_ZIP_END_BYTES = 22


def build_archive(files: Iterable[File]) -> bytes:
    """Entries are stored, not deflated, since deflate's output differs between zlib builds."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file in in_order(files):
            info = zipfile.ZipInfo(file.path, date_time=(1980, 1, 1, 0, 0, 0))
            info.create_system = _UNIX
            info.external_attr = (stat.S_IFREG | (0o755 if file.executable else 0o644)) << 16
            archive.writestr(info, file.content)
    return buffer.getvalue()


def archive_size(files: Iterable[File]) -> int:
    """The length of `build_archive(files)`, without building it."""
    entries = (_ZIP_ENTRY_BYTES + 2 * len(file.path.encode()) + len(file.content) for file in files)
    return _ZIP_END_BYTES + sum(entries)
