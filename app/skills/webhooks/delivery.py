"""Sending a webhook's messages in order, and trying again while its receiver fails."""

import math
import random
import time
from datetime import UTC, datetime, timedelta
from uuid import UUID

import httpx
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.infra import jobs
from app.infra.db.tables import Webhook, WebhookMessage
from app.infra.job_types import DeliverWebhook, RetryWebhook
from app.infra.registry import Registry
from app.skills.webhooks.sending import Failure, send

FIRST_WAIT_SECONDS = 5
MAX_WAIT_SECONDS = 3600
# The most that a receiver can ask for with `Retry-After`.
MAX_ASKED_SECONDS = 24 * 3600
GIVE_UP_AFTER = timedelta(days=3)
# After this many failures in a row, which take about five minutes, the webhook is listed among the
# failed jobs.
FAILURES_TO_REPORT = 7
_JITTER = 1.2
# After this long a job queues its successor and ends, so that a slow receiver delays no other job.
_TURN_SECONDS = 5
_BATCH = 200


def deliver_webhook(registry: Registry, *, webhook_id: str) -> None:
    with registry.db.read() as session:
        if (webhook := session.get(Webhook, UUID(webhook_id))) is None or webhook.disabled_at:
            return
        waiting = select(WebhookMessage).filter_by(webhook_id=webhook.id)
        messages = session.scalars(waiting.order_by(WebhookMessage.id).limit(_BATCH)).all()

    delivered, failure = [], None
    if messages and _seconds_until(webhook.retry_at) <= 0:
        deadline = time.monotonic() + _TURN_SECONDS
        with httpx.Client() as http:
            for message in messages:
                if time.monotonic() > deadline or (failure := send(http, webhook, message)):
                    break
                delivered.append(message.id)

    with registry.db.transaction() as session:
        if webhook := session.get(Webhook, webhook.id, with_for_update={"key_share": True}):
            if delivered:
                _record_delivery(session, webhook, delivered)
            if failure:
                _record_failure(session, webhook, failure)
            if not webhook.disabled_at and session.scalar(waiting.limit(1)):
                delay = max(math.ceil(_seconds_until(webhook.retry_at)), 1)
                jobs.enqueue(session, DeliverWebhook(webhook_id=webhook_id), delay=delay)


def run_retry(registry: Registry, *, webhook_id: str) -> None:
    """The job that an admin retries from the list of failed ones."""
    with registry.db.transaction() as session:
        if webhook := session.get(Webhook, UUID(webhook_id), with_for_update={"key_share": True}):
            resume(session, webhook)


def resume(session: Session, webhook: Webhook) -> None:
    """Enables the webhook, and tries its waiting messages at once."""
    webhook.disabled_at = webhook.retry_at = None
    jobs.forget_failure(session, RetryWebhook(webhook_id=str(webhook.id)))
    jobs.enqueue_now(session, DeliverWebhook(webhook_id=str(webhook.id)))


def _record_delivery(session: Session, webhook: Webhook, delivered: list[int]) -> None:
    ours = delete(WebhookMessage).filter_by(webhook_id=webhook.id)
    session.execute(ours.where(WebhookMessage.id.in_(delivered)))
    if webhook.failures:
        jobs.forget_failure(session, RetryWebhook(webhook_id=str(webhook.id)))
    webhook.delivered_at, webhook.failures = datetime.now(UTC), 0
    webhook.last_error = webhook.retry_at = None


def _record_failure(session: Session, webhook: Webhook, failure: Failure) -> None:
    now = datetime.now(UTC)
    backoff = min(FIRST_WAIT_SECONDS * 2 ** min(webhook.failures, 20), MAX_WAIT_SECONDS)
    wait = max(backoff * random.uniform(1, _JITTER), min(failure.retry_after, MAX_ASKED_SECONDS))
    webhook.failures, webhook.last_error = webhook.failures + 1, failure.cause
    webhook.retry_at = now + timedelta(seconds=wait)
    webhook.disabled_at = now if failure.is_gone else None
    ours = delete(WebhookMessage).filter_by(webhook_id=webhook.id)
    stale = ours.where(WebhookMessage.created_at < now - GIVE_UP_AFTER)
    dropped = len(session.scalars(stale.returning(WebhookMessage.id)).all())
    webhook.dropped += dropped
    if failure.is_gone or dropped or webhook.failures >= FAILURES_TO_REPORT:
        jobs.record_failure(session, RetryWebhook(webhook_id=str(webhook.id)), webhook.failures)


def _seconds_until(moment: datetime | None) -> float:
    return (moment - datetime.now(UTC)).total_seconds() if moment else 0
