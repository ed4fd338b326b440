"""What a use case needs from its surroundings."""

from dataclasses import dataclass, field
from functools import cached_property

from app.infra.db.database import Database
from app.infra.db.rate_limiter import RateLimiter
from app.infra.db.replica import Replica
from app.infra.providers.chat import Chat
from app.infra.providers.embedders import Embedders
from app.settings import Settings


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
