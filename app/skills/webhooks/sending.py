"""Posting one message, signed as Standard Webhooks describes."""

import base64
import hmac
import json
import time
from dataclasses import dataclass

import httpx

from app.infra.db.tables import Webhook, WebhookMessage
from app.infra.providers.retries import retry_after_seconds

SECRET_PREFIX = "whsec_"
# Standard Webhooks recommends 15 to 30 seconds.
TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class Failure:
    cause: str
    # The receiver wants no more messages.
    is_gone: bool = False
    retry_after: float = 0


def send(http: httpx.Client, webhook: Webhook, message: WebhookMessage) -> Failure | None:
    """Returns None on delivery. Redirects are not followed, and the reply's body is never read."""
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
        with http.stream(
            "POST", webhook.url, content=body, headers=headers, timeout=TIMEOUT_SECONDS
        ) as response:
            if response.is_success:
                return None
            status, wait = response.status_code, retry_after_seconds(response) or 0
            return Failure(f"It answered {status}.", status == 410, wait)
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        return Failure(f"It could not be reached ({type(error).__name__}).")
