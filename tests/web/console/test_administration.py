"""Finding audit events, telling feeds and webhooks apart, and mending a webhook that fails."""

import html
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import app
from app.access import audit_log
from app.access.audit_actions import ACTIONS
from tests.support.mirroring import mirrored
from tests.support.server import ADMIN_TOKEN, ok, problem
from tests.web.console.support import shown, sign_in


def test_every_recorded_action_has_words():
    recorded = re.compile(r'(?:record|_audit|_record_change)\([^()]*?"([a-z]+\.[a-z_]+)"')
    sources = Path(app.__file__).parent.rglob("*.py")
    actions = {action for source in sources for action in recorded.findall(source.read_text())}
    assert "token.revoke" in actions
    assert actions <= ACTIONS.keys()


@pytest.mark.parametrize("listed", [0, 300])
def test_events_are_found_by_a_skills_former_name(admin, monkeypatch, listed):
    monkeypatch.setattr(audit_log, "_MAX_LISTED_SKILLS", listed)
    mirrored(admin, "ship-it", "Deploy the shop.", "Tag it.")
    mirrored(admin, "deploy", "Deploy the shop.", "Tag it.", continues="ship-it")
    assert {event["skill"] for event in admin.items("/v1/audit", q="SHIP")} == {"ship-it"}


def test_finding_audit_events_by_words_kind_and_day(server, admin):
    alice = server.user("reviewer", "Alice Wu")
    alice.decide(admin.publish("merge-pdfs"), "reject")
    admin.decide(admin.publish("greet"), "reject")
    ok(admin.delete(f"/v1/tokens/{alice.read('/v1/whoami')['id']}"))
    server.configure(episode_retention_days=30)
    server.configure(unused_days=30)
    server.sql("UPDATE audit_events SET at = '2020-02-29 23:59:59.9Z' WHERE skill = 'greet'")
    rejected, greet = [("version.reject", "merge-pdfs")], [("version.reject", "greet")]
    for query, events in (
        ({"q": "Rejections"}, greet + rejected),
        ({"q": "changed Retention"}, [("namespace.change", None)]),
        ({"q": "rejected alice"}, rejected),
        ({"q": "version.rej PDF"}, rejected),
        ({"q": "revoked wu"}, [("token.revoke", None)]),
        ({"q": "%"}, []),
        ({"action": "version", "actor": "Alice Wu"}, rejected),
        ({"q": "reject", "since": "2020-02-29", "until": "2020-02-29"}, greet),
        ({"q": "reject", "since": "2020-03-01", "until": "9999-12-31"}, rejected),
    ):
        found = admin.items("/v1/audit", **query)
        assert [(event["action"], event["skill"]) for event in found] == events, query
    problem(admin.get("/v1/audit?since=2021-01-01&until=2020-01-01"), 422, "invalid_range")


def test_the_audit_page_keeps_its_filters_from_page_to_page(server):
    server.sql(
        "INSERT INTO audit_events (at, action, detail) SELECT '2020-01-01Z', action, '{}' "
        "FROM generate_series(1, 41), unnest(ARRAY['job.retry', 'feed.revoke']) action"
    )
    visitor = sign_in(server)
    first = visitor.get("/console/audit?q=retried&until=2020-01-01&since=")
    second = visitor.get(html.unescape(re.search(r'rel="next" href="([^"]*)', first.text)[1]))
    rows = shown(second).partition("When Who What")[2]
    assert rows.count("2020-01-01 00:00") == rows.count("Retried a failed job") == 1


def test_a_label_names_a_feed_in_the_list_the_question_and_the_notice(open_console, admin):
    for label in ("Laptops", "CI? Runners"):
        feed = ok(admin.post("/v1/feeds", json={"label": label}))
    which = f"the feed CI? Runners ({feed['id'][:8]})"
    page = open_console(ADMIN_TOKEN, "/feeds", java_script_enabled=False)
    page.get_by_role("listitem").filter(has_text="Runners").get_by_role("button").click()
    expect(page.locator("h1")).to_have_text(f"Revoke {which}?")
    assert [feed["active"] for feed in admin.items("/v1/feeds")] == [True, True]
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("status")).to_have_text(f"Revoked {which}.")
    assert [feed["active"] for feed in admin.items("/v1/feeds")] == [True, False]


def test_a_webhook_keeps_its_label_and_creator_but_never_shows_its_path(server, admin):
    new = {"url": f"{server.url}/T0/hush", "label": " Reviews "}
    hook = ok(admin.post("/v1/webhooks", json=new))
    assert (hook["label"], hook["creator"]) == ("Reviews", "admin")
    page = sign_in(server).get("/console/webhooks")
    assert "Reviews" in shown(page)
    ok(admin.delete(f"/v1/webhooks/{hook['id']}"))
    [event] = admin.items("/v1/audit", q="deleted reviews")
    assert "hush" not in page.text + str(event)
