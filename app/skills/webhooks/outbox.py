"""Queueing a message in the transaction of the change that it tells of."""

from typing import Any

from sqlalchemy.orm import Session

from app.infra import jobs
from app.infra.db.database import driver_connection
from app.infra.db.tables import Namespace, Skill, WebhookEvent, WebhookMessage
from app.infra.job_types import DeliverWebhook

# The lock keeps a webhook from being deleted before its message is stored.
_LISTENERS = """
    SELECT id FROM webhooks
    WHERE %s = ANY(events) AND coalesce(only_namespace_id = %s, true) FOR KEY SHARE
"""


def announce(session: Session, event: WebhookEvent, skill: Skill, number: int, **more: Any) -> None:
    """Never put a skill's text in `more`: a purge could not call it back."""
    listeners = driver_connection(session).execute(_LISTENERS, [event, skill.namespace_id])
    for (webhook_id,) in listeners.fetchall():
        namespace = session.get_one(Namespace, skill.namespace_id).name
        data = {"namespace": namespace, "name": skill.name, "version": number, **more}
        session.add(WebhookMessage(webhook_id=webhook_id, event=event, data=data))
        jobs.enqueue(session, DeliverWebhook(webhook_id=str(webhook_id)), delay=1)
