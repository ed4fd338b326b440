"""Running the user's own git, with their settings and credentials."""

import os
import subprocess
from pathlib import Path

from skillyard._mirroring.addresses import without_secrets
from skillyard.errors import InvalidInput

# Git sets these for a hook, and they would make every command act on the hook's repository.
_OF_CALLER = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}
_MAX_ERROR = 600


def run_git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    environment = {name: value for name, value in os.environ.items() if name not in _OF_CALLER}
    # A repository's settings can name any program as its file monitor, so that is turned off.
    command = ["git", "-C", str(folder), "-c", "core.fsmonitor=", "--no-optional-locks", *arguments]
    try:
        return subprocess.run(command, capture_output=True, env=environment)
    except FileNotFoundError:
        raise InvalidInput("git_missing", "This needs git. Install it, and run it again.") from None


def git(folder: Path, *arguments: str, address: str = "") -> str:
    """Runs git and returns its output. The credentials in `address` are kept out of any error."""
    done = run_git(folder, *arguments)
    if done.returncode:
        said = without_secrets(done.stderr.decode(errors="replace"), address)
        cause = " ".join(said.split())[:_MAX_ERROR]
        raise InvalidInput("checkout_failed", f"Git failed, so nothing was changed. {cause}")
    return os.fsdecode(done.stdout)


def ask_git(folder: Path, *arguments: str) -> str | None:
    """Runs git and returns its output, or None if the command fails."""
    done = run_git(folder, *arguments)
    return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")
