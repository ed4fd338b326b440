"""The URL through which clients reach the cluster's socket."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg

from app.infra.db.embedded.cluster import DATABASE, USER
from app.infra.db.embedded.tuning import PORT

# A socket's path must be short, and must hold nothing that a URL or libpq takes as a separator.
_USABLE_PATH = re.compile(r"[A-Za-z0-9_./-]{1,85}")


@dataclass(frozen=True)
class Address:
    folder: Path

    @property
    def url(self) -> str:
        return f"postgresql://{USER}@/{DATABASE}?host={self.folder}&port={PORT}"

    def accepts_connections(self) -> bool:
        # Unlike connecting, a ping needs no free connection slot, and no PG* variable can make it
        # fail.
        ping = psycopg.pq.PGconn.ping(f"{self.url}&hostaddr=&connect_timeout=5".encode())
        return ping == psycopg.pq.Ping.OK

    def keep_fresh(self) -> None:
        """Touches the link to the socket's folder, since many systems delete old files in /tmp."""
        if self.folder.is_symlink():
            os.utime(self.folder, follow_symlinks=False)


@contextmanager
def address_of(data: Path) -> Iterator[Address]:
    if _USABLE_PATH.fullmatch(str(data)):
        yield Address(data)
        return
    # The link exists to shorten the path, and TMPDIR may be long too. So it goes in /tmp.
    with tempfile.TemporaryDirectory(prefix="skillyard-", dir="/tmp") as private:
        link = Path(private) / "postgres"
        link.symlink_to(data)
        yield Address(link)
