"""Finding bubblewrap: the system's if it is recent enough, or else conda-forge's."""

import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from app.errors import SetupError
from app.infra.providers.conda import install_programs
from app.infra.providers.sandbox.model import SandboxUnavailable
from app.settings import Settings

_SPECS = ["bubblewrap >=0.11,<1"]


def find_bubblewrap(settings: Settings) -> Path:
    if not settings.sandbox_enabled:
        raise SandboxUnavailable(
            "The sandbox is turned off. Unset SKILLYARD_SANDBOX_ENABLED to run skills' tests."
        )
    if sys.platform != "linux":
        raise SandboxUnavailable("The sandbox needs Linux. Run a worker for skill tests there.")
    # Where AppArmor restricts user namespaces, only the system's copy can have been allowed.
    if (system := shutil.which("bwrap")) and _is_usable(system):
        return Path(system)
    try:
        return install_programs("bubblewrap", _SPECS, settings.cache_dir) / "bin/bwrap"
    except SetupError as error:
        raise SandboxUnavailable(str(error)) from error


@cache
def _is_usable(program: str) -> bool:
    try:
        # An old copy, or a setuid one, refuses the option that limits the disk.
        said = subprocess.run(
            [program, "--size", "1", "--version"], capture_output=True, timeout=10, env={}
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return said.returncode == 0
