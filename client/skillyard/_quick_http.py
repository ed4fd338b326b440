"""One HTTP request, for a process that makes only one or two and must start quickly.

Importing httpx or `http.client` takes longer than a search does, so this writes the request to a
socket itself. It never retries and never follows a redirect.
"""

import os
import socket
from collections.abc import Mapping
from io import BufferedReader
from urllib.parse import quote, urlsplit

from skillyard import __version__

LOOPBACK = ("localhost", "127.0.0.1", "::1")
PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
_MAX_LINE = 65_536


def request(
    url: str,
    token: str | None,
    content: bytes | None = None,
    *,
    headers: Mapping[str, str] | None = None,
    timeout: float = 60.0,
) -> tuple[int, bytes]:
    """POST `content`, or GET without it, and return the reply's status and body.

    `timeout` holds for each wait on the network. Any failure to get a reply raises `OSError`.
    """
    method = "GET" if content is None else "POST"
    sent = {"User-Agent": f"skillyard/{__version__}", **(headers or {})}
    if token:
        sent["Authorization"] = f"Bearer {token}"
    if content is not None:
        sent |= {"Content-Type": "application/json", "Content-Length": str(len(content))}
    if has_proxy() and urlsplit(url).hostname not in LOOPBACK:
        return _through_proxy(method, url, sent, content, timeout)
    try:
        return _directly(method, url, sent, content or b"", timeout)
    except (ValueError, IndexError) as error:
        raise OSError("the reply is not HTTP") from error


def has_proxy() -> bool:
    return any(name.upper() in PROXY_VARIABLES and value for name, value in os.environ.items())


def _directly(
    method: str, url: str, headers: dict[str, str], content: bytes, timeout: float
) -> tuple[int, bytes]:
    parts = urlsplit(url)
    secure = parts.scheme == "https"
    host = parts.netloc if parts.netloc.isascii() else parts.netloc.encode("idna").decode()
    lines = [
        f"{method} {quote(parts.path, safe='/%')}{'?' * bool(parts.query)}{parts.query} HTTP/1.1"
    ]
    lines += [f"Host: {host}", "Connection: close", *(f"{k}: {v}" for k, v in headers.items())]
    connection = socket.create_connection(
        (parts.hostname, parts.port or (443 if secure else 80)), timeout
    )
    if secure:
        import ssl

        connection = ssl.create_default_context().wrap_socket(
            connection, server_hostname=parts.hostname
        )
    with connection, connection.makefile("rb") as reply:
        connection.sendall("\r\n".join([*lines, "", ""]).encode() + content)
        return _read_reply(reply)


def _read_reply(reply: BufferedReader) -> tuple[int, bytes]:
    status = 100
    while status < 200:  # Interim replies have no body, and come before the real one.
        status = int(reply.readline(_MAX_LINE).split()[1])
        headers = {}
        while line := reply.readline(_MAX_LINE).strip().lower():
            name, _, value = line.partition(b":")
            headers[name] = value.strip()
    if headers.get(b"transfer-encoding") == b"chunked":
        chunks = []
        while size := int(reply.readline(_MAX_LINE).partition(b";")[0], 16):
            chunks.append(reply.read(size))
            reply.readline(_MAX_LINE)
        return status, b"".join(chunks)
    length = int(headers.get(b"content-length", -1))
    if len(body := reply.read(length)) < length:
        raise OSError("the reply was cut short")
    return status, body


def _through_proxy(
    method: str, url: str, headers: dict[str, str], content: bytes | None, timeout: float
) -> tuple[int, bytes]:
    import httpx

    try:
        reply = httpx.request(method, url, headers=headers, content=content, timeout=timeout)
    except (httpx.HTTPError, httpx.InvalidURL, ImportError, ValueError) as error:
        raise OSError(str(error)) from error
    return reply.status_code, reply.content
