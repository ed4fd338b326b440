"""Where the client keeps its own files, and how it reads and writes them.

Hooks import this before every prompt, so it avoids modules that are slow to load.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def config_dir() -> Path:
    return _user_dir("XDG_CONFIG_HOME", "~/.config")


def logins_path() -> Path:
    return config_dir() / "credentials.json"


def state_dir() -> Path:
    return _user_dir("XDG_STATE_HOME", "~/.local/state")


def state_file(kind: str, *identity: object) -> Path:
    import hashlib

    return state_dir() / kind / hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]


def read_json(path: Path) -> dict[str, Any]:
    """Empty if the file is missing or damaged."""
    with suppress(OSError, TypeError, ValueError):
        return dict(json.loads(path.read_bytes()))
    return {}


def write_private(path: Path, text: str, mode: int = 0o600) -> None:
    """Replace the file in one step, with `mode` from the start."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    draft = path.with_name(f"draft-{os.urandom(8).hex()}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(text.encode())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _user_dir(variable: str, fallback: str) -> Path:
    # `Path.expanduser` raises for an account without a home, and this one does not.
    return Path(os.environ.get(variable) or os.path.expanduser(fallback), "skillyard")  # noqa: PTH111
