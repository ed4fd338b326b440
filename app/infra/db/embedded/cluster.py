"""One Postgres cluster on disk: creating, starting and stopping it.

Callers hold `control_lock` around every method.
"""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from app.errors import SetupError
from app.infra.db.embedded import locks
from app.infra.db.embedded.account import account_for, initdb_account, is_root, private_account
from app.infra.db.embedded.log import Log
from app.infra.db.embedded.programs import MAJOR_VERSION, Programs, install_postgres
from app.infra.db.embedded.tuning import CLOSED_TO_OTHERS, PORT, memory_bytes, tuned_settings
from app.infra.db.queries import CREATE_DATABASE

USER = DATABASE = "skillyard"
SOCKET = f".s.PGSQL.{PORT}"

_START_SECONDS = 600  # Recovery after a crash may replay gigabytes of log.
_STOP_SECONDS = 60
_INITDB_OPTIONS = (
    f"--username={USER}",
    "--encoding=UTF8",
    "--locale=C",
    "--locale-provider=builtin",  # Sorts by code point, so no OS upgrade can spoil an index.
    "--builtin-locale=C.UTF-8",
    "--auth-local=trust",
    "--auth-host=reject",
    "--no-instructions",
)


class Cluster:
    def __init__(self, folder: Path, cache_dir: Path, *, durable: bool) -> None:
        self.data = folder / "data"
        self.log = Log(folder / "postgres.log")
        self.control_lock = folder / "control.lock"
        self.users_lock = folder / "users.lock"
        # Every process of Postgres holds this lock, so it shows whether any is alive. A pid would
        # not, since another process can reuse it.
        self._alive_lock = folder / "alive.lock"
        self._pid_file = self.data / "postmaster.pid"
        self._cache_dir = cache_dir
        self._durable = durable
        self._child: subprocess.Popen[bytes] | None = None

    def is_alive(self) -> bool:
        if self._child:
            self._child.poll()  # Reaps the process if it has exited.
        return locks.is_held(self._alive_lock)

    def start(self, accepts_connections: Callable[[], bool]) -> None:
        """Return once Postgres is ready, whoever started it."""
        since = self.log.size()
        launched = False
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline:
            if self.is_alive():
                if accepts_connections():
                    return
            elif launched:
                break
            else:
                self._launch()
                launched = True
                deadline = time.monotonic() + _START_SECONDS  # The download may have been slow.
            time.sleep(0.02)
        raise self.log.failure("The embedded Postgres did not start", since=since)

    def stop(self) -> None:
        # SIGINT asks for a fast shutdown. If that times out, SIGQUIT forces one, and the next start
        # recovers.
        for request in (signal.SIGINT, signal.SIGQUIT):
            deadline = time.monotonic() + _STOP_SECONDS
            asked = False
            while self.is_alive() and time.monotonic() < deadline:
                if not asked and (pid := self._postmaster_pid()):
                    with suppress(ProcessLookupError):
                        os.kill(pid, request)
                    asked = True
                time.sleep(0.02)
        if self._child and not self.is_alive():
            self._child.wait()

    def _launch(self) -> None:
        programs = install_postgres(self._cache_dir)
        with locks.hold_for_child(self._alive_lock) as alive:
            if not self.data.exists():
                self._create(programs, alive)
            self._check_version()
            if not self._postmaster_pid():
                # Postgres refuses to start if the pid in these stale files belongs to a zombie or
                # has been reused.
                self._pid_file.unlink(missing_ok=True)
                (self.data / f"{SOCKET}.lock").unlink(missing_ok=True)
            self.data.chmod(0o700)
            account = account_for(self.data) if is_root() else None
            self._write_settings()
            with self.log.open() as log:
                self._child = programs.launch(
                    "postgres",
                    CLOSED_TO_OTHERS,
                    data=self.data,
                    account=account,
                    log=log,
                    lock=alive,
                )

    def _create(self, programs: Programs, alive: int) -> None:
        """Build the cluster aside and rename it, so that `data` is either whole or absent."""
        draft = self.data.with_name("data.new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        account = initdb_account() if is_root() else None
        if account:
            account.take(draft)

        def run(program: str, *arguments: str, script: str = "") -> None:
            since = self.log.size()
            with self.log.open() as log:
                process = programs.launch(
                    program,
                    arguments,
                    data=draft,
                    account=account,
                    log=log,
                    lock=alive,
                    stdin=subprocess.PIPE,
                )
            process.communicate(script.encode())
            if process.returncode != 0:
                raise self.log.failure("Could not create the embedded database", since=since)

        run("initdb", *_INITDB_OPTIONS, *([] if self._durable else ["--no-sync"]))
        single_user = ("--single", "--exit_on_error=on", f"--fsync={self._durable}", "postgres")
        run("postgres", *single_user, script=CREATE_DATABASE.format(DATABASE))
        with (draft / "postgresql.conf").open("a") as configuration:
            configuration.write("include_if_exists = 'skillyard.conf'\n")
        if account:
            private_account().take(draft)
        draft.rename(self.data)

    def _check_version(self) -> None:
        file = self.data / "PG_VERSION"
        if not file.exists():
            raise SetupError(
                f"{self.data} is not a Postgres data folder. "
                "Restore it from a backup, or move it away to start empty."
            )
        if (found := file.read_text().strip()) != MAJOR_VERSION:
            raise SetupError(
                f"{self.data} holds data of Postgres {found}, but this release runs Postgres "
                f"{MAJOR_VERSION}. Convert it with pg_upgrade, or serve it with Postgres {found} "
                "and set SKILLYARD_DATABASE_URL."
            )

    def _write_settings(self) -> None:
        settings = tuned_settings(memory_bytes(), durable=self._durable)
        file = self.data / "skillyard.conf"
        # Another user owns this folder and could have put a link here, which root must not write
        # through.
        file.unlink(missing_ok=True)
        with file.open("x") as lines:
            os.fchmod(lines.fileno(), 0o644)
            lines.write("# Rewritten at every start. Override a setting with ALTER SYSTEM.\n")
            lines.writelines(f"{name} = '{value}'\n" for name, value in settings.items())

    def _postmaster_pid(self) -> int | None:
        """The pid in the pid file, or None if that is clearly not a Postgres on our data."""
        try:
            pid = int(self._pid_file.read_text().partition("\n")[0])
        except (FileNotFoundError, ValueError):
            return None
        if not Path("/proc/self").exists():
            return pid
        process = Path(f"/proc/{pid}")
        try:
            status = (process / "stat").read_bytes()
            if b"(postgres)" not in status or b"(postgres) Z" in status:
                return None
            return pid if (process / "cwd").samefile(self.data) else None
        except PermissionError:  # Root in a container may not look into other users' processes.
            return pid
        except OSError:
            return None
