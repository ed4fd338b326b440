"""Every route and tool, for every role, from inside and outside a namespace."""

import re
import uuid
from collections import defaultdict
from contextlib import contextmanager

from app.web.api import ROUTERS
from app.web.mcp.tools import TOOLS as MCP_TOOLS
from tests.access import rules
from tests.access.calls import operations_in, route_calls, tool_calls
from tests.access.scene import (
    ADMINS,
    MARKERS,
    NAMESPACE,
    OUTSIDERS,
    PENDING,
    PURGED,
    QUARANTINED,
    READERS,
    REJECTED,
    SERVED,
    SKILL,
    set_scene,
)
from tests.support.server import ok, problem, version_url

WITHHELD = (QUARANTINED, REJECTED, PURGED, PENDING)
DENIAL = re.compile(r"\w+_not_found|role_required|maintainer_required|episode_not_yours")
# They name nothing, and answer for the caller's own namespaces.
UNSCOPED = {"whoami", "log_out", "list_namespaces"}
OUTSIDE_THE_SPEC = {
    "describe",
    "download_client",
    "get_metrics",
    "get_feed_index",
    "get_feed_archive",
}


def test_every_route_and_tool_has_a_rule():
    routes = {route.name for router in ROUTERS for route in router.routes}
    assert routes == rules.OPERATIONS.keys() | rules.OPEN | OUTSIDE_THE_SPEC
    assert {tool.name for tool in MCP_TOOLS} == rules.TOOLS.keys()


def test_nothing_is_read_or_written_that_should_not_be(start_server):
    """One test, since the scene is costly. It lists every fault, and not just the first."""
    server = start_server(max_requests_per_minute=0)
    spec = operations_in(server.admin.read("/openapi.json"))
    assert spec.keys() == rules.OPERATIONS.keys() | rules.OPEN
    matrix = Matrix(server, set_scene(server))

    matrix.without_a_valid_token()
    matrix.from_outside()
    matrix.from_inside()
    matrix.asking_for_what_is_withheld()
    matrix.through_a_feed()
    matrix.building_on_what_is_withheld()
    matrix.writing_with_the_least_role()

    assert not matrix.faults, "\n".join(matrix.faults)
    # Otherwise a marker's absence from the other replies would show nothing.
    assert matrix.seen.keys() == {marker for marker, who in MARKERS.items() if who}


class Matrix:
    def __init__(self, server, scene):
        self.server, self.scene = server, scene
        self.routes, self.tools = route_calls(server, scene), tool_calls()
        self.calls = [*self.tools.values(), *self.routes.values()]
        self.faults, self.seen = [], defaultdict(set)
        secrets = [scene.feed_url.rstrip("/").rpartition("/")[2]]
        secrets += [user.token for user in scene.users.values()]
        self.markers = MARKERS | {secret.lower(): () for secret in secrets}

    def without_a_valid_token(self):
        revoked = self.server.user("admin", "former")
        ok(self.server.admin.delete(f"/v1/tokens/{revoked.read('/v1/whoami')['id']}"))
        with self.changing_nothing("no valid token"):
            for user in (self.server.connect(None), self.server.connect("sky_unknown"), revoked):
                for response in (*(call.send(user) for call in self.calls), user.get("/metrics")):
                    if response.url.path != "/v1/traces":
                        problem(response, 401)
                    assert response.status_code == 401
                    assert response.headers["www-authenticate"] == "Bearer"
        for who, user in self.scene.users.items():
            assert user.get("/metrics").is_success == (who in ADMINS)

    def from_outside(self):
        """Another namespace, and all that is in it, looks exactly like what does not exist."""
        for who in OUTSIDERS:
            with self.changing_nothing(who):
                for call in self.calls:
                    if call.name not in UNSCOPED:
                        self.compare_with_absent(who, call, self.refused(who, call))
                    everywhere = call.swapped(NAMESPACE, None)
                    if not call.writes and not call.path:
                        everywhere.query.pop("namespace", None)
                        if NAMESPACE in self.send(who, everywhere).text:
                            self.faults.append(f"{who} learns of the namespace from {everywhere}")

    def from_inside(self):
        for who in READERS:
            with self.changing_nothing(who):
                for call in self.calls:
                    if who not in call.rule.allowed:
                        self.refused(who, call)
                    elif not call.writes:
                        self.allowed(who, call)

    def asking_for_what_is_withheld(self):
        routes, tools = self.routes, self.tools
        by_number = [call for call in routes.values() if "number" in call.path and not call.writes]
        calls = [routes["list_experiences"].changed(query={"status": "hidden"})]
        calls.append(routes["get_skill"].changed(path={"name": "tidy-up"}, query={"expand": True}))
        calls += [tools["get_skill"].changed(body={"name": name}) for name in ("tidy-up", "wipe")]
        for number in WITHHELD:
            calls += [call.changed(path={"number": number}) for call in by_number]
            calls += [routes["get_diff"].changed(query={end: number}) for end in ("from", "to")]
            for tool in ("get_skill", "get_skill_file"):
                calls.append(tools[tool].changed(body={"version": number}))
        # Its only version was served, and is now quarantined.
        calls += [
            call.changed(path={"name": "wipe", "number": 1})
            for call in routes.values()
            if call.url.startswith(SKILL) and not call.writes
        ]
        for who in ("agent", "owner", "reviewer"):
            for call in calls:
                self.send(who, call)
        for name in ("get_context", "get_working_memory"):
            self.allowed("agent", routes[name].changed(path={"id": "mine"}))

    def through_a_feed(self):
        """Its key gives what is served, and opens nothing else."""
        nobody, base = self.server.connect(None), self.scene.feed_url.rstrip("/")
        folder = f"{base}/.well-known/agent-skills"
        for path in ("index.json", f"rotate-logs/{SERVED}.zip"):
            response = nobody.get(f"{folder}/{path}")
            assert b"xserved" in response.content
            assert not [m for m in MARKERS if m != "xserved" and m.encode() in response.content]
            problem(nobody.get(f"{folder}/{path}".replace(NAMESPACE, "default")), 404)
            problem(nobody.get(f"{base}x/.well-known/agent-skills/{path}"), 404)
        for path in (*(f"rotate-logs/{number}" for number in WITHHELD), "xpending/1", "wipe/1"):
            problem(nobody.get(f"{folder}/{path}.zip"), 404)
        problem(self.server.connect(base.rpartition("/")[2]).get(SKILL), 401)

    def building_on_what_is_withheld(self):
        """An author may read their own version, so it must not be a copy of a withheld one."""
        with self.changing_nothing("building on a withheld version"):
            for number in WITHHELD:
                calling = {
                    "kind": "workflow",
                    "steps": [{"skill": "rotate-logs", "version": number}],
                }
                for call in (
                    self.routes["revise_skill"].changed(body={"base_version": number}),
                    self.tools["revise_skill"].changed(body={"base_version": number}),
                    self.routes["publish_skill"].changed(body=calling),
                ):
                    if not call.refusal(self.send("agent", call)):
                        self.faults.append(f"agent may {call}")
        revision = self.routes["revise_skill"].changed(body={"description": "Cycle the logs."})
        made = self.allowed("agent", revision).json()
        archive = self.scene.users["agent"].get(f"{version_url(made)}/archive")
        assert b"xserved" in archive.content
        self.check_markers("agent", revision, archive)

    def writing_with_the_least_role(self):
        """Each write that was refused above works for the least role that may make it."""
        finish = self.tools["finish_episode"]
        for call in (*(call for call in self.calls if call is not finish), finish):
            if call.writes:
                self.allowed(call.rule.allowed[0], call)

    def send(self, who, call):
        response = call.send(self.scene.users[who])
        if response.is_server_error:
            self.faults.append(f"{who} gets {response.status_code} from {call}")
        self.check_markers(who, call, response)
        return response

    def allowed(self, who, call):
        response = self.send(who, call)
        if call.refusal(response) != call.rule.conflict:
            self.faults.append(f"{who} is refused {call}: {response.text}")
        return response

    def refused(self, who, call):
        response = self.send(who, call)
        if not DENIAL.fullmatch(call.refusal(response) or ""):
            self.faults.append(f"{who} is not denied {call}: {response.text[:200]}")
        return response

    def check_markers(self, who, call, response):
        text = f"{response.headers} {response.text}".lower()
        for marker in (marker for marker in self.markers if marker in text):
            self.seen[marker].add(who)
            if who not in self.markers[marker]:
                self.faults.append(f"{who} reads {marker} in {call}")

    def compare_with_absent(self, who, call, response):
        twin = call.swapped(NAMESPACE, "absent")
        if call.rule.path.get("id") in self.scene.ids:
            is_number = isinstance(call.path["id"], int)
            twin = twin.changed(path={"id": 10**9 if is_number else str(uuid.uuid4())})
        absent = self.send(who, twin)
        expected = absent.status_code, absent.text.replace("absent", NAMESPACE)
        if (response.status_code, response.text) != expected:
            self.faults.append(f"{who} can tell {call} from nothing: {response.text} {absent.text}")

    @contextmanager
    def changing_nothing(self, who):
        before = self.digests()
        yield
        if changed := sorted(table for table, _ in self.digests() - before):
            self.faults.append(f"Reads and refused writes changed {changed}: {who}")

    def digests(self):
        tables = self.server.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        digest = "SELECT '{0}', md5(string_agg(t::text, '' ORDER BY t::text)) FROM {0} t"
        return set(self.server.sql(" UNION ALL ".join(digest.format(name) for (name,) in tables)))
