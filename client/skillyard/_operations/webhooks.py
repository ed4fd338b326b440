from collections.abc import Sequence

from skillyard._calls import Call, Flow, PageFlow, listing, operation, pages, segment, send
from skillyard.models import CreatedWebhook, TestDelivery, Webhook


class Webhooks:
    @operation
    def create_webhook(
        self,
        url: str,
        *,
        events: Sequence[str] | None = None,
        namespace: str | None = None,
        label: str | None = None,
    ) -> Flow[CreatedWebhook]:
        """By default for every event and namespace. For admins."""
        fields = {"url": url, "events": events, "namespace": namespace, "label": label}
        return send(CreatedWebhook, "POST", "/v1/webhooks", **fields)

    @listing
    def list_webhooks(self) -> PageFlow[Webhook]:
        return pages(Webhook, "/v1/webhooks")

    @operation
    def test_webhook(self, webhook_id: str) -> Flow[TestDelivery]:
        """Have a `webhook.test` message posted now. `error` is None if it was delivered."""
        return send(TestDelivery, "POST", f"/v1/webhooks/{segment(webhook_id)}/test")

    @operation
    def retry_webhook(self, webhook_id: str) -> Flow[None]:
        """Enable it, and have its waiting messages tried at once."""
        yield Call("POST", f"/v1/webhooks/{segment(webhook_id)}/retry")

    @operation
    def delete_webhook(self, webhook_id: str) -> Flow[None]:
        yield Call("DELETE", f"/v1/webhooks/{segment(webhook_id)}")
