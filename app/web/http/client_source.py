"""The client's source as an archive that pip, pipx and uv install from a URL."""

import io
import zipfile
from functools import cache

from app.infra.installation import shipped_folder

CLIENT_PATH = "/client/skillyard.zip"
# Only these, since a checkout's folder may also hold someone's own files.
_FILES = ("LICENSE", "README.md", "pyproject.toml", "skillyard/py.typed", "skillyard/**/*.py")


@cache
def client_archive() -> bytes:
    folder, buffer = shipped_folder(in_wheel="_client", in_checkout="client"), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in sorted(path for pattern in _FILES for path in folder.glob(pattern)):
            # An entry made by hand has a fixed date, so every replica gives the same bytes.
            entry = zipfile.ZipInfo(f"skillyard/{path.relative_to(folder).as_posix()}")
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
