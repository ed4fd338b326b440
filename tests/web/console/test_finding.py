"""Getting started, the playground, and finding skills and episodes."""

import io
import re
import zipfile
from html import unescape
from pathlib import Path

from playwright.sync_api import expect

import skillyard
from app.access.operator import act_as
from app.episodes import finding
from app.evidence.usage import overview as usage
from app.evidence.usage.views import OverviewQuery
from tests.support.server import ADMIN_TOKEN, ok
from tests.web.console.support import shown, sign_in


def commands(page):
    return [unescape(text) for text in re.findall('"command"><code>(.*?)</code>', page.text)]


def done(visitor):
    return re.findall(r'class="rank good">(\d)', visitor.get("/console/start").text)


def names(html):
    return re.findall(r'class="name" href="[^"]*">([^<]*)', html)


def test_an_empty_registry_leads_to_the_first_agent_and_skill(server, admin, agent):
    server.namespace("example-data")
    admin.serve(namespace="example-data")
    visitor = sign_in(server)
    assert visitor.get("/console").headers["location"] == "/console/start"
    old = {"agent": "codex", "started_at": "2020-01-01T00:00:00Z"}
    ok(agent.put("/v1/episodes/default/imported", json=old))
    assert done(visitor) == []

    version = agent.publish()
    assert "A version waits for review" in shown(visitor.get("/console/start"))
    assert visitor.get("/console").headers["location"] == "/console/review"
    admin.decide(version)
    assert done(visitor) == ["4"]
    ok(agent.put("/v1/episodes/default/live", json=old | {"started_at": "2999-01-01T00:00:00Z"}))
    assert done(visitor) == ["1", "2", "3", "4"]
    agent.search("hello", episode="live")
    assert done(visitor) == ["1", "2", "3", "4", "5"]
    assert done(sign_in(server, server.user("agent", "other").token)) == ["4"]
    skill = visitor.get("/console/skills/default/hello")
    assert "skillyard sync codex default/hello" in commands(skill)


def test_the_commands_name_the_address_and_namespace_that_work(server, start_server):
    server.namespace("team")
    visitor = sign_in(server, server.user("agent", namespaces=["team"]).token)
    cookie = {"Cookie": f"skillyard_session={visitor.cookies['skillyard_session']}"}
    given = commands(visitor.get("/console/start", headers=cookie | {"Host": "[fd00::1]:9000"}))
    assert given[:3] == [
        "uv tool install 'http://[fd00::1]:9000/client/skillyard.zip'",
        "skillyard login 'http://[fd00::1]:9000'",
        "skillyard connect claude-code --install --namespace team",
    ]
    assert all(command.endswith(" --namespace team") for command in given[2:])
    proxied = start_server(public_url="https://example.com/yard").connect(None)
    given = commands(proxied.get("/console/start", headers=cookie))
    assert given[1] == "skillyard login https://example.com/yard"


def test_the_registry_hands_out_the_whole_client(server):
    archive = zipfile.ZipFile(io.BytesIO(server.connect(None).get("/client/skillyard.zip").content))
    package = Path(skillyard.__file__).parent
    files = [path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    for path in (*files, package.parent / "pyproject.toml", package.parent / "LICENSE"):
        assert archive.read(f"skillyard/{path.relative_to(package.parent)}") == path.read_bytes()


def test_the_playground_shows_what_an_agent_gets_and_sets_the_rest_apart(server, admin):
    for kind in ("csv", "json", "yaml", "toml", "xml", "html", "pdf", "parquet"):
        admin.serve(f"convert-{kind}", f"Convert a {kind} file.", f"Use the {kind} tool.")
    task = "convert csv, json, yaml, toml, xml, html, pdf and parquet files"
    gets = [result["name"] for result in admin.search(task)]
    visitor = sign_in(server)
    page = visitor.get("/console/search", params={"q": task, "limit": 9, "min_confidence": 0})
    assert names(page.text) == gets
    assert 0 < len(gets) <= 5
    for label in ("Confidence", "Cosine", *re.findall(r'<dt title="[^"]*">([^<]*)', page.text)):
        assert f"<dt>{label}</dt>" in page.text
    page = visitor.get("/console/search", params={"q": task, "further": 1})
    given, left_out = page.text.split("an agent does not get these")
    assert names(given) == gets
    assert len({*gets, *names(left_out)}) == len(gets) + len(names(left_out)) == 8


def test_skills_are_found_in_every_state_that_the_role_may_see(server, admin, agent, reader):
    for name in ("a-kept", "a-merged", "a-retired", "b-partly"):
        admin.serve(name)
    admin.decide(admin.serve("b-partly", body="Worse."), "quarantine")
    admin.decide(agent.publish("b-wholly"), "quarantine")
    agent.publish("c-pending")
    ok(admin.post("/v1/skills/default/a-retired/retire"))
    ok(admin.post("/v1/skills/default/a-merged/merge", json={"into": "a-kept"}))

    def listed(user, **query):
        return [f"{each['name']}@{each['version']}" for each in user.items("/v1/skills", **query)]

    assert listed(admin) == ["a-kept@1", "b-partly@1"]
    assert listed(reader, state="retired") == ["a-retired@1"]
    assert listed(reader, state="merged") == ["a-merged@1"]
    assert listed(admin, state="quarantined") == ["b-partly@2", "b-wholly@1"]
    assert listed(agent, state="quarantined") == []
    assert listed(reader, state="unserved") == ["a-merged@1", "a-retired@1"]
    assert listed(agent, state="unserved") == ["a-merged@1", "a-retired@1", "c-pending@1"]
    assert listed(admin, state="any", name="default/B WHOL@1") == ["b-wholly@1"]
    assert listed(reader, state="any", name="whol") == listed(admin, name="%") == []

    visitor = sign_in(server, reader.token)
    page = visitor.get("/console/skills?name=a-")
    assert names(page.text) == ["a-kept", "a-merged", "a-retired"]
    assert "Merged into a-kept" in shown(page)
    assert "Go to a-kept" in shown(visitor.get("/console/skills/default/a-merged"))


def test_episodes_are_found_by_words_id_and_agent(admin, agent, monkeypatch):
    monkeypatch.setattr(finding, "RECENT", 3)
    uuid = "12e45a9c-0b1e-4c57-9b1e-0d8f4a7c2e95"
    episodes = {
        uuid: {"task": "Fix src/cart_total.py: it's slow", "agent": "claude-code"},
        "run-1": {"task": "ÜBERSETZE den Text"},
        "run-10": {"task": "请修复购物车"},
        "..!": {"task": "x" * 9000},
    }
    for id, episode in episodes.items():
        ok(agent.put(f"/v1/episodes/default/{id}", json=episode))
    ok(admin.put("/v1/episodes/default/theirs", json={"task": "Empty the cart"}))

    def found(q, user=agent):
        return [episode["id"] for episode in user.items("/v1/episodes", q=q)]

    for q in (uuid, "12e", "12E45A9C-0", "slow CART", "cart_total.py", "it's", "claude-code fix"):
        assert found(q) == [uuid], q
    assert found("übersetz") == ["run-1"]
    assert found("购物车") == ["run-10"]
    assert found("..!") == found("x" * 100) == ["..!"]
    assert found("cart", admin) == ["theirs", uuid]
    assert found("cart text") == found("\\' & :* |") == []
    owner = agent.read("/v1/whoami")["name"]
    assert len(found(owner.upper(), admin)) == len(admin.items("/v1/episodes", owner=owner)) == 4
    first = agent.read("/v1/episodes", q="run-1", limit=1)
    second = agent.read("/v1/episodes", q="run-1", limit=1, cursor=first["next_cursor"])
    assert [page["items"][0]["id"] for page in (first, second)] == ["run-1", "run-10"]


def test_filters_survive_paging_and_a_long_step_can_be_read_whole(open_console, server, admin):
    long = "word " * 2000
    steps = [{"action": "ls"}] * 50 + [
        {"action": {"name": "write", "arguments": {"text": long + "LAST"}}, "result": long + "END"}
    ]
    ok(admin.put("/v1/episodes/default/long", json={"task": "Refund it", "steps": steps}))
    server.sql(
        """INSERT INTO episodes (namespace_id, key, owner_id, task)
           SELECT namespace_id, 'copy-' || n, owner_id, left(task, 1 + 8 * mod(n, 2))
           FROM episodes, generate_series(1, 80) n"""
    )
    page = open_console(ADMIN_TOKEN, "/episodes", java_script_enabled=False)
    page.get_by_label("Find episodes").fill("refund")
    page.get_by_role("button", name="Find").click()
    page.wait_for_url("**q=refund*")
    page.get_by_role("link", name="Next page").click()
    expect(page.locator("a.name")).to_have_text(["Refund it"])
    expect(page.get_by_label("Find episodes")).to_have_value("refund")
    page.locator("a.name").click()
    page.get_by_role("link", name="Later").first.click()
    expect(page.locator(".timeline details:not([open])")).to_have_count(2)
    page.locator(".timeline summary").last.click()
    page.get_by_role("link", name="Read all of step 51").click()
    for end in ("word LAST", "word END"):
        expect(page.get_by_text(end)).to_be_visible()


def test_the_usage_page_counts_each_unused_skill_once(server, admin, agent, monkeypatch):
    monkeypatch.setattr(usage, "LISTED_IN_OVERVIEW", 2)
    for name in ("a-reported", "a-used", "b-idle", "c-idle", "d-offered", "e-retired"):
        admin.serve(name)
    ok(agent.post("/v1/skills/default/a-reported/experiences", json={"outcome": "success"}))
    run = {"agent": "codex", "skills_used": ["a-used", "e-retired"]}
    ok(agent.put("/v1/episodes/default/run", json=run))
    agent.search("d-offered", episode="run", limit=1)
    ok(admin.post("/v1/skills/default/e-retired/retire"))
    found = usage.get_overview(server.registry, act_as(server.registry, "admin"), OverviewQuery())
    assert [skill.name for skill in found.most_used] == ["a-used", "e-retired"]
    assert [skill.name for skill in found.unused] == ["d-offered", "b-idle"]
    assert found.unused_count == len(admin.items("/v1/usage", unused=True)) == 3
