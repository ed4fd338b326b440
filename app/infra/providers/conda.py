"""Programs from conda-forge, installed into the cache on first use."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from app.errors import SetupError

_INSTALLER = Path(__file__).with_name("conda_installer.py")


def install_programs(name: str, specs: Sequence[str], cache_dir: Path) -> Path:
    """Return a folder whose `bin/` holds what `specs` ask for, such as `["postgresql 18.*"]`.

    Only the first call needs the network. Every user may read and run what is installed.
    """
    fingerprint = hashlib.sha256("\n".join(sorted(specs)).encode()).hexdigest()[:8]
    prefix = cache_dir.resolve() / "programs" / f"{name}-{fingerprint}"
    try:
        if not _is_complete(prefix):
            _make_public_folder(prefix.parent)
            with (prefix.parent / ".lock").open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not _is_complete(prefix):
                    _install(name, specs, prefix, lock.fileno())
    except OSError as error:
        raise SetupError(
            f"Cannot install {name} into {prefix.parent}: {error.strerror}. "
            "Set SKILLYARD_CACHE_DIR to a folder that you can write to."
        ) from error
    return prefix


def _is_complete(prefix: Path) -> bool:
    # Installed programs have their folder's path written into them, so a moved copy must be
    # installed again.
    marker = prefix / ".installed-at"
    return marker.exists() and marker.read_bytes() == os.fsencode(prefix)


def _make_public_folder(folder: Path) -> None:
    """Create what is missing of `folder` whatever the umask, and leave the rest as it is."""
    if not folder.is_dir():
        _make_public_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)


def _install(name: str, specs: Sequence[str], prefix: Path, lock: int) -> None:
    print(f"Installing {name} from conda-forge (first start only)", file=sys.stderr, flush=True)
    downloads = prefix.parent / ".downloads"
    for leftover in (prefix, downloads):
        shutil.rmtree(leftover, ignore_errors=True)
    # The installer is a separate process, so that its memory is freed afterwards and it can have
    # its own umask. It inherits the lock, so if we are killed nobody else starts while it still
    # writes.
    installer = subprocess.run(
        [sys.executable, "-P", _INSTALLER, prefix, downloads, *specs],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        umask=0o022,
        pass_fds=[lock],
    )
    shutil.rmtree(downloads, ignore_errors=True)
    if installer.returncode != 0:
        cause = installer.stdout.strip() or f"exit status {installer.returncode}"
        raise SetupError(
            f"Could not install {name} from conda-forge ({cause}). "
            "Check the network, HTTPS_PROXY and free disk space, then try again."
        )
    # The marker says that the install is complete, so the files must reach the disk first.
    os.sync()
    marker = prefix / ".installed-at"
    marker.write_bytes(os.fsencode(prefix))
    marker.chmod(0o644)
