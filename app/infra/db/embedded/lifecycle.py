"""Sharing one Postgres among processes: the first starts it, any restarts it, the last stops it."""

import fcntl
import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from app.errors import SetupError
from app.infra.db.embedded import locks
from app.infra.db.embedded.address import Address, address_of
from app.infra.db.embedded.cluster import Cluster

logger = logging.getLogger(__name__)

_WATCH_SECONDS = 0.5
_RETRY_SECONDS = 5


@contextmanager
def embedded_postgres(data_dir: Path, cache_dir: Path, *, durable: bool = True) -> Iterator[str]:
    """Yield the libpq URL of a superuser on the database `skillyard`, kept in `data_dir`.

    `durable=False` trades safety in a power cut for speed, for tests.
    """
    folder = data_dir.resolve() / "postgres"
    with ExitStack() as stack:
        try:
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
            cluster = Cluster(folder, cache_dir.resolve(), durable=durable)
            address = stack.enter_context(address_of(cluster.data))
            stack.enter_context(_in_use(cluster))
            with locks.hold(cluster.control_lock):
                cluster.start(address.accepts_connections)
        except OSError as error:
            raise SetupError(
                f"Cannot use {error.filename or folder}: {error.strerror}. Run as its owner, "
                "or set SKILLYARD_DATA_DIR to a folder that you can write to."
            ) from error
        stack.enter_context(_watched(cluster, address))
        yield address.url


@contextmanager
def _in_use(cluster: Cluster) -> Iterator[None]:
    with ExitStack() as membership:
        membership.enter_context(locks.hold(cluster.users_lock, fcntl.LOCK_SH))
        try:
            yield
        finally:
            with locks.hold(cluster.control_lock):
                membership.close()
                if not locks.is_held(cluster.users_lock):
                    cluster.stop()


@contextmanager
def _watched(cluster: Cluster, address: Address) -> Iterator[None]:
    done = threading.Event()

    def watch() -> None:
        while not done.wait(_WATCH_SECONDS):
            try:
                _look_after(cluster, address)
            except (SetupError, OSError) as error:
                logger.error("%s", error)
                done.wait(_RETRY_SECONDS)

    watchdog = threading.Thread(target=watch, name="postgres-watchdog", daemon=True)
    watchdog.start()
    try:
        yield
    finally:
        done.set()
        watchdog.join()


def _look_after(cluster: Cluster, address: Address) -> None:
    with locks.hold(cluster.control_lock):
        if not cluster.is_alive():
            logger.warning("The embedded Postgres has stopped; starting it again.")
            cluster.start(address.accepts_connections)
        cluster.log.rotate()
    address.keep_fresh()
