"""Refusing a token, or a feed, that asks too often."""

import math
from uuid import UUID

from app.errors import TooManyRequests
from app.infra.db.database import DriverConnection
from app.infra.registry import Registry


def count_request(registry: Registry, connection: DriverConnection, key: UUID) -> None:
    limit = registry.settings.max_requests_per_minute
    if limit and (wait := math.ceil(registry.rate_limiter.take(connection, key, limit))):
        raise TooManyRequests(
            "rate_limited",
            f"This is over the limit of {limit:,} requests a minute "
            f"(SKILLYARD_MAX_REQUESTS_PER_MINUTE). Try again in {wait} s.",
            retry_after=wait,
        )
