import asyncio
import socket
import threading
import time
from email.utils import formatdate
from types import SimpleNamespace

import httpx
import pytest

import skillyard
from skillyard import AsyncClient, Client, _drivers
from tests.client.support import skill_md
from tests.support.server import ADMIN_TOKEN


@pytest.fixture
def client(gateway):
    with Client(gateway.url, ADMIN_TOKEN) as client:
        yield client


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(_drivers, "time", SimpleNamespace(sleep=waits.append))
    return waits


def test_a_write_whose_reply_was_lost_does_not_undo_newer_work(client, gateway, admin):
    def lose_the_first_reply(seen, forward):
        reply = forward()
        if len(gateway.seen) > 1:
            return reply
        admin.publish(body="Newer work.")
        return None

    gateway.intercept = lose_the_first_reply
    assert client.publish_markdown(skill_md()).version == 1
    assert len(admin.items("/v1/skills/default/hello/versions")) == 2
    client.publish_markdown(skill_md("other"))
    first, retry, other = (seen.headers["idempotency-key"] for seen in gateway.seen)
    assert first == retry != other


@pytest.mark.parametrize(
    ("status", "error", "tries"),
    [
        (408, skillyard.ServerError, 4),
        (429, skillyard.RateLimited, 4),
        (502, skillyard.ServerError, 4),
        (503, skillyard.ServerError, 4),
        (504, skillyard.ServerError, 4),
        (500, skillyard.ServerError, 1),
        (401, skillyard.Unauthenticated, 1),
        (307, skillyard.ServerError, 1),
    ],
)
def test_only_passing_failures_are_retried_and_not_for_ever(client, gateway, status, error, tries):
    page = httpx.Response(status, html="<h1>No</h1>", headers={"location": gateway.url})
    gateway.intercept = lambda seen, forward: page
    with pytest.raises(error) as raised:
        client.whoami()
    assert (raised.value.status, raised.value.code) == (status, f"http_{status}")
    assert len(gateway.seen) == tries


def test_waits_grow_and_honour_retry_after(client, gateway, waits):
    gateway.first_answer(None, None, None)
    client.whoami()
    assert 0 < waits[0] < waits[1] < waits[2] < 1
    waits.clear()
    asked = ("7", formatdate(time.time() + 50, usegmt=True), "soon")
    gateway.first_answer(*(httpx.Response(429, headers={"retry-after": one}) for one in asked))
    client.whoami()
    assert 7 < waits[0] < 8 and 20 < waits[1] < 51 and waits[2] < 1


def test_a_long_retry_after_is_left_to_the_caller(client, gateway, waits):
    gateway.first_answer(httpx.Response(429, headers={"retry-after": "3600"}))
    with pytest.raises(skillyard.RateLimited) as raised:
        client.whoami()
    assert (raised.value.extra["retry_after"], waits) == (3600, [])


def test_the_async_client_retries_too(gateway):
    async def publish():
        async with AsyncClient(gateway.url, ADMIN_TOKEN) as client:
            return await client.publish_markdown(skill_md())

    gateway.first_answer(None, httpx.Response(503))
    assert asyncio.run(publish()).created
    assert len(gateway.seen) == 3
    assert len({seen.headers["idempotency-key"] for seen in gateway.seen}) == 1


def test_a_silent_server_times_out(gateway):
    released = threading.Event()
    gateway.intercept = lambda seen, forward: released.wait(30) and None
    with Client(gateway.url, ADMIN_TOKEN, timeout=0.05, retries=0) as client:
        with pytest.raises(skillyard.Unreachable) as raised:
            client.whoami()
        released.set()
    assert raised.value.code == "timeout"


def test_a_closed_port_is_named():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        with Client(url) as client, pytest.raises(skillyard.Unreachable, match=url):
            client.check_alive()


def test_a_web_page_is_not_taken_for_a_reply(client, gateway):
    gateway.first_answer(httpx.Response(200, html="<h1>Sign in</h1>"))
    with pytest.raises(skillyard.ServerError, match="Check that the URL"):
        client.whoami()
