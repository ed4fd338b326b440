from app.infra.db.paging import Page
from app.skills.webhooks import manage
from app.skills.webhooks.manage import CreatedWebhook, NewWebhook, TestDelivery, WebhookView
from app.web.api.paths import Paging
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router

router = authenticated_router("webhooks")


@router.post("/webhooks", status_code=201)
def create_webhook(
    registry: CurrentRegistry, caller: CurrentCaller, body: NewWebhook
) -> CreatedWebhook:
    """Have pending reviews, quarantines and alerts posted to a URL, signed. For admins."""
    return manage.create_webhook(registry, caller, body)


@router.get("/webhooks")
def list_webhooks(
    registry: CurrentRegistry, caller: CurrentCaller, page: Paging
) -> Page[WebhookView]:
    """With how their deliveries are going. For admins."""
    return manage.list_webhooks(registry, caller, page)


@router.post("/webhooks/{id}/test")
def test_webhook(registry: CurrentRegistry, caller: CurrentCaller, id: str) -> TestDelivery:
    """Post a `webhook.test` message now, and say how that went. For admins."""
    return manage.send_test_message(registry, caller, id)


@router.post("/webhooks/{id}/retry", status_code=204)
def retry_webhook(registry: CurrentRegistry, caller: CurrentCaller, id: str) -> None:
    """Enable it, and try its waiting messages at once. For admins."""
    manage.retry_webhook(registry, caller, id)


@router.delete("/webhooks/{id}", status_code=204)
def delete_webhook(registry: CurrentRegistry, caller: CurrentCaller, id: str) -> None:
    """For admins."""
    manage.delete_webhook(registry, caller, id)
