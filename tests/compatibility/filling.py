"""Putting some of everything into a registry, over HTTP."""

import hashlib

from app.access.credentials import new_secret
from app.access.people.groups import Grant
from app.access.people.holdings import store_own_token
from app.access.people.sign_in import find_or_add_person
from tests.support.evals import HELPFUL, publish_ports, take_steps
from tests.support.mirroring import mirrored
from tests.support.server import ok, skill_url, version_url
from tests.support.spans import TRACE, as_json, genai_run

STEPS = "Write a logrotate rule, with daily rotation.\n\nTry it in debug mode first. 日本語も。"
LESSON = "Add copytruncate if the process cannot reopen its log."
FILES = [
    {"path": "bin/run", "content": "AAEC/w==", "encoding": "base64", "executable": True},
    {"path": "tests/test_it.py", "content": "def test_it():\n    assert True\n"},
]


def fill(server, namespace):
    """Returns the URLs whose replies come from what was stored, and not from the time of day."""
    server.namespace(namespace)
    admin, here = server.admin, {"namespace": namespace}
    agents = [server.user("agent", f"{namespace}-{n}", [namespace]) for n in range(2)]

    first = admin.serve("rotate-logs", "Rotate a service's logs.", STEPS, files=FILES, **here)
    admin.serve("log-rotation", "Set up log rotation.", STEPS, **here)
    repaired = ok(agents[0].upload(b"No front matter.\r\n", name="repaired", **here))
    for decision in ("reject", "quarantine"):
        admin.decide(admin.publish("refused", body=decision, **here), decision, comment="No.")
    ok(admin.post(f"{version_url(admin.publish('leak', **here))}/purge", json={}))
    ok(admin.post(f"{skill_url(admin.serve('old', **here))}/retire"))
    call = {"skill": "rotate-logs", "version": 1}
    steps = [call, {"action": "restart {service}"}]
    flow = admin.serve("tidy-up", "Tidy a host.", kind="workflow", steps=steps, **here)

    server.configure(namespace, trials=True)
    episodes = f"/v1/episodes/{namespace}"
    for n, dish in enumerate(["soup", "tea", "bread", "rice", "cake", "pie"] * 2):
        agent, task, run = agents[n % 2], f"Order {dish} for table {n}", f"{namespace}-{n}"
        agent.search("rotate the logs", episode=run, **here)
        actions = [("open_menu", {}), ("find", {"dish": dish}), ("order", {"table": n})]
        steps = [
            {"observation": f"The {name} screen", "action": {"name": name, "arguments": given}}
            for name, given in actions
        ]
        ok(agent.put(f"{episodes}/{run}", json={"task": task, "success": True, "steps": steps}))
        report = {"outcome": "success", "effect": "helped", "note": LESSON, "episode": run}
        ok(agent.post(f"{skill_url(first)}/experiences", json=report | {"task": task}))
    live = f"{episodes}/{namespace}-live"
    ok(agents[0].put(live, json={"task": "Go on"}))
    ok(agents[0].post(f"{live}/history", json={"messages": [{"role": "user", "content": "Hi"}]}))
    ok(agents[0].put(f"{live}/scratchpad", json={"text": "Half done."}))

    more = [*_evaluate(admin, namespace), *_observe(admin, namespace)]
    _add_people(server, namespace)

    ok(agents[0].put(f"{skill_url(flow)}/brief/claim"))
    induction = ok(admin.post("/v1/inductions", json=here))
    curation = ok(admin.post("/v1/curations", json=here))
    ok(admin.post("/v1/feeds", json=here))
    ok(admin.post("/v1/webhooks", json={"url": server.url, "events": ["trial.alert"]}))
    server.settle()

    lists = ("reviews", "audit", "tasks", "episodes", "proposals", "feeds")
    of_version = ("", "/archive", "/files/bin/run", "/tests", "/calls")
    return [
        "/v1/namespaces",
        "/v1/webhooks",
        "/v1/people",
        *(f"/v1/{name}?namespace={namespace}" for name in ("skills", *lists)),
        *(version_url(first) + part for part in of_version),
        *(f"{skill_url(first)}/{part}" for part in ("experiences", "maintainers", "utility")),
        *(f"/v1/skills/{namespace}/{name}/versions" for name in ("refused", "leak", "old")),
        f"{version_url(repaired)}/original",
        f"{skill_url(flow)}?expand=true",
        f"{episodes}/{namespace}-0",
        f"{live}/working-memory",
        f"/v1/inductions/{induction['id']}",
        f"/v1/curations/{curation['id']}",
        *more,
    ]


def _evaluate(admin, namespace):
    version = admin.decide(publish_ports(admin, HELPFUL, count=2, namespace=namespace))
    run = ok(admin.post(f"{version_url(version)}/evals", json={"mode": "chat", "repeats": 1}))
    take_steps(admin, run)
    failed = {"task": "On which port does elm listen?", "success": False}
    ok(admin.put(f"/v1/episodes/{namespace}/failed", json=failed))
    case = {"episode": "failed", "checks": ["Names a port"]}
    ok(admin.post(f"{skill_url(version)}/cases", json=case))
    return [f"/v1/eval-runs/{run['id']}", f"{skill_url(version)}/cases"]


def _observe(admin, namespace):
    """A mirrored skill, a coding session that used it, and a trace."""
    version = mirrored(admin, "deploy", "Deploy the shop.", "Tag it.", namespace=namespace)
    session = {"task": "Ship it", "expects_outcome": False, "skills_used": ["deploy"]}
    session |= {"agent": "codex", "project": "shop", "tokens": {"input": 900, "output": 40}}
    ok(admin.put(f"/v1/episodes/{namespace}/session", json=session))
    headers = {"Skillyard-Namespace": namespace}
    ok(admin.post("/v1/traces", json=as_json(genai_run()), headers=headers))
    return [
        version_url(version),
        f"/v1/usage?namespace={namespace}&since=2000-01-01",
        *(f"/v1/episodes/{namespace}/{id}" for id in ("session", TRACE)),
    ]


def _add_people(server, namespace):
    """One who is logged in, and one who is disabled. Over HTTP, they would need a provider."""
    names = [f"example-person-{n}@{namespace}.example.com" for n in (1, 2)]
    with server.registry.db.transaction() as session:
        for name in names:
            person = find_or_add_person(session, "https://id.example.com", name, name)
            person.email, person.groups = name, ["platform"]
            store_own_token(session, person, new_secret(), Grant("admin", None))
            store_own_token(session, person, new_secret(), Grant("agent", {1: "default"}), "laptop")
    ok(server.admin.post(f"/v1/people/{names[1]}/disable"))


def reply_to(user, url):
    response = user.get(url)
    if not response.is_success:
        return response.status_code
    if response.headers["content-type"] != "application/json":
        return hashlib.sha256(response.content).hexdigest()
    reply = response.json()
    # Lessons fade with time.
    return {name: value for name, value in reply.items() if name != "memory"}
