"""A purge or an erasure reaches the revisions that wait for review with the same text."""

from app.learning.curation import promotion
from tests.learning.curation.conftest import refine, report
from tests.support.server import ok, skill_url, version_url

LEAK = "zebrahorsebattery"


def statuses(admin, skill):
    return [version["status"] for version in admin.items(f"{skill_url(skill)}/versions")][::-1]


def test_a_purge_reaches_what_was_built_from_the_version(server, admin, monkeypatch):
    monkeypatch.setattr(promotion, "_proof", lambda *_: None)
    server.namespace("shared")
    kept = admin.serve("rotate-logs", "Rotate the logs.", "Write a logrotate rule.")
    leaky = admin.serve("log-rotation", "Set up rotation.", f"Sign in to the host with {LEAK}.")
    later = admin.serve("zstd", "Compress logs.", "Prefer zstd to gzip.")
    revision = {"base_version": 1, "reasons": ["Clearer."], "description": "Set up log rotation."}
    ok(admin.post(f"{skill_url(leaky)}/revisions", json=revision))
    admin.publish("log-rotation", "Set up rotation.", "An author's own new text.")
    promoted = ok(admin.post(f"{skill_url(leaky)}/promotions", json={"to": "shared"}))
    for merged in (leaky, later):
        ok(admin.post(f"{skill_url(merged)}/merge", json={"into": kept["name"]}))
        server.settle()

    ok(admin.post(f"{version_url(leaky)}/purge"))

    assert server.tables_holding(LEAK) == []
    assert statuses(admin, leaky) == ["purged", "purged", "pending"]
    assert statuses(admin, kept) == ["approved", "purged", "purged"]
    assert statuses(admin, promoted) == ["purged"]


def test_erasing_a_report_reaches_the_revision_that_quotes_it(server, admin, agents):
    skill = admin.serve()
    entries = [report(agent, skill, note=f"Mind this: it needs {LEAK}.") for agent in agents]
    refine(admin, skill, "fold")
    assert statuses(admin, skill) == ["approved", "pending"]
    for entry in entries:
        ok(admin.delete(f"{skill_url(skill)}/experiences/{entry['id']}"))
    assert server.tables_holding(LEAK) == []
    assert statuses(admin, skill) == ["approved", "purged"]
