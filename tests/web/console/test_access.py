"""Generated from the routes, so that a new page is covered the day it is added."""

import re

from app.web.console import ROUTERS
from app.web.console.signed_in_route import SignedInRoute
from tests.support.server import ADMIN_TOKEN, ok
from tests.web.console.support import field, shown, sign_in, submit

ROLES = ("reader", "agent", "reviewer", "admin")
# No token has the last one: it takes single sign-on.
RANKS = (*ROLES, "person")
HIDDEN = "zanzibar"
ROUTES = [
    (method, route.path.removeprefix("/console"))
    for router in ROUTERS
    for route in router.routes
    if isinstance(route, SignedInRoute) and route.name not in ("go_home", "show_not_found")
    for method in route.methods
]
# Every form finds what it needs here, so that a refusal is about access.
FORM = {"version": "1", "name": "new", "role": "reader", "url": "http://127.0.0.1/"}


def least_role(method, path):
    if re.match("/(namespaces|people|tokens|webhooks|jobs)", path) or path.endswith("/erase"):
        return "admin"
    if path == "/login":
        return "person"
    if method == "POST" or re.match("/(review|health|feeds|audit)|.*/next$", path):
        return "reviewer"
    return "reader"


def visit(visitor, method, path, namespace):
    values = {"namespace": namespace, "name": "hello", "number": 1, "id": 1, "path": "SKILL.md"}
    url = re.sub(r"{(\w+)[^}]*}", lambda match: str(values[match[1]]), path)
    if method == "GET":
        return visitor.get(
            f"/console{url}", params={"namespace": namespace, "id": "run", "q": "hi"}
        )
    decision = "hide" if "experience" in path else "accept" if "proposals" in path else "restore"
    fields = {"namespace": namespace, "selected": f"{namespace}/hello/1", "decision": decision}
    return submit(visitor, url, **FORM, **fields)


def test_every_route_keeps_to_roles_and_namespaces(server, admin):
    server.namespace("secret")
    admin.serve(namespace="secret", description=f"About {HIDDEN}.")
    ok(admin.put("/v1/episodes/secret/run", json={"task": HIDDEN}))
    admin.serve()
    for role in ROLES:
        visitor = sign_in(server, server.user(role).token)
        for route in ROUTES:
            is_allowed = RANKS.index(role) >= RANKS.index(least_role(*route))
            status = visit(visitor, *route, "default").status_code
            assert status < 500, (role, route)
            # The proposal's absence is found out before the role is.
            if route != ("POST", "/review/proposals/{id}"):
                assert (status != 403) == is_allowed, (role, route, status)
            if role != "admin":
                outside = visit(visitor, *route, "secret")
                assert outside.status_code in (403, 404), (role, route)
                assert HIDDEN not in outside.text
        if role == "reviewer":
            for method, path in ROUTES:
                if method == "GET" and "{" not in path:
                    page = visitor.get(f"/console{path}", params={"q": "about"})
                    assert HIDDEN not in page.text
                    assert "secret" not in page.text


def test_every_route_needs_a_session_and_every_form_its_token(server, admin):
    nobody, visitor, other = server.connect(ADMIN_TOKEN), sign_in(server), sign_in(server)
    nobody.csrf, own = visitor.csrf, visitor.csrf
    events = admin.items("/v1/audit")
    for route in ROUTES:
        assert visit(nobody, *route, "default").headers["location"].startswith("/console/sign-in")
        if route[0] == "POST":
            for visitor.csrf in ("", "é", other.csrf):
                assert "form_not_ours" in shown(visit(visitor, *route, "default"), 403)
    foreign = {"Sec-Fetch-Site": "cross-site"}
    shown(visitor.post("/console/namespaces", data={"csrf": own, **FORM}, headers=foreign), 403)
    shown(server.connect(None).post("/console/sign-in", data={"token": ADMIN_TOKEN}), 403)
    assert admin.items("/v1/audit") == events
    # Another site's form comes with no cookie, and must not take the cookie away.
    stranger = submit(nobody, "/review", back="/audit")
    assert "set-cookie" not in stranger.headers
    assert stranger.headers["location"] == "/console/sign-in?back=%2Faudit"


def test_every_page_has_the_security_headers(server):
    visitor = sign_in(server)
    for page in (visitor.get("/console/skills"), visitor.get("/console/nothing")):
        policy = page.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        assert page.headers["cache-control"] == "no-store"


def test_a_session_works_on_every_replica_until_it_or_its_token_ends(start_server):
    server, replica = start_server(), start_server(max_requests_per_minute=2)
    reviewer = server.user("reviewer")
    visitor, leaver, sleeper = (sign_in(server, reviewer.token) for _ in range(3))
    secret = visitor.cookies["skillyard_session"]
    assert server.tables_holding(secret) == []
    assert server.connect(secret).get("/v1/whoami").status_code == 401
    statuses = [visitor.get(f"{replica.url}/console/skills").status_code for _ in range(6)]
    assert (statuses[0], statuses[-1]) == (200, 429)
    server.sql("DELETE FROM rate_buckets")

    kept = {"Cookie": f"skillyard_session={leaver.cookies['skillyard_session']}"}
    submit(leaver, "/sign-out")
    assert "session_ended" in leaver.get("/console/skills", headers=kept).headers["location"]
    server.sql(
        "UPDATE console_sessions SET expires_at = now() WHERE secret_hash <> sha256(%s)",
        secret.encode(),
    )
    assert "session_ended" in sleeper.get("/console/skills").headers["location"]
    ok(server.admin.delete(f"/v1/tokens/{reviewer.read('/v1/whoami')['id']}"))
    assert "was revoked" in shown(visitor.get("/console/skills", follow_redirects=True))


def test_only_a_session_may_send_a_long_form(server, admin):
    admin.publish()
    long, path = "x" * 20_000, "/skills/default/hello/versions/1/decision"
    stranger = server.connect(None)
    assert "form_too_long" in shown(stranger.post("/console/sign-in", data={"token": long}), 413)
    for cookie in ({}, {"Cookie": "skillyard_session=ended"}):
        form = {"back": "/audit", "comment": long}
        refusal = stranger.post(f"/console{path}", data=form, headers=cookie)
        assert refusal.headers["location"].startswith("/console/sign-in")
        assert "audit" not in refusal.headers["location"]
    assert submit(sign_in(server), path, decision="reject", comment=long).status_code == 303


def test_a_token_over_its_rate_limit_can_sign_out(start_server):
    server = start_server(max_requests_per_minute=3)
    visitor = sign_in(server, server.user("reviewer").token)
    *_, refusal = (visitor.get("/console/skills") for _ in range(6))
    assert "Sign out" in shown(refusal, 429)

    assert "form_not_ours" in shown(submit(visitor, "/sign-out", csrf="other"), 403)
    stranger = server.connect(None).post("/console/sign-out", data={"csrf": visitor.csrf})
    assert "set-cookie" not in stranger.headers
    assert server.sql("SELECT 1 FROM console_sessions")

    left = submit(visitor, "/sign-out", csrf=field(refusal, "csrf"))
    assert left.headers["location"] == "/console/sign-in"
    assert "skillyard_session" not in visitor.cookies
    assert not server.sql("SELECT 1 FROM console_sessions")


def test_behind_a_proxy_with_a_prefix_and_tls(start_server):
    server = start_server(public_url="https://example.com/yard")
    visitor = server.connect(None)
    assert visitor.get("/", headers={"Accept": "text/html"}).headers["location"] == "/yard/console"
    form = visitor.get("/console/sign-in")
    for back, lands in (("/audit?a=b", "/audit?a=b"), ("https://a.example", "/"), ("/../..", "/")):
        signed = visitor.post(
            "/console/sign-in",
            data={"csrf": field(form, "csrf"), "token": f" {ADMIN_TOKEN}\n", "back": back},
            headers={"Cookie": form.headers["set-cookie"].partition(";")[0]},
        )
        assert signed.headers["location"] == f"/yard/console{lands}"
    cookie, *attributes = signed.headers["set-cookie"].split("; ")
    assert {"HttpOnly", "Secure", "SameSite=lax", "Path=/yard/console"} <= set(attributes)
    server.admin.publish()
    for path in ("/review", "/skills/default/hello/versions/1", "/tokens"):
        page = visitor.get(f"/console{path}", headers={"Cookie": cookie})
        links = re.findall(r'(?:href|src|action)="([^"#]+)"', page.text)
        assert len(links) > 10
        assert all(link.startswith("/yard/console") for link in links)
