"""The console over plain HTTP, as a browser without scripts would use it."""

import re

from tests.support.server import ADMIN_TOKEN


def field(page, name):
    return re.search(rf'name="{name}" value="([^"]*)"', page.text)[1]


def sign_in(server, token=ADMIN_TOKEN):
    """A client with a session."""
    visitor = server.connect(None)
    csrf = field(visitor.get("/console/sign-in"), "csrf")
    assert visitor.post("/console/sign-in", data={"csrf": csrf, "token": token}).status_code == 303
    visitor.csrf = field(visitor.get("/console/search"), "csrf")
    return visitor


def submit(visitor, path, **fields):
    return visitor.post(f"/console{path}", data={"csrf": visitor.csrf, **fields})


def shown(response, status=200):
    """The page's text, without its tags."""
    text = " ".join(re.sub(r"<[^>]*>", " ", response.text).split())
    assert response.status_code == status, f"{response.url} {response.status_code} {text}"
    return text
