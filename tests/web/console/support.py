"""The console over plain HTTP, as a browser without scripts would use it."""

import re

from tests.support.server import ADMIN_TOKEN

# Takes the number of principals, success with the skill and without, a count and the trial's id.
ADD_DRAWS = """
    INSERT INTO draws (namespace_id, episode_id, skill_id, trial_id, shown, withhold, principal_id,
                       deadline, success, reported, drawn_at)
    SELECT namespace_id, -n, skill_id, id, mod(n, 2) = 0, 0.5,
           (SELECT id FROM principals ORDER BY id OFFSET mod(n, %s) LIMIT 1),
           now(), CASE mod(n, 2) WHEN 0 THEN %s ELSE %s END, true, now() - n * interval '1 s'
    FROM trials, generate_series(1, %s) n WHERE id = %s
"""


def field(page, name):
    return re.search(rf'name="{name}" value="([^"]*)"', page.text)[1]


def sign_in(server, token=ADMIN_TOKEN):
    """A client with a session."""
    visitor = server.connect(None)
    csrf = field(visitor.get("/console/sign-in"), "csrf")
    assert visitor.post("/console/sign-in", data={"csrf": csrf, "token": token}).status_code == 303
    visitor.csrf = field(visitor.get("/console/search"), "csrf")
    return visitor


def post(visitor, path, **fields):
    return visitor.post(f"/console{path}", data={"csrf": visitor.csrf, **fields})


def submit(visitor, path, **fields):
    """Sends a form, and says yes if the console asks whether to go on."""
    reply = post(visitor, path, **fields)
    if 'role="alertdialog"' in reply.text:
        return post(visitor, path, **fields, confirmed=field(reply, "confirmed"))
    return reply


def shown(response, status=200):
    """The page's text, without its tags."""
    text = " ".join(re.sub(r"<[^>]*>", " ", response.text).split())
    assert response.status_code == status, f"{response.url} {response.status_code} {text}"
    return text


def press(page, *keys):
    """In a browser. The last key leads to another page."""
    with page.expect_navigation():
        for key in keys:
            page.keyboard.press(key)
