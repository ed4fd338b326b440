"""What was typed into a form comes back, and no form undoes someone else's change."""

import html
import random

import pytest
from playwright.sync_api import expect

from app.web.console.drafts import Draft
from app.web.console.refill import refill
from tests.support.server import ADMIN_TOKEN, ok
from tests.web.console.support import field, post, press, shown, sign_in

VERSION = "/skills/default/hello/versions/1"
COMMENT = '\nToo <b>curt</b> & "vague",\n</textarea> 確認して'
OWN_PAGE = {"Sec-Fetch-Site": "same-origin"}


def test_refilling_touches_only_the_visible_controls_of_one_form():
    controls = (
        '<input type="hidden" name="a" value="new"><input type="password" name="b">'
        '<input name="c" value="old"><input type="checkbox" name="d" checked>'
        '<select name="e"><option selected>x</option>\n<option>y &amp; z</option></select>'
    )
    other = (
        f'<form method="post" action="/other">{controls}</form><form action="/f">{controls}</form>'
    )
    page = f'{other}<details><form method="post" action="/f">{controls}</form></details>'
    sent = [("a", "stale"), ("b", "secret"), ("c", '"><'), ("e", "y & z")]
    assert refill(page, "/f", sent) == (
        f'{other}<details open><form method="post" action="/f">'
        '<input type="hidden" name="a" value="new"><input type="password" name="b">'
        '<input name="c" value="&quot;&gt;&lt;"><input type="checkbox" name="d">'
        '<select name="e"><option>x</option>\n<option selected>y &amp; z</option></select>'
        "</form></details>"
    )
    assert refill(other, "/f", sent) is None


@pytest.mark.parametrize(
    "typed",
    [
        ("url", "https://example.com/hook"),
        ("comment", "It leaks ghp_" + "aB3xK9mQ7" * 4),
        ("comment", random.Random(1).randbytes(3000).hex(" ")),
    ],
    ids=["webhook", "credential", "long"],
)
def test_no_cookie_holds_a_secret_or_outgrows_a_proxy(typed):
    assert Draft.of("/f", [("sender", "1"), ("comment", "Fine.")]).as_cookie()
    assert Draft.of("/f", [("sender", "1"), typed]).as_cookie() is None


def test_a_comment_survives_signing_in_again_and_a_cancelled_question(open_console, server, admin):
    admin.serve()
    page = open_console(ADMIN_TOKEN, VERSION, java_script_enabled=False)
    page.get_by_label("Comment").fill(COMMENT)
    page.context.clear_cookies()
    page.get_by_role("button", name="Quarantine").click()
    page.get_by_label("Token").fill(ADMIN_TOKEN)
    press(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("nothing was changed")
    expect(page.get_by_label("Comment")).to_have_value(COMMENT)
    assert [cookie for cookie in page.context.cookies() if "draft" in cookie["name"]] == []

    page.get_by_role("button", name="Quarantine").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_label("Comment")).to_have_value(COMMENT)
    assert admin.read(f"/v1{VERSION}")["status"] == "approved"


def test_whoever_signs_in_next_does_not_get_the_draft(server, admin, reviewer):
    admin.publish()
    visitor = sign_in(server)
    sender = field(visitor.get(f"/console{VERSION}"), "sender")
    post(visitor, "/sign-out")
    form = {"back": VERSION, "sender": sender, "decision": "reject", "comment": "Only mine."}
    sent = visitor.post(f"/console{VERSION}/decision", data=form, headers=OWN_PAGE)

    for user, is_sender in ((reviewer, False), (admin, True)):
        successor = sign_in(server, user.token)
        successor.cookies.update(sent.cookies)
        assert ("Only mine." in successor.get(f"/console{VERSION}").text) == is_sender
        assert not any("draft" in name for name in successor.cookies)


def test_a_webhooks_url_survives_an_error_and_a_sign_in_unstored(open_console, server, admin):
    page, url = open_console(ADMIN_TOKEN, "/webhooks"), f"{server.url}/T0/secret"
    page.get_by_label("URL").fill(url)
    for box in page.get_by_role("checkbox").all():
        box.uncheck()
    page.get_by_role("button", name="Add webhook").click()
    expect(page.get_by_role("alert")).to_have_text("Tick at least one event.")
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(0)

    page.get_by_label("trial.alert").check()
    server.sql("DELETE FROM console_sessions")
    page.get_by_role("button", name="Add webhook").click()
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in").click()
    opened.value.get_by_label("Token").fill(ADMIN_TOKEN)
    press(opened.value, "Enter")
    assert [cookie for cookie in page.context.cookies() if "draft" in cookie["name"]] == []
    page.get_by_role("button", name="Back to the form").click()
    expect(page.get_by_label("URL")).to_have_value(url)
    assert admin.items("/v1/webhooks") == []
    page.get_by_role("button", name="Add webhook").click()
    expect(page.locator("h1")).to_contain_text("is ready")
    assert admin.items("/v1/webhooks")[0]["events"] == ["trial.alert"]


def test_only_our_own_pages_can_fill_in_a_form(server):
    form = {"back": "/tokens", "sender": "1", "name": "planted", "role": "admin"}
    for headers, is_own in (
        ({"Sec-Fetch-Site": "cross-site", "Origin": server.url}, False),
        ({"Sec-Fetch-Site": "same-site"}, False),
        ({"Origin": "http://example.com"}, False),
        ({"Origin": "null"}, False),
        ({}, False),
        ({"Origin": server.url}, True),
    ):
        stranger = server.connect(None).post("/console/tokens", data=form, headers=headers)
        assert ("set-cookie" in stranger.headers) == is_own, headers
        member = sign_in(server).post("/console/tokens", data=form, headers=headers)
        assert (member.status_code, "planted" in member.text) == (403, is_own), headers


def test_a_comment_is_shown_when_its_form_or_page_is_gone(server, admin):
    visitor = sign_in(server)
    for back in ("/review", VERSION):
        form = {"csrf": visitor.csrf, "back": back, "decision": "approve", "comment": "Mine."}
        page = shown(visitor.post("/console/review", data=form, headers=OWN_PAGE), 422)
        assert "Select at least one" in page
        assert "Mine." in page


def test_a_namespace_form_applies_only_its_own_changes(open_console, server, admin):
    def settings():
        now = admin.read("/v1/namespaces/default")
        return [
            now[name] for name in ("episode_retention_days", "curation", "unused_days", "trials")
        ]

    def save():
        with page.expect_navigation():
            page.get_by_role("button", name="Save").click()

    page = open_console(ADMIN_TOKEN, "/namespaces/default")
    server.configure(episode_retention_days=30, curation=False)
    page.get_by_label("Days unused").fill("5")
    save()
    assert settings() == [30, False, 5, False]

    server.configure(episode_retention_days=365, unused_days=9)
    page.get_by_label("Days to keep").fill("7")
    page.get_by_label("Run trials").check()
    save()
    expect(page.get_by_role("alert")).to_contain_text("episode retention days to 365")
    expect(page.get_by_label("Days to keep")).to_have_value("7")
    expect(page.get_by_label("Days unused")).to_have_value("9")
    assert settings() == [365, False, 9, False]
    save()
    assert settings() == [7, False, 9, True]


def test_a_namespace_form_that_comes_back_remembers_what_it_had_shown(server):
    visitor, path = sign_in(server), "/namespaces/default"
    seen = field(visitor.get(f"/console{path}"), "seen")
    server.configure(episode_retention_days=30)
    again = post(visitor, path, back=path, seen=html.unescape(seen), holdout="9")
    assert "holdout: Input should be less than" in shown(again, 422)
    assert html.unescape(field(again, "seen")) == html.unescape(seen)


def test_an_old_page_removes_no_newer_pin_or_quarantine(server, admin):
    admin.serve()
    second, visitor, skill = admin.serve(body="Say hi."), sign_in(server), "/skills/default/hello"
    seen = field(visitor.get(f"/console{skill}/versions"), "seen")
    ok(admin.put(f"/v1{skill}/pin", json={"version": 2}))
    for action in ("pin", "unpin"):
        late = post(visitor, f"{skill}/{action}", version="1", seen=seen)
        assert "meanwhile pinned hello to version 2" in shown(late, 409)
    assert post(visitor, f"{skill}/unpin", seen="2").status_code == 303

    admin.decide(second, "quarantine", comment="It leaks.")
    question = shown(post(visitor, f"{skill}/versions/2/decision", decision="restore"))
    assert "admin quarantined it. It leaks." in question
    assert admin.read(f"/v1{skill}/versions/2")["status"] == "quarantined"
