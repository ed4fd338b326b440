"""Who is making a request, and with which role."""

from dataclasses import dataclass, field
from typing import get_args
from uuid import UUID

from app.errors import Forbidden
from app.infra.db.tables import Role

_RANK = {role: rank for rank, role in enumerate(get_args(Role))}


@dataclass(frozen=True)
class RequestKey:
    """An `Idempotency-Key`, and a hash of the request that it came with."""

    key: str
    fingerprint: bytes


@dataclass(frozen=True)
class Caller:
    principal_id: int
    name: str
    role: Role
    # None for a caller who may reach every namespace.
    namespace_ids: tuple[int, ...] | None
    # The token's id and secret are unset when the registry itself acts.
    token_id: UUID | None = None
    secret: str = field(default="", repr=False)
    request_key: RequestKey | None = None
    # Whether the token is from a person's login through the browser.
    is_login: bool = False

    def has_role(self, role: Role) -> bool:
        return _RANK[self.role] >= _RANK[role]

    def require(self, role: Role) -> None:
        if not self.has_role(role):
            remedy = "Ask an admin for one that does."
            if self.is_login and _RANK[role] > _RANK["agent"]:
                remedy = "A login never has more than agent. Use the console, or a hand-made token."
            raise Forbidden(
                "role_required",
                f"This needs the {role} role, and your token has {self.role}. {remedy}",
            )
