"""Refusing a token, or a feed, that asks too often."""

import math
from uuid import UUID

from app.access.caller import Caller
from app.errors import TooManyRequests
from app.infra.db.database import DriverConnection
from app.infra.registry import Registry


def count_call(registry: Registry, caller: Caller) -> None:
    """Counts a request against the token's rate limit. Admins have no limit.

    Each process leases part of the allowance, and asks the database only when that runs out.
    """
    key = caller.token_id
    if key is None or caller.role == "admin" or not registry.settings.max_requests_per_minute:
        return
    if not registry.rate_limiter.take_from_lease(key):
        with registry.db.driver() as connection:
            count_request(registry, connection, key)


def count_request(registry: Registry, connection: DriverConnection, key: UUID) -> None:
    limit = registry.settings.max_requests_per_minute
    if limit and (wait := math.ceil(registry.rate_limiter.take(connection, key, limit))):
        raise TooManyRequests(
            "rate_limited",
            f"This is over the limit of {limit:,} requests a minute "
            f"(SKILLYARD_MAX_REQUESTS_PER_MINUTE). Try again in {wait} s.",
            retry_after=wait,
        )
