"""The connection pool, and the three ways to borrow from it."""

import re
import select
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, cast

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from sqlalchemy import Connection, create_engine, event
from sqlalchemy.exc import DBAPIError, DisconnectionError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.orm import Session

from app.errors import SetupError
from app.infra.db.queries import BACKEND_PID
from app.infra.db.watchdog import Watchdog, ask

CONNECT_TIMEOUT_SECONDS = 5
POOL_TIMEOUT_SECONDS = 10
# The replica's timeouts are short, since a search can use the primary instead.
_REPLICA_CONNECT_TIMEOUT_SECONDS = _REPLICA_POOL_TIMEOUT_SECONDS = 2

DriverConnection = psycopg.Connection[tuple[Any, ...]]
DATABASE_ERRORS = (psycopg.Error, DBAPIError, PoolTimeout)
# The database is away or busy, so the same work may succeed later.
OUTAGE_ERRORS = (psycopg.OperationalError, OperationalError, PoolTimeout)


class Database:
    def __init__(self, url: str, *, pool_size: int = 10, is_replica: bool = False) -> None:
        self.conninfo = _conninfo(url, is_replica)
        self.watchdog = Watchdog(self.conninfo, "replica" if is_replica else "database")
        self.engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            pool_size=pool_size,
            max_overflow=0,
            pool_timeout=_REPLICA_POOL_TIMEOUT_SECONDS if is_replica else POOL_TIMEOUT_SECONDS,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        self._autocommit = self.engine.execution_options(isolation_level="AUTOCOMMIT")
        event.listen(self.engine, "checkout", _replace_if_closed_by_server)

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        """Commit when the block ends; roll back if it raises."""
        with Session(self.engine, expire_on_commit=False) as session, session.begin():
            yield session

    @contextmanager
    def read(self) -> Iterator[Session]:
        """For reading only: each statement stands alone, which saves two round trips."""
        with Session(self._autocommit) as session:
            yield session

    @contextmanager
    def driver(self) -> Iterator[DriverConnection]:
        """A bare autocommit connection, for statements that run on every request."""
        pooled = self.engine.raw_connection()
        connection = cast(DriverConnection, pooled.driver_connection)
        try:
            connection.autocommit = True
            yield connection
        finally:
            if connection.info.transaction_status == psycopg.pq.TransactionStatus.IDLE:
                connection.autocommit = False
                pooled.close()
            else:
                pooled.invalidate()

    def watch(self, timeout: float) -> None:
        """Starts the watchdog, which ends waits after about `timeout` seconds of total silence."""
        self.watchdog.start(self.engine, timeout)

    def close(self) -> None:
        self.watchdog.stop()
        self.engine.dispose()

    def _connect(self) -> DriverConnection:
        with self.watchdog.connecting(), ExitStack() as on_failure:
            connection = psycopg.connect(self.conninfo)
            on_failure.callback(connection.close)
            if is_pooled(connection):
                connection.prepare_threshold = None
            on_failure.pop_all()
            return connection


class InTransaction(Database):
    """Runs use cases within a transaction that is already open, so that they commit with it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        with Session(self._connection, expire_on_commit=False) as session, session.begin():
            yield session

    read = transaction

    @contextmanager
    def driver(self) -> Iterator[DriverConnection]:
        yield driver_connection(self._connection)


def is_pooled(connection: DriverConnection) -> bool:
    """Whether the connection goes through a pooler such as PgBouncer, which keeps no session state.

    A pooler reports a made-up process id when a client connects, which differs from the backend's.
    """
    backend = ask(connection, BACKEND_PID, CONNECT_TIMEOUT_SECONDS)
    return backend != str(connection.info.backend_pid)


def driver_connection(source: Session | Connection) -> DriverConnection:
    """The underlying psycopg connection, in the same transaction."""
    connection = source.connection() if isinstance(source, Session) else source
    return cast(DriverConnection, connection.connection.driver_connection)


def _conninfo(url: str, is_replica: bool) -> str:
    # People paste SQLAlchemy's form too, which libpq does not know.
    url = re.sub(r"^postgres(ql)?\+\w+://", "postgresql://", url.strip())
    try:
        given = conninfo_to_dict(url)
    except psycopg.ProgrammingError:
        raise SetupError(
            f"SKILLYARD_DATABASE_{'REPLICA_' if is_replica else ''}URL is not a Postgres URL. "
            "Write it as postgresql://user:password@host:5432/database."
        ) from None
    defaults: dict[str, Any] = {
        "connect_timeout": (
            _REPLICA_CONNECT_TIMEOUT_SECONDS if is_replica else CONNECT_TIMEOUT_SECONDS
        ),
        # After a failover, connections to the old host are never closed from its side. Keepalives
        # find them within seconds.
        "keepalives_idle": 5,
        "keepalives_interval": 2,
        "keepalives_count": 5,
        "application_name": "skillyard",
        "client_encoding": "utf8",
    }
    return make_conninfo("", **(defaults | given))


def _replace_if_closed_by_server(connection: DriverConnection, *_: object) -> None:
    # An idle connection has nothing to read unless Postgres has closed it. Checking that is cheaper
    # than a ping.
    if connection.closed:
        raise DisconnectionError
    poller = select.poll()
    poller.register(connection.fileno(), select.POLLIN)
    if poller.poll(0):
        raise DisconnectionError
