import pytest

from app.episodes.deletion import expire_episodes
from app.tasks.corpus import queries as corpus_queries
from app.tasks.links import consolidation
from app.tasks.links.consolidation import consolidate_links, sweep_vectors
from app.tasks.links.maturity import maturity
from tests.support.server import ok, skill_url

ZORP = "/v1/skills/default/zorp"
TASK = "Renew the expired TLS certificate on the reverse proxy"
LIKE_IT = "The SSL cert of our nginx proxy ran out, get a new one"


@pytest.fixture
def zorp(admin):
    admin.serve("tune-proxy", "Tune the buffers of an nginx proxy.", "Raise proxy_buffers.")
    return admin.serve("zorp", "Quux the frobnicator.", "Invoke blarg twice.")


def report(user, task=TASK, outcome="success", skill=ZORP, **fields):
    return ok(user.post(f"{skill}/experiences", json={"outcome": outcome, "task": task, **fields}))


def strengths(user, skill=ZORP):
    return {link["task"]: link["strength"] for link in user.read(f"{skill}/links")["links"]}


def boost(user, q=LIKE_IT):
    results = user.search(q, explain=True, min_confidence=0)
    return sum(item["explanation"]["parts"].get("links", 0) for item in results)


def names(user, q=LIKE_IT, **options):
    return [item["name"] for item in user.search(q, **options)]


def test_a_task_reaches_what_worked_on_a_like_one_until_the_link_is_cut(start_server):
    server = start_server(with_worker=True)
    admin, agent = server.admin, server.user("agent")
    version = admin.serve("zorp", "Quux the frobnicator.", "Invoke blarg twice.")
    assert names(agent) == []
    report(agent, note="Reload afterwards.")
    assert names(agent, TASK) == ["zorp"]
    server.settle()
    (found,) = agent.search(LIKE_IT, explain=True)
    parts = found["explanation"]["parts"]
    assert parts["links"] > 0 and "words" not in parts
    assert sum(parts.values()) == pytest.approx(found["score"], abs=0.001)
    assert names(agent, "Bake a sourdough loaf") == names(agent, kind="rule") == []
    server.namespace("other")
    admin.serve("zorp", "Quux the frobnicator.", namespace="other")
    assert names(server.user("agent", "outsider", ["other"])) == []
    (link,) = agent.read(f"{ZORP}/links")["links"]
    assert (link["task"], link["lessons"][0]["text"]) == (TASK, "Reload afterwards.")

    admin.decide(version, "yank")
    assert names(agent) == []
    admin.decide(version, "restore")
    for effect in ("hurt", "unused"):
        report(agent, effect=effect)
        assert names(agent) == []
        assert agent.read(f"{ZORP}/links")["links"][0]["strength"] == 0
        report(agent)
        assert names(agent) == ["zorp"]


@pytest.mark.usefixtures("zorp")
def test_tasks_in_a_script_that_the_model_cannot_read_are_not_all_alike(server, agent):
    task = "Продли просроченный сертификат на обратном прокси"
    report(agent, task)
    consolidate_links(server.registry, namespace_id=1)
    assert boost(agent, task) > 0
    assert boost(agent, "Проверь просмотренные сообщения в корпоративной почте") == 0


@pytest.mark.usefixtures("zorp")
def test_links_come_and_go_with_episodes_and_reviews(server, agent, reader, reviewer):
    run = "/v1/episodes/default/run"
    report(agent, None, "unknown", episode="run")
    ok(agent.put(run, json={"task": TASK}))
    assert agent.read(f"{ZORP}/links")["links"] == []
    ok(agent.put(run, json={"success": True}))
    consolidate_links(server.registry, namespace_id=1)
    assert "zorp" in names(reader)
    tasks = [user.read(f"{ZORP}/links")["links"][0]["task"] for user in (agent, reviewer, reader)]
    assert tasks == [TASK, TASK, None]

    entry = report(agent, episode="run")
    ok(agent.delete(run))
    review = f"{ZORP}/experiences/{entry['id']}/reviews"
    ok(reviewer.post(review, json={"decision": "approve"}))
    assert "zorp" not in names(reader)

    server.configure(review_notes=True)
    review = f"{ZORP}/experiences/{report(agent)['id']}/reviews"
    for decision in ("approve", "hide", "approve", "hide"):
        assert bool(boost(reader, TASK)) == (decision == "hide")
        ok(reviewer.post(review, json={"decision": decision}))
    assert boost(reader) == 0
    sweep_vectors(server.registry)
    assert server.sql("SELECT * FROM task_vectors") == []


@pytest.mark.usefixtures("zorp")
def test_one_principal_has_one_voice(server, agent, monkeypatch):
    def settled_boost():
        consolidate_links(server.registry, namespace_id=1)
        return boost(agent, TASK)

    report(agent)
    once = settled_boost()
    for n in range(15):
        report(agent, TASK + "!" * (n % 5))
    assert once < settled_boost() < 1.25 * once
    assert server.sql("SELECT count(*) FROM link_votes") == [(consolidation.MOST_REPEATS,)]
    for name in "abc":
        report(server.user("agent", name))
    shared = settled_boost()
    assert shared > 1.3 * once

    foe = server.user("agent", "foe")
    for n in range(15):
        report(foe, TASK + "?" * (n % 5), "failure", effect="hurt")
    assert 0.7 * shared < settled_boost() < shared

    # With many tasks the look-up goes through the HNSW index.
    compared = boost(agent)
    monkeypatch.setattr(corpus_queries, "MOST_COMPARED", 1)
    corpus_queries.other_tasks.cache_clear()
    try:
        assert boost(agent) == compared > 0
    finally:
        corpus_queries.other_tasks.cache_clear()


@pytest.mark.usefixtures("zorp")
def test_maturity_counts_each_principal_once_and_falls_with_change(server, admin, agent):
    def read(**params):
        return agent.read(f"{ZORP}/links", **params)["maturity"]

    assert read()["score"] is None
    for user, outcome in [(agent, "success")] * 3 + [(admin, "failure")]:
        report(user, None, outcome)
    first = read()
    assert (first["success_rate"], first["similarity"]) == (0.5, 1)
    assert first["score"] == round(maturity(0.5, first["tokens"], 1), 4)
    admin.serve("zorp", "Quux the frobnicator.", "Drain the tank, then polish every valve.")
    report(agent, None)
    second = read()
    assert (second["previous_version"], second["success_rate"]) == (1, 1)
    assert 0.3 < second["similarity"] < 0.95
    assert read(version=1) == first
    assert maturity(0.8, 1000, 0.9) == pytest.approx(0.1042, abs=0.0001)


@pytest.mark.usefixtures("zorp")
def test_maturity_takes_a_missing_outcome_from_the_episode(admin, agent):
    def rate():
        return agent.read(f"{ZORP}/links")["maturity"]["success_rate"]

    def end(id, success):
        ok(agent.put(f"/v1/episodes/default/{id}", json={"task": TASK, "success": success}))

    reports = {id: report(agent, outcome="unknown", effect="helped", episode=id) for id in "ab"}
    assert rate() is None
    end("a", True)
    assert rate() == 1
    end("b", False)
    assert rate() == 0.5
    report(agent, episode="c")
    end("c", True)
    assert rate() == 0.6667
    review = f"{ZORP}/experiences/{reports['b']['id']}/reviews"
    ok(admin.post(review, json={"decision": "hide"}))
    assert rate() == 1


@pytest.mark.usefixtures("zorp")
def test_the_cap_on_a_task_spares_the_words_that_count(server, admin, agent, monkeypatch):
    monkeypatch.setattr(consolidation, "MOST_ON_A_TASK", 3)
    hurt, cut, idle = (
        skill_url(admin.serve(name, f"All about {name}.")) for name in ("moss", "tides", "chess")
    )
    report(agent, effect="helped")
    for skill, effect in ((hurt, "hurt"), (cut, "unused")):
        report(admin, skill=skill)
        report(agent, skill=skill, effect=effect)
    report(agent, skill=hurt, effect="hurt")
    for skill in (idle, "/v1/skills/default/tune-proxy"):
        report(agent, skill=skill, effect="unused")
    consolidate_links(server.registry, namespace_id=1)
    found = [strengths(agent, skill).get(TASK) for skill in (ZORP, hurt, cut, idle)]
    assert found == [0.64, 0, 0.32, None]
    assert server.sql("SELECT count(*) FROM link_votes") == [(2 + 3,)]


@pytest.mark.usefixtures("zorp")
def test_the_cap_on_a_skill_takes_repeats_first(server, admin, agent, monkeypatch):
    monkeypatch.setattr(consolidation, "MOST_ON_A_SKILL", 5)
    report(admin)
    report(agent, effect="hurt")
    for n in range(5):
        report(agent, "Bake a sourdough loaf" + "!" * n)
        report(agent, "Sharpen the kitchen knives")
    consolidate_links(server.registry, namespace_id=1)
    assert strengths(agent)[TASK] == 0
    assert server.sql("SELECT count(*) FROM link_votes") == [(1 + 5,)]


@pytest.mark.usefixtures("zorp")
def test_a_stub_follows_its_run_in_another_namespace(server, admin):
    server.namespace("team")
    server.namespace("other")
    agent = server.user("agent", "roamer", ["default", "team", "other"])

    def put(namespace, id, user=agent, **fields):
        ok(user.put(f"/v1/episodes/{namespace}/{id}", json={"task": TASK, **fields}))

    def delete(namespace, id, user=agent):
        ok(user.delete(f"/v1/episodes/{namespace}/{id}"))

    def state():
        links = agent.read(f"{ZORP}/links")
        episodes = [id for link in links["links"] for id in link["episodes"]]
        return links["maturity"]["success_rate"], episodes

    put("team", "run")
    report(agent, outcome="unknown", episode="run")
    put("team", "run", success=True)
    assert state() == (1, ["run"])
    for user in (admin, agent):  # Other runs with the same id.
        put("other", "run", user, success=False)
        assert state() == (1, ["run"])
        delete("other", "run", user)
        assert state() == (1, ["run"])
    delete("team", "run")
    assert state() == (None, [])

    put("default", "own")
    put("team", "own", success=True)
    report(agent, outcome="unknown", episode="own")
    assert state() == (None, [])
    delete("team", "own")
    assert agent.read("/v1/episodes/default/own")["task"] == TASK

    server.configure(review_notes=True)
    put("team", "held", success=True)
    entry = report(agent, outcome="unknown", episode="held")
    ok(admin.post(f"{ZORP}/experiences/{entry['id']}/reviews", json={"decision": "approve"}))
    assert state() == (1, ["held"])
    delete("team", "held", server.user("reviewer", "local", ["team"]))
    assert state() == (None, [])


@pytest.mark.usefixtures("zorp")
def test_a_failure_stays_in_its_trial_when_the_stub_goes(server):
    server.namespace("team")
    agent = server.user("agent", "roamer", ["default", "team"])
    server.configure(trials=True)
    agent.search("Quux the frobnicator", episode="run")
    ok(agent.put("/v1/episodes/team/run", json={"task": TASK, "success": False}))
    ok(agent.delete("/v1/episodes/team/run"))
    assert server.sql("SELECT * FROM episodes") == []
    assert server.sql("SELECT DISTINCT success, reported FROM draws") == [(False, True)]


@pytest.mark.usefixtures("zorp")
@pytest.mark.parametrize("way", ["delete", "expire", "hide", "rename"])
def test_older_reports_count_again_when_the_kept_votes_go(server, admin, agent, monkeypatch, way):
    monkeypatch.setattr(consolidation, "MOST_REPEATS", 1)
    monkeypatch.setattr(consolidation, "MOST_ON_A_TASK", 1)
    other, run = "/v1/skills/default/tune-proxy", "/v1/episodes/default/new"
    for id in ("old", "new"):
        ok(agent.put(f"/v1/episodes/default/{id}", json={"task": TASK, "success": True}))
    report(agent, TASK + "!")
    report(agent, None, "unknown", other, episode="old")
    kept = report(agent, None, "unknown", episode="new")
    consolidate_links(server.registry, namespace_id=1)
    assert (strengths(agent), strengths(agent, other)) == ({TASK: 0.64}, {})

    if way == "delete":
        ok(agent.delete(run))
    elif way == "expire":
        server.configure(episode_retention_days=1)
        server.sql("UPDATE episodes SET finished_at = now() - interval '2 days' WHERE key = 'new'")
        expire_episodes(server.registry)
    elif way == "hide":
        ok(admin.post(f"{ZORP}/experiences/{kept['id']}/reviews", json={"decision": "hide"}))
    else:
        ok(agent.put(run, json={"task": "Bake a sourdough loaf"}))
    consolidate_links(server.registry, namespace_id=1)
    assert [strengths(agent).get(task) for task in (TASK, TASK + "!")] == [None, 0.64]
    assert strengths(agent, other) == {TASK: 0.64}


@pytest.mark.usefixtures("zorp")
@pytest.mark.parametrize("on_other_tasks", [False, True])
def test_votes_against_other_skills_leave_a_link_in_search(server, admin, agent, on_other_tasks):
    report(agent)
    consolidate_links(server.registry, namespace_id=1)
    before = boost(agent)
    others = [skill_url(admin.serve(f"moss-{n}", f"All about moss {n}.")) for n in range(5)]
    for number in range(11):
        stranger = server.user("agent", f"stranger-{number}")
        for at, skill in enumerate(others):
            task = f"{LIKE_IT} ({number}.{at})" if on_other_tasks else TASK
            report(stranger, task, skill=skill, effect="unused")
    consolidate_links(server.registry, namespace_id=1)
    assert "zorp" in names(agent)
    assert boost(agent) == pytest.approx(before, rel=0.05)


@pytest.mark.usefixtures("zorp")
def test_links_to_withdrawn_skills_take_no_place_in_search(admin, agent):
    report(agent)
    for number in range(8):
        version = admin.serve(f"moss-{number}", f"All about moss {number}.")
        for user in (agent, admin):
            report(user, skill=skill_url(version))
        admin.decide(version, "yank")
    assert "zorp" in names(agent, TASK)
