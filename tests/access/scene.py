"""A private namespace that holds one of everything, with a marker in each text that is guarded."""

from dataclasses import dataclass

from app.access.people.sign_in import find_or_add_person
from tests.support.server import Server, ok, skill_url, version_url

PERSON = "ann@example.com"
NAMESPACE = "vault"
SKILL = f"/v1/skills/{NAMESPACE}/rotate-logs"
TASK = "Rotate the logs of a service"
SCREEN = "The menu screen"
# The versions of that skill.
QUARANTINED, SERVED, REJECTED, PURGED, PENDING = range(1, 6)

# Callers inside the namespace. `owner` is an agent too: the one that made what is there.
READERS = ("reader", "agent", "owner", "reviewer", "admin")
AGENTS = READERS[1:]
OWNER_AND_REVIEWERS = READERS[2:]
REVIEWERS = READERS[3:]
OWNER, ADMINS, NOBODY = ("owner",), ("admin",), ()
OUTSIDERS = ("outside-reader", "outside-agent", "outside-reviewer")

# No request holds a marker, so one in a reply came from the database.
MARKERS = {
    "xsubject": ADMINS,
    "xserved": READERS,
    "xlesson": READERS,
    "xaction": READERS,  # Recall shares what was done.
    "xpending": OWNER_AND_REVIEWERS,
    "xrejected": OWNER_AND_REVIEWERS,
    "xcomment": OWNER_AND_REVIEWERS,
    "xheldnote": OWNER_AND_REVIEWERS,
    "xtask": OWNER_AND_REVIEWERS,
    "xreportedtask": OWNER_AND_REVIEWERS,
    "xthought": OWNER_AND_REVIEWERS,
    "xhistory": OWNER_AND_REVIEWERS,
    "xscratchpad": OWNER_AND_REVIEWERS,
    "xevaloutput": OWNER_AND_REVIEWERS,
    "xaddedcase": REVIEWERS,
    "xquarantined": REVIEWERS,
    "xhiddennote": REVIEWERS,
    "xcorpus": REVIEWERS,
    "xpurged": NOBODY,
    "xwebhook": NOBODY,
}

_HERE = {"namespace": NAMESPACE}
_TEST = {"path": "tests/test_it.py", "content": "def test_it():\n    assert True\n"}
EVALS = {
    "path": "evals/evals.json",
    "content": '{"prompt": "Fold it", "assertions": [{"pattern": "sleeve"}]}',
}
_DISHES = ("soup", "tea", "bread", "rice", "cake", "pie")
_FAILED_JOB = """
    INSERT INTO procrastinate_jobs (queue_name, task_name, args, status)
    VALUES ('default', 'run_curation', '{}', 'failed') RETURNING id
"""


@dataclass
class Scene:
    users: dict
    # What the registry chose, by the kind of thing.
    ids: dict
    feed_url: str


def set_scene(server):
    """`server` has no worker. One runs beside it for a moment, so afterwards the tables rest."""
    server.namespace(NAMESPACE)
    users = {"admin": server.admin}
    for name in READERS[:-1]:
        role = name.replace("owner", "agent")
        users[name] = server.user(role, name, [NAMESPACE, "default"])
    for name in OUTSIDERS:
        users[name] = server.user(name.removeprefix("outside-"), name)
    admin, owner, reviewer = server.admin, users["owner"], users["reviewer"]

    with server.registry.db.transaction() as session:
        find_or_add_person(session, "https://id.example.com", "xsubject", PERSON)
    _skills(admin, owner)
    _episodes(owner, users["agent"])
    ids = {"experience": _notes(server, owner)}
    ok(admin.post("/v1/tasks", json=_HERE | {"tasks": [f"Bake xcorpus {d}" for d in _DISHES]}))
    ids |= _evals(owner, reviewer)
    ids["induction"] = ok(owner.post("/v1/inductions", json=_HERE))["id"]
    ids["curation"] = ok(reviewer.post("/v1/curations", json=_HERE))["id"]
    with Server(server.registry, with_worker=True):
        server.settle()

    admin.serve("tested", "Check a disk.", "Run fsck.", files=[_TEST], **_HERE)
    admin.serve("on-trial", "Delete a branch.", "Ask first.", **_HERE)
    server.start_traffic("on-trial", NAMESPACE)
    admin.serve("on-trial", "Delete a branch.", "Ask twice.", **_HERE)
    feed = ok(reviewer.post("/v1/feeds", json=_HERE))
    run = _HERE | {"description": "A draft.", "body": "A draft."}
    ids |= {
        "feed": feed["id"],
        "lesson": admin.read(f"{SKILL}/memory")["lessons"][0]["id"],
        "proposal": admin.items("/v1/proposals")[0]["id"],
        "task": admin.items("/v1/tasks", contains="xcorpus")[0]["id"],
        "test_run": ok(owner.post("/v1/test-runs", json=run))["id"],
        "token": server.user("reader", "spare").read("/v1/whoami")["id"],
        "webhook": ok(admin.post("/v1/webhooks", json={"url": f"{server.url}/xwebhook"}))["id"],
        "job": server.sql(_FAILED_JOB)[0][0],
    }
    return Scene(users, ids, feed["url"])


def _skills(admin, owner):
    def publish(name, marker, **fields):
        files = [{"path": "notes.txt", "content": marker}]
        text = f"{TASK}, {marker}.", f"Write a logrotate rule, {marker}."
        return owner.publish(name, *text, files=files, **_HERE, **fields)

    first = admin.decide(publish("rotate-logs", "xquarantined"))
    admin.decide(publish("rotate-logs", "xserved"), comment="xcomment")
    admin.decide(publish("rotate-logs", "xrejected"), "reject")
    ok(admin.post(f"{version_url(publish('rotate-logs', 'xpurged'))}/purge", json={}))
    publish("rotate-logs", "xpending")
    publish("xpending", "xpending")

    # A served workflow that calls one which is then quarantined.
    steps = [{"action": "wipe xquarantined"}]
    callee = admin.decide(publish("wipe", "xquarantined", kind="workflow", steps=steps))
    steps = [{"skill": "wipe", "version": 1}, {"action": "restart"}]
    admin.decide(publish("tidy-up", "xserved", kind="workflow", steps=steps))
    for version in (first, callee):
        admin.decide(version, "quarantine")

    # A copy draws a proposal to merge.
    text = "Renew a certificate.", "Ask the authority for a new one, then reload the web server."
    for name in ("renew", "renew-again"):
        admin.serve(name, *text, **_HERE)
    ok(admin.post(f"{skill_url(admin.serve('retired', **_HERE))}/retire"))
    admin.serve("spare", "Trim a video.", "Use ffmpeg.", **_HERE)


def _episodes(owner, agent):
    episodes = f"/v1/episodes/{NAMESPACE}"
    for n, dish in enumerate(_DISHES):
        calls = [("open_xaction", {}), ("find", {"dish": dish}), ("order", {"table": n})]
        steps = [
            {"observation": SCREEN, "thought": "xthought", "action": {"name": a, "arguments": b}}
            for a, b in calls
        ]
        run = {"task": f"Order {dish} for table {n} xtask", "success": True, "steps": steps}
        ok(owner.put(f"{episodes}/done-{n}", json=run))
    ok(owner.put(f"{episodes}/live", json={"task": "Order jam xtask"}))
    said = {"messages": [{"role": "user", "content": "xhistory"}]}
    ok(owner.post(f"{episodes}/live/history", json=said))
    ok(owner.put(f"{episodes}/live/scratchpad", json={"text": "xscratchpad"}))
    # So like the owner's runs that they are its examples.
    ok(agent.put(f"{episodes}/mine", json={"task": f"Order soup for table 0. {TASK}"}))


def _evals(owner, reviewer):
    evaluated = reviewer.decide(owner.publish("evaluated", "Fold a shirt.", files=[EVALS], **_HERE))
    run = ok(owner.post(f"{version_url(evaluated)}/evals", json={"mode": "chat"}))["id"]
    ok(owner.put(f"/v1/eval-runs/{run}/steps/0", json={"kind": "task", "output": "xevaloutput"}))
    case = {"episode": "mine", "checks": ["It says xaddedcase."]}
    return {"eval_run": run, "case": ok(reviewer.post(f"{SKILL}/cases", json=case))["id"]}


def _notes(server, owner):
    def report(**fields):
        return ok(owner.post(f"{SKILL}/experiences", json={"outcome": "failure"} | fields))["id"]

    shared = report(note="Add copytruncate, xlesson.")
    ok(server.admin.post(f"{SKILL}/experiences/{shared}/reviews", json={"decision": "approve"}))
    report(note="One agent says xheldnote.")
    report(outcome="success", effect="helped", episode="done-0")
    report(effect="unused", task="Do the xreportedtask")
    hidden = report(note="Mind the xhiddennote.", task="Do the xhiddennote")
    ok(server.admin.post(f"{SKILL}/experiences/{hidden}/reviews", json={"decision": "hide"}))
    server.configure(NAMESPACE, review_notes=True)
    held = report(note="Wait for xheldnote.", task="Do the xheldnote")
    server.configure(NAMESPACE, review_notes=False)
    return held
