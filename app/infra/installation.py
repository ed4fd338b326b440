"""Where the server's code is installed, and the folders that ship with it."""

from pathlib import Path

import app

PACKAGE = Path(app.__file__).resolve().parent


def shipped_folder(*, in_wheel: str, in_checkout: str) -> Path:
    """A wheel holds the folder inside the package, and a checkout holds it beside the package."""
    inside = PACKAGE / in_wheel
    return inside if inside.is_dir() else PACKAGE.parent / in_checkout
