"""Postgres that no server looks after, a streaming replica of it, and PgBouncer."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from app.infra.db.embedded.account import is_root, private_account
from app.infra.db.embedded.address import Address
from app.infra.db.embedded.cluster import DATABASE, USER, Cluster
from app.infra.db.embedded.programs import install_postgres
from app.settings import Settings
from benchmarks.system.fleet.processes import free_port, wait_for
from benchmarks.system.fleet.relay import Relay


class Postgres:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._cluster = Cluster(folder, Settings().cache_dir, durable=True)
        self.data = self._cluster.data
        self.url = Address(self.data).url

    def start(self) -> None:
        self._cluster.start(Address(self.data).accepts_connections)

    def stop(self) -> None:
        self._cluster.stop()


@contextmanager
def postgres(folder: Path) -> Iterator[Postgres]:
    server = Postgres(folder)
    try:
        server.start()
        yield server
    finally:
        server.stop()


@contextmanager
def streaming_replica(primary_data: Path, folder: Path) -> Iterator[Postgres]:
    # Under root, the replica runs as another user and cannot reach the primary's socket, so it uses
    # a relay.
    with Relay(primary_data) as relay:
        program = install_postgres(Settings().cache_dir).bin / "pg_basebackup"
        options = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest"]
        subprocess.run([program, "-d", relay.url, "-D", folder / "data", *options], check=True)
        with postgres(folder) as replica:
            yield replica


@contextmanager
def pgbouncer(target: Relay, folder: Path) -> Iterator[str]:
    """Transaction pooling, and otherwise its defaults. Yields its URL."""
    if (program := shutil.which("pgbouncer")) is None:
        raise SystemExit("This trial needs pgbouncer on the path.")
    port = free_port()
    (folder / "users.txt").write_text(f'"{USER}" ""\n')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={target.port}\n[pgbouncer]\n"
        f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = trust\nauth_file = users.txt\npool_mode = transaction\n"
    )
    folder.chmod(0o711)
    user = private_account().uid if is_root() else None
    with (
        (folder / "pgbouncer.log").open("w") as log,
        subprocess.Popen([program, "pgbouncer.ini"], cwd=folder, user=user, stderr=log) as process,
    ):
        try:
            if wait_for(lambda: "process up" in (folder / "pgbouncer.log").read_text(), 30) is None:
                raise SystemExit(f"PgBouncer did not start. Its log is in {folder}.")
            yield f"postgresql://{USER}@127.0.0.1:{port}/{DATABASE}"
        finally:
            process.kill()
