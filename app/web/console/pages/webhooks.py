"""Webhooks, with how their deliveries are going."""

from typing import get_args

from fastapi import Response

from app.errors import Invalid
from app.infra.db.paging import PageRequest
from app.infra.db.tables import WebhookEvent
from app.skills.webhooks import manage as webhooks
from app.web.console.signed_in_route import CurrentRequest, console_router

router = console_router()


@router.get("/webhooks")
def show_webhooks(console: CurrentRequest) -> Response:
    page = webhooks.list_webhooks(console.registry, console.caller, console.paging(PageRequest))
    return console.page("admin/webhooks.html", page=page, events=get_args(WebhookEvent))


@router.post("/webhooks")
def create_webhook(console: CurrentRequest) -> Response:
    console.caller.require("admin")
    # To the API an empty list means every event, which is the opposite of unticking them all.
    if not (events := console.form.getlist("events")):
        raise Invalid("invalid_request", "Tick at least one event.")
    request = console.parse(webhooks.NewWebhook, events=events)
    hook = webhooks.create_webhook(console.registry, console.caller, request)
    return console.page(
        "admin/secret.html", kind="webhook", name=hook.label or hook.host, secret=hook.secret
    )


@router.post("/webhooks/{id}/test")
def test_webhook(console: CurrentRequest, id: str) -> Response:
    result = webhooks.send_test_message(console.registry, console.caller, id)
    if result.error:
        cause = f"The test message to {_which(console)} was not delivered. {result.error}"
        raise Invalid("webhook_failed", cause)
    return console.back(f"The test message to {_which(console)} was delivered.")


@router.post("/webhooks/{id}/retry")
def retry_webhook(console: CurrentRequest, id: str) -> Response:
    webhooks.retry_webhook(console.registry, console.caller, id)
    return console.back(
        f"The waiting messages of {_which(console)} are queued for another attempt."
    )


@router.post("/webhooks/{id}/delete")
def delete_webhook(console: CurrentRequest, id: str) -> Response:
    webhooks.delete_webhook(console.registry, console.caller, id)
    return console.back(f"Deleted {_which(console)}.")


def _which(console: CurrentRequest) -> str:
    """The webhook as its row in the list called it."""
    return console.form.get("which", "the webhook")
