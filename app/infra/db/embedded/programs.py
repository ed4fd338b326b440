"""Installing and launching Postgres's programs."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from app.errors import SetupError
from app.infra.db.embedded.account import Account, is_root, others_can_reach
from app.infra.providers.conda import install_programs

MAJOR_VERSION = "18"
_SPECS = (f"postgresql {MAJOR_VERSION}.*", "pgvector >=0.8,<1")
_SYSTEM_CACHE = Path("/var/cache/skillyard")

# The child enters its working directory before it drops root's rights. Through this path, Postgres
# can then reach its data even if a parent folder is closed to its user.
_WORKING_DIRECTORY = Path("/proc/self/cwd")


@dataclass(frozen=True)
class Programs:
    bin: Path

    def launch(
        self,
        program: str,
        arguments: Sequence[str],
        *,
        data: Path,
        account: Account | None,
        log: IO[bytes],
        lock: int,
        stdin: int = subprocess.DEVNULL,
    ) -> subprocess.Popen[bytes]:
        """Start a program on `data`. It and all of its children keep `lock` while they live."""
        try:
            return subprocess.Popen(
                [self.bin / program, *arguments],
                cwd=data,
                # The environment is not inherited, since it holds our secrets and may hold PG*
                # variables for other databases.
                env={"PGDATA": str(_WORKING_DIRECTORY if account else data), "LC_ALL": "C"},
                user=account.uid if account else None,
                group=account.gid if account else None,
                extra_groups=[] if account else None,
                stdin=stdin,
                stdout=log,
                stderr=log,
                pass_fds=[lock],
                start_new_session=True,  # Ctrl-C must reach the server first.
            )
        except OSError as error:
            raise SetupError(
                f"Cannot run {self.bin / program}: {error.strerror}. Delete {self.bin.parent} to "
                "install it again, or set SKILLYARD_CACHE_DIR to a disk that allows programs."
            ) from error


def install_postgres(cache_dir: Path) -> Programs:
    if is_root():
        if not _WORKING_DIRECTORY.exists():
            raise SetupError("Postgres cannot run as root here. Run as an ordinary user.")
        if not others_can_reach(cache_dir / "programs"):
            cache_dir = _open_system_cache(instead_of=cache_dir)
    return Programs(install_programs("postgres", _SPECS, cache_dir) / "bin")


def _open_system_cache(instead_of: Path) -> Path:
    """A cache that every user can enter, since Postgres opens its libraries by their real paths."""
    try:
        _SYSTEM_CACHE.mkdir(exist_ok=True)
        if not others_can_reach(_SYSTEM_CACHE):
            _SYSTEM_CACHE.chmod(0o711)
    except OSError as error:
        raise SetupError(
            f"Postgres cannot run as root, and no other user can reach {instead_of}. "
            "Set SKILLYARD_CACHE_DIR to a folder that every user can enter."
        ) from error
    return _SYSTEM_CACHE
