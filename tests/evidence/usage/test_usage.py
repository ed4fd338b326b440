"""Who uses what."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from app.episodes.deletion import expire_episodes
from tests.support.server import ok, problem

TASK = "deploy the web service to production"
SKILL = "/v1/skills/default/deploy"
CONTACTS = ("offered", "withheld", "used", "reported")


@pytest.fixture(autouse=True)
def deploy(admin):
    return admin.serve("deploy", f"{TASK.capitalize()}.", "Run make ship.", kind="rule")


def counts(user, *fields, **query):
    fields = fields or ("offered", "used", "principals")
    items = user.items("/v1/usage", **query)
    return {item["name"]: tuple(item[field] for field in fields) for item in items}


def put(user, id, namespace="default", **fields):
    return ok(user.put(f"/v1/episodes/{namespace}/{id}", json={"agent": "codex", **fields}))


def met(user, id, namespace="default"):
    return {
        f"{skill['namespace']}/{skill['name']}": [name for name in CONTACTS if skill[name]]
        for skill in user.read(f"/v1/episodes/{namespace}/{id}")["skills"]
    }


def test_each_way_in_counts_an_episode_once(server, agent, reader):
    other = server.user("agent", "other")
    for _ in range(2):
        agent.search(TASK, episode="searched")
        agent.read(SKILL, episode="pulled")
        put(agent, "context", task=TASK)
        ok(agent.post("/v1/episodes/default/context/context", json={}))
        ok(agent.post(f"{SKILL}/experiences", json={"outcome": "success", "episode": "reported"}))
        put(other, "installed", skills_used=["deploy", "default/deploy", "unknown", ""])

    assert met(agent, "searched") == met(agent, "context") == {"default/deploy": ["offered"]}
    assert met(agent, "pulled") == met(other, "installed") == {"default/deploy": ["used"]}
    assert met(agent, "reported") == {"default/deploy": ["used", "reported"]}
    assert counts(reader, *CONTACTS, "principals") == {"deploy": (2, 0, 3, 1, 2)}


def test_a_readers_token_and_anothers_episode_id_are_served_and_not_counted(server, agent, reader):
    put(agent, "mine")
    assert reader.search(TASK, episode="theirs")
    assert server.user("agent", "other").search(TASK, episode="mine")
    assert counts(reader) == {"deploy": (0, 0, 0)}


def test_old_logs_land_in_their_own_period(agent):
    put(agent, "old", skills_used=["deploy"], started_at="2024-03-01T09:00:00")
    put(agent, "dated-later", skills_used=["deploy"])
    put(agent, "dated-later", started_at="2024-03-02T09:00:00Z")
    assert counts(agent, "used") == {"deploy": (0,)}
    assert counts(agent, "used", since="2024-03-01", until="2024-03-02") == {"deploy": (1,)}
    assert counts(agent, "used", since="0001-01-01") == {"deploy": (2,)}
    backwards = agent.get("/v1/usage?since=2024-03-02&until=2024-03-01")
    problem(backwards, 422, "invalid_period")


def test_names_and_counts_stay_within_a_tokens_reach(server, admin):
    for namespace in ("team", "secret"):
        server.namespace(namespace)
    admin.serve("deploy", "Ship it.", namespace="team")
    admin.serve("hidden", "Keep quiet.", namespace="secret")
    admin.publish("pending", "Wait for review.")
    member = server.user("agent", "member", ["default", "team"])

    put(member, "s1", "team", skills_used=["deploy", "hidden", "secret/hidden", "pending"])
    assert met(member, "s1", "team") == {"team/deploy": ["used"]}
    assert counts(member, "used", namespace="default") == {"deploy": (0,)}
    assert set(counts(member)) == {"deploy"}

    put(admin, "s2", skills_used=["hidden"])
    assert met(admin, "s2") == {"secret/hidden": ["used"]}
    assert met(server.user("reviewer", namespaces=["default"]), "s2") == {}


def test_unused_skills_are_listed_in_pages(admin, agent):
    for name in ("idle-1", "idle-2", "praised"):
        admin.serve(name, f"Do the {name} thing.")
    put(agent, "s1", skills_used=["deploy"])
    ok(agent.post("/v1/skills/default/praised/experiences", json={"outcome": "success"}))

    first = agent.read("/v1/usage", unused=True, limit=1)
    second = agent.read("/v1/usage", unused=True, limit=1, cursor=first["next_cursor"])
    assert [item["name"] for item in first["items"] + second["items"]] == ["idle-1", "idle-2"]
    assert second["next_cursor"] is None


def test_use_goes_with_its_episode_also_from_other_namespaces(server):
    server.namespace("team", episode_retention_days=1)
    agent = server.user("agent", namespaces=["default", "team"])
    for id in ("deleted", "expired"):
        agent.search(TASK, episode=id)
        put(agent, id, "team", skills_used=["deploy"])
    assert counts(agent) == {"deploy": (2, 2, 1)}

    ok(agent.delete("/v1/episodes/team/deleted"))
    assert counts(agent) == {"deploy": (1, 1, 1)}
    server.sql("UPDATE episodes SET created_at = now() - interval '2 days'")
    expire_episodes(server.registry)
    assert counts(agent) == {"deploy": (0, 0, 0)}


def test_searches_that_race_for_a_new_episode_count_it_once(agent):
    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(lambda n: agent.search(TASK, episode=f"s{n // 6}"), range(18)))
    agent.read(SKILL, episode="s0")
    assert counts(agent) == {"deploy": (3, 1, 1)}
