"""Sending a webhook's messages in order, signed as Standard Webhooks describes."""

import base64
import hmac
import json
import math
import time
from datetime import UTC, datetime, timedelta
from uuid import UUID

import httpx
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.infra import jobs
from app.infra.db.tables import Webhook, WebhookMessage
from app.infra.job_types import DeliverWebhook
from app.infra.registry import Registry

SECRET_PREFIX = "whsec_"
TIMEOUT_SECONDS = 5
FIRST_WAIT_SECONDS = 5
MAX_WAIT_SECONDS = 3600
GIVE_UP_AFTER = timedelta(days=3)
# After this long a job queues its successor and ends, so that a slow receiver delays no other job.
_TURN_SECONDS = 5
_BATCH = 200


def deliver_webhook(registry: Registry, *, webhook_id: str) -> None:
    with registry.db.read() as session:
        if (webhook := session.get(Webhook, UUID(webhook_id))) is None:
            return
        waiting = select(WebhookMessage).filter_by(webhook_id=webhook.id)
        messages = session.scalars(waiting.order_by(WebhookMessage.id).limit(_BATCH)).all()

    delivered, error = [], None
    if messages and _seconds_until(webhook.retry_at) <= 0:
        deadline = time.monotonic() + _TURN_SECONDS
        with httpx.Client(timeout=TIMEOUT_SECONDS) as http:
            for message in messages:
                if time.monotonic() > deadline or (error := _send(http, webhook, message)):
                    break
                delivered.append(message.id)

    with registry.db.transaction() as session:
        if webhook := session.get(Webhook, webhook.id, with_for_update={"key_share": True}):
            _record(session, webhook, delivered, error)
            if session.scalar(waiting.limit(1)):
                delay = max(math.ceil(_seconds_until(webhook.retry_at)), 1)
                jobs.enqueue(session, DeliverWebhook(webhook_id=webhook_id), delay=delay)


def _send(http: httpx.Client, webhook: Webhook, message: WebhookMessage) -> str | None:
    """Returns the cause of a failure. It follows no redirect, and never reads the reply's body."""
    payload = {"type": message.event, "timestamp": message.created_at.isoformat()}
    body = json.dumps(payload | {"data": message.data})
    # A restore can give out a message's number again, so the id includes the time as well.
    message_id = f"msg_{webhook.id.hex}_{message.id}_{int(message.created_at.timestamp())}"
    now = int(time.time())
    key = base64.b64decode(webhook.secret.removeprefix(SECRET_PREFIX))
    signature = hmac.digest(key, f"{message_id}.{now}.{body}".encode(), "sha256")
    headers = {
        "Content-Type": "application/json",
        "Webhook-Id": message_id,
        "Webhook-Timestamp": str(now),
        "Webhook-Signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    try:
        with http.stream("POST", webhook.url, content=body, headers=headers) as response:
            return None if response.is_success else f"It answered {response.status_code}."
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        return f"It could not be reached ({type(error).__name__})."


def _record(session: Session, webhook: Webhook, delivered: list[int], error: str | None) -> None:
    now, ours = datetime.now(UTC), delete(WebhookMessage).filter_by(webhook_id=webhook.id)
    if delivered:
        session.execute(ours.where(WebhookMessage.id.in_(delivered)))
        webhook.delivered_at, webhook.failures = now, 0
        webhook.last_error = webhook.retry_at = None
    if error:
        wait = min(FIRST_WAIT_SECONDS * 2 ** min(webhook.failures, 20), MAX_WAIT_SECONDS)
        webhook.failures, webhook.last_error = webhook.failures + 1, error
        webhook.retry_at = now + timedelta(seconds=wait)
        stale = ours.where(WebhookMessage.created_at < now - GIVE_UP_AFTER)
        webhook.dropped += len(session.scalars(stale.returning(WebhookMessage.id)).all())


def _seconds_until(moment: datetime | None) -> float:
    return (moment - datetime.now(UTC)).total_seconds() if moment else 0
