"""Where the client keeps its own files, and how it writes them."""

import hashlib
import os
import tempfile
from pathlib import Path


def config_dir() -> Path:
    return _user_dir("XDG_CONFIG_HOME", "~/.config")


def state_file(kind: str, *identity: object) -> Path:
    name = hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]
    return _user_dir("XDG_STATE_HOME", "~/.local/state") / kind / name


def write_private(path: Path, text: str) -> None:
    """Replace the file in one step, with mode 0600 from the start."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    descriptor, temporary = tempfile.mkstemp(dir=path.parent)
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as stream:
            stream.write(text)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def _user_dir(variable: str, fallback: str) -> Path:
    # `Path.expanduser` raises for an account without a home, and this one does not.
    return Path(os.environ.get(variable) or os.path.expanduser(fallback), "skillyard")  # noqa: PTH111
