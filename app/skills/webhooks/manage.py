"""Creating, listing, testing and deleting webhooks. For admins."""

import base64
import secrets
from datetime import UTC, datetime
from typing import Any, get_args
from urllib.parse import urlsplit
from uuid import UUID

import httpx
from pydantic import Field, HttpUrl
from sqlalchemy import Row, Select, func, select
from sqlalchemy.orm import Session

from app.access import Caller, audit, find_namespace, write
from app.errors import NotFound
from app.infra import jobs
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import Namespace, Principal, Webhook, WebhookEvent, WebhookMessage
from app.infra.job_types import RetryWebhook
from app.infra.registry import Registry
from app.skills.webhooks.delivery import resume
from app.skills.webhooks.sending import SECRET_PREFIX, send
from app.wire import Label, Reference, Reply, RequestBody, example, parse_id


class NewWebhook(RequestBody):
    model_config = example(url="https://hooks.example.com/skillyard")

    url: HttpUrl
    events: list[WebhookEvent] = Field(default=[], description="All of them, if empty.")
    namespace: Reference | None = Field(None, description="By default, every namespace.")
    label: Label | None = Field(None, description="What it is for, to tell it from others.")


class WebhookView(Reply):
    id: UUID
    label: str | None = None
    creator: str | None = None
    host: str = Field(description="Of its URL. The rest is not shown, since it often is a secret.")
    events: list[str]
    namespace: str | None
    created_at: datetime
    delivered_at: datetime | None
    waiting: int = Field(description="Messages that are not yet delivered.")
    last_error: str | None = Field(description="Null once a message gets through.")
    dropped: int = Field(description="Messages that were given up on, after three days.")
    disabled_at: datetime | None = Field(description="When it answered 410. A retry enables it.")


class CreatedWebhook(WebhookView):
    secret: str = Field(description="For checking signatures. It is shown once.")


class TestDelivery(Reply):
    error: str | None = Field(description="Null if the message was delivered.")


@write
def create_webhook(session: Session, caller: Caller, request: NewWebhook) -> CreatedWebhook:
    caller.require("admin")
    only = find_namespace(session, caller, request.namespace).id if request.namespace else None
    webhook = Webhook(
        label=request.label or None,
        creator_id=caller.principal_id,
        url=str(request.url),
        secret=SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode(),
        events=sorted(set(request.events or get_args(WebhookEvent))),
        only_namespace_id=only,
    )
    session.add(webhook)
    session.flush()
    view = _view(session.execute(_listed().where(Webhook.id == webhook.id)).one())
    _audit(session, caller, "webhook.create", webhook)
    return CreatedWebhook(**dict(view), secret=webhook.secret)


@write
def delete_webhook(session: Session, caller: Caller, webhook_id: str) -> None:
    """The webhook's undelivered messages are deleted too."""
    webhook = _find_webhook(session, caller, webhook_id)
    session.delete(webhook)
    session.flush()
    jobs.forget_failure(session, RetryWebhook(webhook_id=str(webhook.id)))
    _audit(session, caller, "webhook.delete", webhook)


@write
def retry_webhook(session: Session, caller: Caller, webhook_id: str) -> None:
    webhook = _find_webhook(session, caller, webhook_id)
    resume(session, webhook)
    _audit(session, caller, "webhook.retry", webhook)


def send_test_message(registry: Registry, caller: Caller, webhook_id: str) -> TestDelivery:
    """Sends a test message immediately, ahead of any waiting messages, and does not retry it."""
    with registry.db.read() as session:
        webhook = _find_webhook(session, caller, webhook_id)
    message = WebhookMessage(
        id=secrets.randbits(63), event="webhook.test", data={}, created_at=datetime.now(UTC)
    )
    with httpx.Client() as http:
        failure = send(http, webhook, message)
    return TestDelivery(error=failure.cause if failure else None)


def list_webhooks(registry: Registry, caller: Caller, page: PageRequest) -> Page[WebhookView]:
    caller.require("admin")
    with registry.db.read() as session:
        return paginate(session, _listed(), page, by=[Webhook.created_at, Webhook.id], render=_view)


def _find_webhook(session: Session, caller: Caller, webhook_id: str) -> Webhook:
    caller.require("admin")
    id_ = parse_id(webhook_id)
    webhook = session.get(Webhook, id_) if id_ else None
    if webhook is None:
        raise NotFound("webhook_not_found", "No webhook has this id. GET /v1/webhooks lists them.")
    return webhook


def _audit(session: Session, caller: Caller, action: str, webhook: Webhook) -> None:
    which: dict[str, Any] = {
        "webhook_id": str(webhook.id),
        "label": webhook.label,
        "host": _host(webhook),
    }
    audit.record(session, caller.principal_id, action, **which)


def _host(webhook: Webhook) -> str:
    return urlsplit(webhook.url).hostname or ""


def _listed() -> Select[*tuple[Any, ...]]:
    waiting = select(func.count()).where(WebhookMessage.webhook_id == Webhook.id)
    return (
        select(Webhook, Namespace.name, Principal.name, waiting.scalar_subquery())
        .select_from(Webhook)
        .outerjoin(Namespace)
        .outerjoin(Principal)
    )


def _view(row: Row[*tuple[Any, ...]]) -> WebhookView:
    webhook, namespace, creator, waiting = row[:4]
    shown = ("id", "events", "created_at", "delivered_at", "last_error", "dropped", "disabled_at")
    return WebhookView(
        **{name: getattr(webhook, name) for name in shown},
        label=webhook.label,
        creator=creator,
        host=_host(webhook),
        namespace=namespace,
        waiting=waiting,
    )
