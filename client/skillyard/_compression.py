"""Opening a file that may be compressed."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from skillyard.errors import InvalidInput

_DECOMPRESSORS: dict[bytes, Any] = {
    b"\xfd7zXZ": lzma.open,
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
}


@contextmanager
def open_decompressed(path: Path, label: str) -> Iterator[Any]:
    """A binary stream that can `peek`. `label` names the file if it turns out to be damaged."""
    with ExitStack() as stack:
        stream: Any = stack.enter_context(path.open("rb"))
        try:
            for magic, decompress in _DECOMPRESSORS.items():
                if stream.peek(8).startswith(magic):
                    stream = stack.enter_context(decompress(stream))
                    break
            yield stream
        except (EOFError, OSError, UnicodeError, lzma.LZMAError, zlib.error) as error:
            raise InvalidInput(
                "unreadable_file", f"{label} is damaged or cut short ({error}). Copy it again."
            ) from error
