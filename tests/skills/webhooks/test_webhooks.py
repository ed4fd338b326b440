from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from standardwebhooks import Webhook

from app.skills.webhooks import delivery
from tests.support.server import ok, problem
from tests.support.webhook_receiver import Receiver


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


@pytest.fixture
def hook(admin, receiver):
    """A webhook with one message waiting."""
    hook = ok(admin.post("/v1/webhooks", json={"url": receiver.url}))
    admin.publish()
    return hook


def deliver(server, hook):
    server.sql("UPDATE webhooks SET retry_at = now()")
    delivery.deliver_webhook(server.registry, webhook_id=hook["id"])


def test_retry_after_is_kept_to_within_a_day(server, hook, receiver):
    soon = format_datetime(datetime.now(UTC) + timedelta(hours=2), usegmt=True)
    for header, seconds in (("soon", 5.5), ("600", 600), (soon, 7200), ("9" * 400, 86_400)):
        receiver.status, receiver.headers = 429, {"Retry-After": header}
        deliver(server, hook)
        [(wait,)] = server.sql("SELECT retry_at - now() FROM webhooks")
        assert wait.total_seconds() == pytest.approx(seconds, abs=5, rel=0.01)


def test_a_receiver_that_is_gone_gets_nothing_until_a_retry(server, admin, hook, receiver):
    receiver.status = 410
    deliver(server, hook)
    admin.publish("another")
    deliver(server, hook)
    [listed] = admin.items("/v1/webhooks")
    assert (bool(listed["disabled_at"]), listed["waiting"], len(receiver.received)) == (True, 1, 1)
    assert [job["task"] for job in admin.items("/v1/jobs/failed")] == ["retry_webhook"]

    receiver.status = 200
    ok(admin.post(f"/v1/webhooks/{hook['id']}/retry"))
    delivery.deliver_webhook(server.registry, webhook_id=hook["id"])
    [listed] = admin.items("/v1/webhooks")
    assert (listed["disabled_at"], listed["waiting"], listed["last_error"]) == (None, 0, None)
    assert admin.items("/v1/jobs/failed") == []


def test_a_webhook_that_keeps_failing_is_one_failed_job(
    server, admin, hook, receiver, start_server
):
    receiver.status = 500
    for _ in range(delivery.FAILURES_TO_REPORT - 1):
        deliver(server, hook)
    assert admin.items("/v1/jobs/failed") == []
    for _ in range(2):
        deliver(server, hook)
    [job] = admin.items("/v1/jobs/failed")
    assert (job["arguments"], bool(job["failed_at"])) == ({"webhook_id": hook["id"]}, True)

    receiver.status = 200
    server.sql(
        "UPDATE procrastinate_jobs SET scheduled_at = now() + interval '1 hour' "
        "WHERE task_name = 'deliver_webhook'"
    )
    ok(admin.post(f"/v1/jobs/{job['id']}/retry"))
    start_server(with_worker=True).settle()
    assert (admin.items("/v1/webhooks")[0]["waiting"], admin.items("/v1/jobs/failed")) == (0, [])


def test_a_test_message_is_signed_and_says_how_it_went(admin, hook, receiver):
    url = f"/v1/webhooks/{hook['id']}/test"
    assert ok(admin.post(url)) == {"error": None}
    assert Webhook(hook["secret"]).verify(*receiver.received[0])["type"] == "webhook.test"
    receiver.status = 404
    assert ok(admin.post(url)) == {"error": "It answered 404."}
    assert admin.items("/v1/webhooks")[0]["waiting"] == 1
