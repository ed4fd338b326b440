import pytest

from app.errors import Unavailable
from app.evidence.utility import jobs as job
from app.evidence.utility import storage
from app.infra.providers.embedders.local import LocalEmbedder
from app.skills.search_index import reindex
from tests.evidence.utility.scene import (
    SKILLS,
    TASKS,
    VERDICTS,
    pending_jobs,
    post_tasks,
    refresh,
    serve_skills,
    utility_of,
)
from tests.support.server import ok, problem, version_url

SCORES = ("specificity", "abstractness", "utility", "reach")


@pytest.fixture
def embedded(monkeypatch):
    """Every text that the real model is given."""
    texts, embed = [], LocalEmbedder.embed

    def recording(self, batch, **options):
        texts.extend(batch)
        return embed(self, batch, **options)

    monkeypatch.setattr(LocalEmbedder, "embed", recording)
    return texts


def test_scores_are_current_once_jobs_settle_and_follow_the_model(start_server):
    server = start_server(with_worker=True)
    serve_skills(server.admin)
    post_tasks(server.admin)
    server.settle()
    scores = {name: utility_of(server.admin, name) for name in SKILLS}
    assert {name: found["verdict"] for name, found in scores.items()} == VERDICTS
    before = scores["refunds"]
    assert before["utility"] == pytest.approx(before["specificity"] * before["abstractness"])
    assert (before["task_count"], before["reach"]) == (12, pytest.approx(8 / 12))
    assert before["model"] == server.registry.settings.embedding_model

    changed = start_server(embedding_query_prefix="Task: ").registry
    reindex.activate(changed, reindex.choose_target(changed, afresh=False))
    server.settle()
    after = utility_of(server.admin, "refunds")
    assert after["corpus_digest"] != before["corpus_digest"]
    assert after["utility"] != before["utility"]


def test_too_few_tasks_give_null_scores_and_embed_nothing(server, admin, embedded):
    admin.serve("refunds", SKILLS["refunds"])
    assert pending_jobs(server) == 0
    post_tasks(admin, TASKS[:9])
    embedded.clear()
    refresh(server)
    found = utility_of(admin, "refunds")
    assert [found[name] for name in (*SCORES, "verdict", "task_count")] == [
        *[None] * 4,
        "unknown",
        9,
    ]
    assert embedded == []
    assert admin.items("/v1/skills", min_utility=0.9)[0]["utility"] is None

    post_tasks(admin, TASKS[:10])
    refresh(server)
    assert utility_of(admin, "refunds")["task_count"] == 10
    ok(admin.delete(f"/v1/tasks/default/{admin.items('/v1/tasks')[0]['id']}"))
    refresh(server)
    assert utility_of(admin, "refunds")["utility"] is None


def test_every_view_of_a_version_shows_its_score(server, admin, agent, reader):
    serve_skills(admin)
    post_tasks(admin)
    refresh(server)
    served = utility_of(reader, "refunds")
    published = agent.publish("refunds", SKILLS["genes"])
    pending = utility_of(agent, "refunds", version=2)
    problem(reader.get("/v1/skills/default/refunds/utility?version=2"), 404)

    def shown(view):
        return view["utility"], view["utility_verdict"]

    (queued,) = admin.items("/v1/reviews")
    newest, oldest = admin.items("/v1/skills/default/refunds/versions")
    for view in (published, agent.publish("refunds", SKILLS["genes"]), queued, newest):
        assert shown(view) == (pending["utility"], "off_topic")
    assert pending["utility"] == pytest.approx(utility_of(reader, "genes")["utility"], abs=1e-5)
    (listed,) = reader.items("/v1/skills", utility_verdict="useful")
    for view in (listed, oldest, reader.read("/v1/skills/default/refunds")):
        assert shown(view) == (served["utility"], "useful")
    names = {item["name"] for item in reader.items("/v1/skills", min_utility=0.15)}
    assert names == {"refunds", "genes"}
    problem(reader.get("/v1/skills?min_utility=nan"), 422)


def test_each_text_is_embedded_once_in_bounded_runs(server, admin, embedded, monkeypatch):
    monkeypatch.setattr(job, "TEXTS_PER_BATCH", 5)
    monkeypatch.setattr(job, "EMBEDDING_SECONDS", 0)
    admin.serve("refunds", SKILLS["refunds"])
    post_tasks(admin)
    left = []
    for _ in range(3):
        refresh(server)
        left.append(pending_jobs(server))
    assert left == [1, 1, 0]
    admin.serve("genes", SKILLS["genes"])
    post_tasks(admin, ["Water the plants"])
    refresh(server)
    assert utility_of(admin, "genes")["task_count"] == 13
    assert {embedded.count(text) for text in (*TASKS, SKILLS["refunds"], SKILLS["genes"])} == {1}


def test_a_refresh_that_must_rest_or_cannot_embed_stays_queued(server, admin, monkeypatch):
    def fail(*_, **__):
        raise Unavailable("embedder_unavailable", "It is down.")

    admin.serve("refunds", SKILLS["refunds"])
    post_tasks(admin)
    refresh(server)
    post_tasks(admin, ["Water the plants"])
    server.sql("DELETE FROM procrastinate_jobs")
    ((namespace_id,),) = server.sql(
        "UPDATE scored_corpora SET rests_until = now() + '1 minute' RETURNING namespace_id"
    )
    job.refresh_utility(server.registry, namespace_id)
    assert (pending_jobs(server), utility_of(admin, "refunds")["task_count"]) == (1, 12)

    with monkeypatch.context() as outage:
        outage.setattr(LocalEmbedder, "embed", fail)
        assert admin.publish("genes", SKILLS["genes"])["utility"] is None
        refresh(server)
        assert pending_jobs(server) == 1
    refresh(server)
    assert utility_of(admin, "genes")["verdict"] == "off_topic"


def test_a_large_corpus_is_sampled_and_namespaces_stay_apart(start_server):
    server = start_server(max_scored_tasks=10)
    server.namespace("other")
    for namespace in ("default", "other"):
        server.admin.serve("refunds", SKILLS["refunds"], namespace=namespace)
    post_tasks(server.admin, namespace="other")
    refresh(server)
    assert utility_of(server.admin, "refunds", "other")["task_count"] == 10
    assert utility_of(server.admin, "refunds")["task_count"] == 0
    assert server.sql("SELECT count(embedding) FROM tasks") == [(10,)]


def test_a_purge_erases_the_vector_and_scores_even_during_a_refresh(server, admin, monkeypatch):
    versions = serve_skills(admin)
    post_tasks(admin)
    list_unembedded = storage.list_unembedded

    def purging_meanwhile(*arguments):
        missing = list_unembedded(*arguments)
        ok(admin.post(f"{version_url(versions['logo'])}/purge"))
        return missing

    monkeypatch.setattr(storage, "list_unembedded", purging_meanwhile)
    refresh(server)
    ok(admin.post(f"{version_url(versions['genes'])}/purge"))
    for table in ("description_vectors", "utilities"):
        kept = server.sql(f"SELECT name FROM {table} JOIN skills ON id = skill_id")
        assert kept == [("refunds",)]
    problem(admin.get("/v1/skills/default/genes/utility"), 410)
