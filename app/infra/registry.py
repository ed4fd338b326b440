"""What a use case needs from its surroundings."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from app.infra.db.database import Database
from app.infra.db.rate_limiter import RateLimiter
from app.infra.db.replica import Replica
from app.infra.providers.chat import Chat
from app.infra.providers.embedders import Embedders
from app.settings import Settings

if TYPE_CHECKING:
    from app.infra.providers.oidc import Provider


@dataclass(frozen=True)
class Registry:
    settings: Settings
    db: Database
    embedders: Embedders
    rate_limiter: RateLimiter = field(default_factory=RateLimiter, kw_only=True)
    replica: Replica | None = field(default=None, kw_only=True)

    @cached_property
    def chat(self) -> Chat | None:
        """None unless an endpoint is configured."""
        return Chat(self.settings) if self.settings.chat_url else None

    @cached_property
    def sign_in_provider(self) -> "Provider | None":
        """None unless single sign-on is configured."""
        if not self.settings.oidc_issuer:
            return None
        from app.infra.providers.oidc import Provider  # Its libraries are slow to load.

        return Provider(self.settings)
