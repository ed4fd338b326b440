from datetime import datetime
from typing import Any

from pydantic import Field

from skillyard.models.base import Model


class Namespace(Model):
    name: str
    review: str
    trials: bool
    holdout: float = 0
    review_notes: bool
    trial_min_principals: int
    trial_max_episodes: int
    trial_max_days: int
    episode_deadline_seconds: int
    episode_retention_days: int
    induce_online: bool
    share_verbatim: bool = False
    require_evals: bool = False
    curation: bool
    unused_days: int
    created_at: datetime


class Token(Model):
    id: str
    name: str
    role: str
    namespaces: list[str] | None = None
    created_at: datetime
    expires_at: datetime | None = None
    revoked_at: datetime | None = None
    machine: str | None = None
    """Set if it is from a person's login through the browser."""


class IssuedToken(Token):
    token: str

    def __repr_args__(self) -> Any:
        return [(name, value) for name, value in super().__repr_args__() if name != "token"]


class AuditEvent(Model):
    id: int
    at: datetime
    actor: str | None = None
    action: str
    namespace: str | None = None
    skill: str | None = None
    version: int | None = None
    detail: dict[str, Any] = {}


class Health(Model):
    status: str


class RegistryStatus(Model):
    jobs_pending: int


class FailedJob(Model):
    id: int
    task: str
    namespace: str | None = None
    arguments: dict[str, Any]
    attempts: int
    failed_at: datetime | None = None


class Feed(Model):
    id: str
    label: str | None = None
    namespace: str
    skills: list[str] | None = None
    creator: str
    active: bool
    created_at: datetime
    revoked_at: datetime | None = None


class FeedWarning(Model):
    skill: str
    code: str
    message: str


class CreatedFeed(Feed):
    url: str = Field(repr=False)
    """It holds a secret key, and is given only once."""
    warnings: list[FeedWarning] = []
    """The skills that the `skills` CLI will drop or damage."""
