from datetime import datetime

from skillyard.models.base import Model


class Webhook(Model):
    id: str
    label: str | None = None
    creator: str | None = None
    host: str
    events: list[str]
    namespace: str | None = None
    created_at: datetime
    delivered_at: datetime | None = None
    waiting: int
    last_error: str | None = None
    dropped: int
    disabled_at: datetime | None = None


class CreatedWebhook(Webhook):
    secret: str


class TestDelivery(Model):
    error: str | None = None
