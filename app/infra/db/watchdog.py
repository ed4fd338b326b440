"""Telling a database that has gone silent from one that is slow.

Postgres's own timeouts do not fire if Postgres hangs, and a timeout on every statement would end
long jobs. So when a connection has been borrowed for a while, a new connection asks `SELECT 1`. If
nothing answers, the borrowed connections are cut, and new ones are refused until the database is
back.
"""

import logging
import os
import select
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import psycopg
from sqlalchemy import Engine, event
from sqlalchemy.exc import DisconnectionError

from app.infra.db.queries import PING

_TICK_SECONDS = 0.5

log = logging.getLogger(__name__)


class Watchdog:
    """Does nothing until `start`."""

    def __init__(self, conninfo: str, name: str) -> None:
        self.is_down = False
        self._conninfo = conninfo
        self._name = name
        # For each borrower, when it began to wait and its connection, which is None while it
        # connects.
        self._waiting: dict[object, tuple[float, psycopg.Connection[Any] | None]] = {}
        self._answered_at = 0.0
        self._stopped = threading.Event()

    def start(self, engine: Engine, timeout: float) -> None:
        event.listen(engine, "checkout", self._lent)
        event.listen(engine, "checkin", self._returned)
        threading.Thread(target=self._run, args=[timeout], name="watchdog", daemon=True).start()

    def stop(self) -> None:
        """Also cuts borrowed connections, since a waiting thread would keep the process alive."""
        self._stopped.set()
        self._cut()

    @contextmanager
    def connecting(self) -> Iterator[None]:
        if self.is_down:
            raise psycopg.OperationalError(f"the {self._name} has stopped answering")
        self._waiting[key := object()] = time.monotonic(), None
        try:
            yield
        finally:
            del self._waiting[key]

    def mark_down(self, cause: object) -> None:
        if not self.is_down:
            self.is_down = True
            reason = str(cause).partition("\n")[0]
            log.warning("The %s is out of use until it answers again: %s", self._name, reason)

    def _lent(self, connection: psycopg.Connection[Any], record: object, _proxy: object) -> None:
        if self.is_down:
            raise DisconnectionError
        self._waiting[record] = time.monotonic(), connection

    def _returned(self, connection: object, record: object) -> None:
        if self._waiting.pop(record, None) and connection is not None:
            self._answered_at = time.monotonic()

    def _run(self, timeout: float) -> None:
        while not self._stopped.wait(_TICK_SECONDS):
            began = time.monotonic()
            starts = [since for since, _ in self._waiting.copy().values()]
            quiet_since = max(min(starts, default=began), self._answered_at)
            if self.is_down or began - quiet_since > _TICK_SECONDS:
                self._probe(began, timeout)

    def _probe(self, began: float, timeout: float) -> None:
        try:
            with closing(psycopg.connect(self._conninfo, connect_timeout=int(timeout))) as probe:
                ask(probe, PING, timeout)
        except psycopg.errors.ConnectionTimeout:
            if self._answered_at < began:
                self.mark_down(f"it has been silent for {timeout:g} s")
                self._cut()
        except psycopg.Error:
            pass  # A refused connection fails quickly by itself, so nothing needs to be cut.
        else:
            self._answered_at = time.monotonic()
            if self.is_down:
                self.is_down = False
                log.warning("The %s answers again.", self._name)

    def _cut(self) -> None:
        # Shutting the socket down wakes the thread that waits on it, which closing it would not.
        for _, connection in self._waiting.copy().values():
            if connection is not None:
                with (
                    suppress(OSError, psycopg.Error),
                    socket.socket(fileno=os.dup(connection.fileno())) as line,
                ):
                    line.shutdown(socket.SHUT_RDWR)


def ask(connection: psycopg.Connection[Any], statement: str, timeout: float) -> str | None:
    """The statement's one value, as text. After a timeout the connection is of no more use."""
    wire, poller = connection.pgconn, select.poll()
    poller.register(wire.socket, select.POLLIN)
    wire.send_query(statement.encode())
    results = []
    while True:
        while wire.is_busy():
            if not poller.poll(1000 * timeout):
                raise psycopg.errors.ConnectionTimeout(f"no answer in {timeout:g} s")
            wire.consume_input()
        if (result := wire.get_result()) is None:
            break
        results.append(result)
    if results[0].status != psycopg.pq.ExecStatus.TUPLES_OK:
        raise psycopg.OperationalError(results[0].error_message.decode(errors="replace"))
    value = results[0].get_value(0, 0)
    return None if value is None else value.decode()
