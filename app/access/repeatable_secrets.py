"""Secrets that a retry gets again, although the reply that is kept for it does not hold them."""

import secrets
from collections.abc import Callable

from pydantic import BaseModel

from app.access.caller import Caller
from app.access.credentials import hash_secret
from app.errors import Conflict

# From the caller's own secret and a seed to the new secret.
Derive = Callable[[str, str], str]


class KeptSecret(BaseModel):
    """Enough for the holder of the token that made a secret, and nobody else, to work it out."""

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
