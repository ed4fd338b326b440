"""Each limit exceeded tenfold, against a real server under a memory cap. Linux only.

    python -m benchmarks.system.limits

A request passes if it is refused within a second with a 413 or 422 that names the limit.
"""

import http.client
import select
import socket
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from app.settings import KIB, MIB
from benchmarks.support.harness import Server, print_table, registry_server
from benchmarks.system.limits.attempts import (
    EPISODE,
    JSON,
    MCP,
    SERVED,
    SKILL,
    TRACES,
    Attempt,
    archives,
    bodies,
    counts,
    nesting,
    texts,
)

HEADROOM = 512 * MIB

_PIECE = 256 * KIB


def send(server: Server, attempt: Attempt) -> tuple[int, str]:
    """Sends until the server answers, as curl does."""
    address = urlsplit(server.url)
    with socket.create_connection((address.hostname, address.port), timeout=60) as connection:
        for piece in _pieces(attempt, server.admin_token):
            if select.select([connection], [connection], [], 60)[0]:
                break
            connection.sendall(piece)
        response = http.client.HTTPResponse(connection)
        response.begin()
        return response.status, response.read().decode(errors="replace")


def is_refusal(attempt: Attempt, status: int, reply: str) -> bool:
    # A tool's error is a result, so that the model reads it.
    from_tool = attempt.request == MCP and '"isError":true' in reply
    # OTLP has 400 where the other routes have 422.
    statuses = (400, 413) if attempt.request == TRACES else (413, 422)
    return (status in statuses or from_tool) and attempt.limit.lower() in reply.lower()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, registry_server(Path(folder)) as server:
        admin = server.connect()
        admin.post("/v1/skills", SKILL | {"name": "small"})
        admin.post(f"{SERVED}/versions/1/reviews", {"decision": "approve"})
        admin.request("PUT", EPISODE, {"task": "Do it."})
        admin.post("/v1/search", {"q": "a big skill"})
        process, at_rest = psutil.Process(server.pid), server.memory_mb()
        cap = process.memory_info().data + HEADROOM
        process.rlimit(psutil.RLIMIT_DATA, (cap, cap))

        rows = []
        for group in (bodies, archives, nesting, counts, texts):
            for attempt in group():
                started = time.perf_counter()
                status, reply = send(server, attempt)
                ms = round(1000 * (time.perf_counter() - started))
                verdict = "ok" if ms < 1000 else "slow"
                if not is_refusal(attempt, status, reply):
                    verdict = reply[:200]
                route = attempt.request.partition("?")[0]
                rows.append((attempt.what, route, status, ms, round(server.memory_mb()), verdict))
        print_table(("Too much", "Sent to", "Status", "ms", "Peak so far, MiB", "Verdict"), rows)
        if not server.connect().post("/v1/search", {"q": "a big skill"})["results"]:
            raise SystemExit("The server no longer finds its skill.")
        passed = sum(row[-1] == "ok" for row in rows)
        print(
            f"\n{passed} of {len(rows)} passed. The slowest took {max(row[3] for row in rows)} ms. "
            f"Resident: {at_rest:.0f} MiB before, {server.memory_mb():.0f} MiB at the peak."
        )
    raise SystemExit(passed < len(rows))


def _pieces(attempt: Attempt, token: str) -> Iterator[bytes]:
    body = attempt.body
    size = body if isinstance(body, int) else len(body)
    framing = "Transfer-Encoding: chunked" if attempt.chunked else f"Content-Length: {size}"
    yield (
        f"{attempt.request} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
        f"Accept: {JSON}, text/event-stream\r\n"
        f"Content-Type: {attempt.media_type}\r\n{attempt.extra_header}{framing}\r\n\r\n"
    ).encode()
    for at in range(0, size, _PIECE):
        piece = b" " * min(_PIECE, size - at) if isinstance(body, int) else body[at : at + _PIECE]
        yield b"%x\r\n%b\r\n" % (len(piece), piece) if attempt.chunked else piece
    if attempt.chunked:
        yield b"0\r\n\r\n"


if __name__ == "__main__":
    main()
