"""Queueing a message in the transaction of the change that it reports."""

from typing import Any
from uuid import UUID

from sqlalchemy import Select, any_, func, select
from sqlalchemy.orm import Session

from app.infra import jobs
from app.infra.db.tables import Namespace, Skill, Webhook, WebhookEvent, WebhookMessage
from app.infra.job_types import DeliverWebhook


def announce(session: Session, event: WebhookEvent, skill: Skill, number: int, **more: Any) -> None:
    """A purge cannot reach a message that was sent, so never put a skill's text in `more`."""
    listeners = _listeners(event, skill.namespace_id)
    # The lock keeps a webhook from being deleted before its message is stored.
    for webhook_id in session.scalars(listeners.with_for_update(read=True, key_share=True)).all():
        namespace = session.get_one(Namespace, skill.namespace_id).name
        data = {"namespace": namespace, "name": skill.name, "version": number, **more}
        session.add(WebhookMessage(webhook_id=webhook_id, event=event, data=data))
        jobs.enqueue(session, DeliverWebhook(webhook_id=str(webhook_id)), delay=1)


def is_heard(session: Session, event: WebhookEvent, namespace_id: int) -> bool:
    return session.scalar(_listeners(event, namespace_id).limit(1)) is not None


def _listeners(event: WebhookEvent, namespace_id: int) -> Select[UUID]:
    return select(Webhook.id).where(
        any_(Webhook.events) == event,
        Webhook.disabled_at.is_(None),
        func.coalesce(Webhook.only_namespace_id == namespace_id, True),
    )
