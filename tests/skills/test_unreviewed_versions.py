"""The upgrade brings back to the queue what an earlier gate let through unseen."""

from importlib import import_module
from pathlib import Path

from alembic.operations import Operations
from alembic.runtime.migration import MigrationContext

from app.infra.job_types import RecheckVersions
from app.skills.recheck import recheck_versions
from tests.support.server import codes, skill_url
from tests.web.console.support import shown, sign_in

SERVER = [{"path": ".mcp.json", "content": '{"mcpServers": {"notes": {"command": "notes"}}}'}]
LISTING = [{"path": "agents/openai.yaml", "content": "interface:\n  display_name: Hello\n"}]


def upgrade_from_the_earlier_gate(server):
    server.sql("ALTER TABLE versions DROP COLUMN unreviewed")
    server.sql("UPDATE versions SET unasked = '[]', holds = '[]' WHERE unasked::text ~ 'settings'")
    (path,) = Path(__file__).parents[2].glob("migrations/versions/*_unreviewed_versions.py")
    with (
        server.registry.db.engine.begin() as connection,
        Operations.context(MigrationContext.configure(connection)),
    ):
        import_module(f"migrations.versions.{path.stem}").upgrade()
    assert server.sql("SELECT 1 FROM procrastinate_jobs WHERE task_name = %s", RecheckVersions.name)


def test_served_versions_that_start_something_are_queued(server, admin, reader):
    kept, dropped = (admin.serve(name, files=SERVER) for name in ("kept", "dropped"))
    admin.serve("listed", files=LISTING)
    admin.serve("inline", body="It is !`date`.")
    admin.publish("waiting", files=SERVER)
    upgrade_from_the_earlier_gate(server)
    recheck_versions(server.registry)

    queue = [(v["name"], v["served"], v["risk"]) for v in admin.items("/v1/reviews")]
    assert queue == [("kept", True, "high"), ("dropped", True, "high"), ("waiting", False, "high")]
    visitor = sign_in(server)
    page = visitor.get("/console/review")
    assert "Already approved, unseen" in shown(page)
    assert 'Versions<span class="count">3</span>' in page.text
    assert "mcpServers" in shown(visitor.get("/console/skills/default/kept/versions/1"))

    server.configure(review="auto")
    assert codes(admin.publish("dropped", body="Two.", files=SERVER)["holds"]) == [
        "widens_permissions"
    ]
    assert admin.decide(dropped, "reject")["served_version"] is None
    assert admin.decide(kept)["served"]
    assert admin.publish("kept", body="Two.", files=SERVER)["status"] == "approved"
    assert reader.read(skill_url(kept))["version"] == 2
    assert [v["name"] for v in admin.items("/v1/reviews")] == ["waiting", "dropped"]


def test_the_gate_holds_until_the_job_has_read_what_is_stored(server, admin):
    admin.serve("inline", body="It is !`date`.")
    admin.publish("waiting", files=SERVER)
    upgrade_from_the_earlier_gate(server)
    server.configure(review="auto")

    assert [v["risk"] for v in admin.items("/v1/reviews")] == ["high"]
    held = admin.publish("inline", body="Now it is !`date`.")
    assert codes(held["holds"]) == ["widens_permissions"]
    recheck_versions(server.registry)
    assert admin.publish("inline", body="Today is !`date`.")["status"] == "approved"


def test_a_served_revision_of_a_quarantined_version_is_queued(server, admin):
    base = admin.serve(body="Shout.")
    revision = {"base_version": 1, "reasons": ["It is unclear."], "description": "Greet a person."}
    admin.decide(admin.post(f"{skill_url(base)}/revisions", json=revision).json())
    server.sql("UPDATE versions SET status = 'quarantined' WHERE number = 1")
    upgrade_from_the_earlier_gate(server)
    recheck_versions(server.registry)
    (queued,) = admin.items("/v1/reviews")
    assert queued["served"] and "base_quarantined" in codes(queued["holds"])
