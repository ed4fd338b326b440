"""The index's counts and lists stay true to what is served."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.server import ok


def decide_all(user, versions, decision):
    keys = ("namespace", "name", "version")
    decisions = [{key: item[key] for key in keys} | {"decision": decision} for item in versions]
    ok(user.post("/v1/reviews", json={"decisions": decisions}))


def test_concurrent_reviews_leave_exact_counts_and_withdrawal_leaves_nothing(server, admin):
    server.namespace("other")
    versions = [
        admin.publish(
            f"skill-{number}",
            f"Shared words, and word{number}.",
            " ".join(f"term{n}" for n in range(number, number + 100)),
            namespace=("default", "other")[number % 2],
            kind=("text", "rule", "code")[number % 3],
        )
        for number in range(24)
    ]
    batches = [versions[start::5][:: (-1) ** start] for start in range(5)]
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda batch: decide_all(admin, batch, "approve"), batches))
        assert server.sql("SELECT sum(skills) FROM search_shelves") == [(24,)]
        assert (
            server.sql("SELECT max(skills) FROM search_terms GROUP BY namespace_id") == [(12,)] * 2
        )
        list(pool.map(lambda batch: decide_all(admin, batch, "yank"), batches))

    for table in ("search_terms", "search_postings", "search_entries"):
        assert server.sql(f"SELECT count(*) FROM {table}") == [(0,)]
    assert server.sql("SELECT count(shelf) FROM search_vectors") == [(0,)]
    assert server.sql("SELECT DISTINCT skills FROM search_shelves") == [(0,)]


def test_a_skill_of_nothing_but_stop_words(admin):
    version = admin.serve("the", "It is.", "")
    assert [result["name"] for result in admin.search("the")] == ["the"]
    admin.decide(version, "yank")
    assert admin.search("the") == []
