"""Who is calling, what they may reach, and the transaction in which they write."""

from app.access.caller import Caller, RequestKey
from app.access.idempotency import write
from app.access.scope import DEFAULT_NAMESPACE, find_namespace, within_reach

__all__ = ["DEFAULT_NAMESPACE", "Caller", "RequestKey", "find_namespace", "within_reach", "write"]
