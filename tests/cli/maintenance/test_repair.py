"""What `verify` finds in the indexes, `reindex --rebuild` repairs."""

from app.cli.maintenance.verify import verify
from app.cli.reindex import _run
from tests.support.server import ok, version_url

BREAD = "skill_id = (SELECT id FROM skills WHERE name = 'bake-bread')"
DAMAGE = [
    f"DELETE FROM search_entries WHERE {BREAD}",
    f"UPDATE search_entries SET description = 'x' WHERE {BREAD}",
    f"UPDATE search_entries SET name = 'x', kind = 'x', shelf = 1 WHERE {BREAD}",
    f"UPDATE search_entries SET number = 1 WHERE {BREAD}",
    "INSERT INTO search_entries SELECT namespace_id, skill_id, number, 1, 'x', 'x', 'x', kind"
    " FROM versions WHERE status = 'purged'",
    f"DELETE FROM search_documents WHERE {BREAD}",
    f"DELETE FROM search_postings WHERE {BREAD} AND term > 0",
    f"DELETE FROM search_postings WHERE {BREAD} AND term < 0",
    f"UPDATE search_postings SET weight = weight / 2 WHERE {BREAD} AND term > 0",
    f"UPDATE search_postings SET number = 1 WHERE {BREAD}",
    "DELETE FROM search_terms",
    "UPDATE search_terms SET skills = skills + 3",
    "UPDATE search_shelves SET skills = skills + 1",
    "UPDATE search_shelves SET kind = 'x'",
    "UPDATE search_vectors SET shelf = 1",
    "DELETE FROM search_vectors",
    "DELETE FROM recall_keys",
    "INSERT INTO recall_keys SELECT namespace_id, 1, id + 1000 FROM recall_entries",
    "DELETE FROM recall_entries",
    "UPDATE recall_entries SET keys = '{}'",
    "UPDATE recall_entries SET sketch = ''",
]


def remedies(server):
    return {check.remedy for check in verify(server.registry.db) if check.faults}


def test_a_rebuild_repairs_each_kind_of_damage(server, admin):
    admin.serve("rotate-logs", "Rotate a service's logs.", " ".join(f"w{n}" for n in range(99)))
    admin.serve("bake-bread", "Bake a loaf.")
    admin.serve("bake-bread", "Bake a loaf of bread.")
    ok(admin.post(f"{version_url(admin.publish('leak'))}/purge", json={}))
    # Neither a repeated step nor a blank one has an entry.
    for id, seen in [("loop", "A shell."), ("blank", " ")]:
        steps = [{"observation": seen, "action": "ls"}] * 3
        ok(admin.put(f"/v1/episodes/default/{id}", json={"task": "Look", "steps": steps}))
    before = admin.search("bake bread", explain=True)
    assert remedies(server) == set()

    for damage in DAMAGE:
        server.sql(damage)
        assert remedies(server) == {"Run `skillyard-server reindex --rebuild`."}, damage
        _run(server.registry, rebuild=True)
        # A waiting job to embed would excuse a missing vector.
        server.sql("DELETE FROM procrastinate_jobs")
        assert remedies(server) == set(), damage
        assert admin.search("bake bread", explain=True) == before, damage
