import pytest
from standardwebhooks import Webhook

from app.skills.webhooks import delivery
from tests.support.loopback import LoopbackServer
from tests.support.server import ok, problem


class Receiver(LoopbackServer):
    def __init__(self):
        super().__init__("/hidden-path")
        self.received, self.status = [], 200

    def handle(self, exchange):
        self.received.append((exchange.read(), dict(exchange.headers)))
        exchange.send(self.status, {"Location": "/elsewhere"})


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


def test_events_arrive_signed_and_in_order_after_an_outage(
    server, admin, reviewer, receiver, start_server
):
    server.namespace("other")
    server.namespace("quiet", review="auto")
    problem(reviewer.post("/v1/webhooks", json={"url": receiver.url}), 403)
    problem(admin.post("/v1/webhooks", json={"url": "file:///tmp/x"}), 422)
    hook = ok(admin.post("/v1/webhooks", json={"url": receiver.url}))
    narrow = {"url": receiver.url, "namespace": "other", "events": ["version.quarantined"]}
    unused = ok(admin.post("/v1/webhooks", json=narrow))

    admin.publish(namespace="quiet")
    admin.publish(namespace="other")
    reviewer.decide(reviewer.publish(body="Private words."), "quarantine")
    receiver.status = 307
    for _ in range(2):
        delivery.deliver_webhook(server.registry, webhook_id=hook["id"])
    failing, idle = admin.items("/v1/webhooks")
    assert (failing["waiting"], failing["last_error"], idle["waiting"]) == (
        3,
        "It answered 307.",
        0,
    )
    assert len(receiver.received) == 1

    receiver.status = 200
    server.sql("UPDATE webhooks SET retry_at = now()")
    start_server(with_worker=True).settle()
    events = [Webhook(hook["secret"]).verify(*message) for message in receiver.received[1:]]
    assert [(event["type"], event["data"]["namespace"]) for event in events] == [
        ("version.pending", "other"),
        ("version.pending", "default"),
        ("version.quarantined", "default"),
    ]
    assert events[1]["data"]["holds"] == ["manual_review"]
    assert len({headers["Webhook-Id"] for _, headers in receiver.received}) == 3
    assert "Private" not in str(receiver.received)
    assert "hidden-path" not in str([admin.items("/v1/webhooks"), admin.items("/v1/audit")])

    ok(admin.delete(f"/v1/webhooks/{unused['id']}"))
    [left] = admin.items("/v1/webhooks")
    assert (left["waiting"], left["last_error"]) == (0, None)


def test_a_restore_is_announced_if_it_puts_the_version_back_in_the_queue(server, admin, receiver):
    versions = admin.publish("waiting"), admin.serve("served")
    ok(admin.post("/v1/webhooks", json={"url": receiver.url, "events": ["version.pending"]}))
    for version in versions:
        admin.decide(version, "quarantine")
        admin.decide(version, "restore")
    assert server.sql("SELECT data FROM webhook_messages") == [
        ({"namespace": "default", "name": "waiting", "version": 1, "holds": ["manual_review"]},)
    ]


def test_a_message_is_given_up_on_after_days_and_counted(server, admin, receiver):
    hook = ok(admin.post("/v1/webhooks", json={"url": receiver.url}))
    admin.publish()
    server.sql("UPDATE webhook_messages SET created_at = now() - interval '4 days'")
    receiver.status = 500
    delivery.deliver_webhook(server.registry, webhook_id=hook["id"])
    [listed] = admin.items("/v1/webhooks")
    assert (listed["waiting"], listed["dropped"]) == (0, 1)


def test_a_url_that_grows_when_it_is_encoded_is_kept_and_listed(admin, receiver):
    ok(admin.post("/v1/webhooks", json={"url": receiver.url + "é" * 700}))
    assert [hook["host"] for hook in admin.items("/v1/webhooks")] == ["127.0.0.1"]
