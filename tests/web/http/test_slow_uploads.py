"""A sender that stalls gives up its place, and one that is merely slow does not."""

import select
import socket
from http.client import HTTPResponse
from urllib.parse import urlsplit

from app.web.http import bodies


def upload(server, path, pieces, length):
    """Sends a piece every 50 ms, until there is a reply."""
    address = urlsplit(server.url)
    with socket.create_connection((address.hostname, address.port), timeout=10) as sender:
        sender.sendall(
            f"POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {server.admin.token}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {length}\r\n\r\n".encode()
        )
        for piece in pieces:
            sender.sendall(piece)
            if select.select([sender], [], [], 0.05)[0]:
                break
        reply = HTTPResponse(sender)
        reply.begin()
        return reply.status, reply.will_close, reply.read()


def test_a_stalled_or_trickling_body_gets_408_at_every_way_in(server, monkeypatch):
    monkeypatch.setattr(bodies, "GRACE_SECONDS", 0.2)
    for path, pieces, length in (
        ("/v1/search", [b" "] * 200, 200),
        # A fast start buys no long silence.
        ("/mcp", [b" " * 500_000], 500_001),
        ("/console/sign-in", [b"t"], 100),
    ):
        status, closes, content = upload(server, path, pieces, length)
        assert (status, closes) == (408, True), path
        assert b"came too slowly" in content


def test_a_steady_body_may_take_longer_than_the_grace(server, monkeypatch):
    monkeypatch.setattr(bodies, "GRACE_SECONDS", 1)
    pieces = [b" " * 1024] * 25 + [b'{"q": "logs"}']
    status, closes, _ = upload(server, "/v1/search", pieces, sum(map(len, pieces)))
    assert (status, closes) == (200, False)
