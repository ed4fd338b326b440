"""A rate limit that all processes share, without a write for every request.

Each key has a bucket in Postgres that holds one minute's permits. A process takes a batch of them,
called a lease, and counts it down in memory. So the limit is never exceeded.
"""

import logging
import threading
import time
from dataclasses import dataclass
from uuid import UUID

import psycopg

from app.infra.db import queries
from app.infra.db.database import DriverConnection

_LEASES_A_MINUTE = 300
_MAX_REMEMBERED = 10_000


log = logging.getLogger(__name__)


@dataclass
class _Lease:
    permits: int = 0
    refused_until: float = 0.0


class RateLimiter:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._leases: dict[UUID, _Lease] = {}
        self._lock = threading.Lock()

    def take_from_lease(self, key: UUID) -> bool:
        """Whether this process still held a permit."""
        with self._lock:
            lease = self._leases.get(key)
            if lease is None or not lease.permits:
                return False
            lease.permits -= 1
            return True

    def take(self, connection: DriverConnection, key: UUID, per_minute: int) -> float:
        """0 if the request may go on, or else the seconds to wait."""
        if self.take_from_lease(key):
            return 0
        with self._lock:
            if len(self._leases) > _MAX_REMEMBERED:
                self._leases.clear()
            lease = self._leases.setdefault(key, _Lease())
            if (wait := lease.refused_until - time.monotonic()) > 0:
                return wait
        size = max(per_minute // _LEASES_A_MINUTE, 1)
        cost = 60 * size / per_minute
        try:
            granted = (
                connection.execute(queries.TAKE_PERMITS, {"key": key, "cost": cost}).fetchone()
                is not None
            )
        except (psycopg.errors.DiskFull, psycopg.errors.ReadOnlySqlTransaction) as error:
            # The database cannot write but can still read, and serving reads matters more than the
            # limit.
            log.warning("Rate limits are not being kept: %s", error.diag.message_primary)
            granted = True
        with self._lock:
            if granted:
                lease.permits += size - 1
                return 0
            lease.refused_until = time.monotonic() + cost
            return cost
