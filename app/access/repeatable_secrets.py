"""Giving a retried request the same new secret, without storing that secret.

Replies are stored for retries, and must hold no secret. So the secret is derived from the caller's
own token and a random seed, and only the seed is stored.
"""

import secrets
from collections.abc import Callable

from pydantic import BaseModel

from app.access.caller import Caller
from app.access.credentials import hash_secret
from app.errors import Conflict

# Takes the caller's own secret and a seed, and returns the new secret.
Derive = Callable[[str, str], str]


class KeptSecret(BaseModel):
    """What is stored of a new secret. Only the token that asked for it can derive it from this."""

    seed: str
    secret_hash: str

    def reveal(self, caller: Caller, derive: Derive, created: str) -> str:
        secret = derive(caller.secret, self.seed)
        if hash_secret(secret).hex() != self.secret_hash:
            raise Conflict(
                "secret_not_repeatable",
                f"This request already created {created}, with another of your tokens. "
                "Revoke it and create a new one.",
            )
        return secret


def seeded_secret(caller: Caller, derive: Derive) -> tuple[str, str]:
    """A new seed, and the secret that it gives."""
    seed = secrets.token_hex(32)
    return seed, derive(caller.secret, seed)
