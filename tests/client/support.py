"""A reverse proxy that can misbehave, and skills on disk."""

import json
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.support.loopback import LoopbackServer
from tests.support.server import User

PREFIX = "/team/registry"


@dataclass
class Seen:
    method: str
    path: str
    headers: dict
    body: bytes


class Gateway(LoopbackServer):
    """Serves a registry under a path prefix. `intercept(seen, forward)` gives the reply, or None
    to hang up."""

    def __init__(self, target):
        super().__init__(PREFIX)
        self.seen = []
        self.intercept = lambda seen, forward: forward()
        self._upstream = User(target, None)

    def __exit__(self, *_):
        super().__exit__()
        self._upstream.close()

    def point_at(self, target):
        self._upstream.base_url = target

    def first_answer(self, *replies):
        waiting = list(replies)
        self.intercept = lambda seen, forward: waiting.pop(0) if waiting else forward()

    def handle(self, exchange):
        if not exchange.path.startswith(PREFIX):
            exchange.send_error(404)
            return
        body = exchange.read()
        headers = {name.lower(): value for name, value in exchange.headers.items()}
        seen = Seen(exchange.command, exchange.path.removeprefix(PREFIX), headers, body)
        self.seen.append(seen)
        reply = self.intercept(
            seen,
            lambda: self._upstream.request(seen.method, seen.path, headers=headers, content=body),
        )
        if reply is not None:
            kept = {"content-type", "retry-after", "location"} & set(reply.headers)
            passed_on = {name: reply.headers[name] for name in kept}
            exchange.send(reply.status_code, passed_on, reply.content)


def edited(reply, **fields):
    return httpx.Response(reply.status_code, json=reply.json() | fields)


def skill_md(name="hello", body="Say hello.", description="Greet someone."):
    return f"---\nname: {name}\ndescription: {description}\n---\n{body}\n"


# Built from parts, so that scanners of this repository do not take it for a real key.
LEAK = "Use the token ghp_" + "x7Kq2LmZ9aB4cD8eF1gH5iJ3kN6oP0rS2tUv"


def write_tree(root, files):
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(root)


def read_tree(root):
    files = (path for path in Path(root).rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def json_lines(*rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def row(name, body="Say hello."):
    return {"name": name, "text": skill_md(name, body)}
