import hashlib
import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urljoin, urlsplit

from app.skill_format import redact_text
from app.skills.feeds import digests, installer_limits
from tests.retrieval.pull.scene import serve_chain
from tests.support.server import ok, problem, version_url

INDEX = "/.well-known/agent-skills/index.json"


def create(user, **fields):
    return ok(user.post("/v1/feeds", json=fields))


def key_of(feed):
    return feed["url"].rpartition("/")[2]


def entries(server, feed):
    """By name, each with its URL resolved as an installer would."""
    url = urlsplit(feed["url"]).path + INDEX
    skills = server.connect(None).read(url)["skills"]
    return {entry["name"]: entry | {"url": urljoin(url, entry["url"])} for entry in skills}


def install(server, feed):
    """Every listed skill's SKILL.md, checked against its digest."""
    nobody, installed = server.connect(None), {}
    for name, entry in entries(server, feed).items():
        archive = nobody.get(entry["url"]).content
        assert entry["digest"] == f"sha256:{hashlib.sha256(archive).hexdigest()}"
        installed[name] = zipfile.ZipFile(io.BytesIO(archive)).read("SKILL.md").decode()
    return installed


def test_a_feed_follows_what_is_served(server, reviewer):
    feed = create(reviewer, namespace="default")
    assert install(server, feed) == {}
    first = reviewer.serve(body="First.", files=[{"path": "a/b.txt", "content": "B"}])
    reviewer.publish("waiting")
    second = reviewer.publish(body="Second.")
    assert list(install(server, feed)) == ["hello"]
    listed = entries(server, feed)["hello"]
    assert (listed["type"], listed["description"]) == ("archive", "Greet someone.")
    nobody = server.connect(None)
    assert (
        nobody.get(listed["url"]).content == reviewer.get(f"{version_url(first)}/archive").content
    )
    problem(nobody.get(listed["url"].replace("1.zip", "2.zip")), 404, "not_in_feed")

    reviewer.decide(second)
    assert "Second." in install(server, feed)["hello"]
    problem(nobody.get(listed["url"]), 404, "not_in_feed")
    reviewer.decide(second, "yank")
    assert "First." in install(server, feed)["hello"]
    reviewer.decide(first, "quarantine")
    assert install(server, feed) == {}
    problem(nobody.get(listed["url"]), 404, "not_in_feed")


def test_a_key_opens_its_own_feed_and_nothing_else(server, admin, agent):
    server.namespace("other")
    for name, namespace in (("hello", None), ("unchosen", None), ("hello", "other")):
        admin.serve(name, namespace=namespace)
    feed = create(admin, skills=["default/hello", "hello"])
    assert feed["skills"] == list(install(server, feed)) == ["hello"]
    nobody, url = server.connect(None), entries(server, feed)["hello"]["url"]
    problem(nobody.get(url.replace("/hello/", "/unchosen/")), 404)
    problem(nobody.get(url.replace("/default/", "/other/")), 404, "feed_not_found")
    problem(nobody.get(url.replace(key_of(feed), admin.token)), 404, "feed_not_found")
    problem(nobody.get(url.replace(key_of(feed), "%00%ff")), 404, "feed_not_found")
    problem(nobody.get(url.replace("/hello/", "/%00/")), 404, "not_in_feed")
    problem(server.connect(key_of(feed)).get("/v1/skills"), 401)

    problem(admin.post("/v1/feeds", json={"skills": ["typo"]}), 404, "skill_not_found")
    problem(admin.post("/v1/feeds", json={"skills": []}), 422)
    problem(agent.post("/v1/feeds", json={}), 403)
    problem(agent.get("/v1/feeds"), 403)
    problem(agent.delete(f"/v1/feeds/{feed['id']}"), 403)
    outsider = server.user("reviewer", "outsider", ["other"])
    assert outsider.items("/v1/feeds") == []
    problem(outsider.delete(f"/v1/feeds/{feed['id']}"), 404, "feed_not_found")


def test_revoking_holds_on_every_replica_and_is_audited(start_server, server, admin, reviewer):
    reviewer.serve()
    feed, replica = create(admin), start_server()
    archive = entries(replica, feed)["hello"]["url"]
    for _ in range(2):
        ok(reviewer.delete(f"/v1/feeds/{feed['id']}"))
    for url in (archive, urlsplit(feed["url"]).path + INDEX):
        problem(replica.connect(None).get(url), 404, "feed_not_found")
    (listed,) = reviewer.items("/v1/feeds")
    assert listed["revoked_at"] and not listed["active"] and "url" not in listed
    events = [event for event in reviewer.items("/v1/audit") if "feed_id" in event["detail"]]
    assert [(event["action"], event["actor"]) for event in events] == [
        ("feed.revoke", "reviewer"),
        ("feed.create", "admin"),
    ]


def test_a_feed_survives_a_rotation_and_ends_with_its_creators_access(server, admin):
    def works():
        status = server.connect(None).get(feed["url"] + INDEX).status_code
        assert admin.items("/v1/feeds")[0]["active"] == (status == 200)
        return status == 200

    server.namespace("other")
    old = server.user("reviewer", "ci")
    feed, new = create(old), server.user("reviewer", "ci")
    ok(admin.delete(f"/v1/tokens/{old.read('/v1/whoami')['id']}"))
    assert works()
    server.user("agent", "ci")
    server.user("reviewer", "ci", ["other"])
    server.sql("UPDATE tokens SET expires_at = now() WHERE id = %s", new.read("/v1/whoami")["id"])
    assert not works()
    server.user("reviewer", "ci")
    assert not works()


def test_a_feed_stays_ended_when_its_creators_name_is_used_again(server, admin):
    old = server.user("reviewer", "ci")
    ended = create(old)
    ok(admin.delete(f"/v1/tokens/{old.read('/v1/whoami')['id']}"))
    fresh = create(server.user("reviewer", "ci"))
    problem(server.connect(None).get(ended["url"] + INDEX), 404, "feed_not_found")
    ok(server.connect(None).get(fresh["url"] + INDEX))
    assert [feed["active"] for feed in admin.items("/v1/feeds")] == [False, True]


def test_a_retry_gives_the_same_url_though_the_key_is_stored_nowhere(server, reviewer):
    def send(user):
        return user.post("/v1/feeds", json={}, headers={"Idempotency-Key": "once"})

    feed = ok(send(reviewer))
    assert ok(send(reviewer)) == feed
    problem(send(server.user("reviewer")), 409, "secret_not_repeatable")
    assert len(reviewer.items("/v1/feeds")) == 1
    assert server.tables_holding(key_of(feed)) == []

    assert key_of(feed) not in redact_text(f"npx skills add {feed['url']}")
    findings = reviewer.publish(body=f"Install from {feed['url']} first.")["findings"]
    assert [(finding["rule"], finding["blocking"]) for finding in findings] == [
        ("credential", True)
    ]


def test_the_url_starts_with_the_public_one(start_server):
    feed = create(start_server(public_url="https://example.com/registry/").admin)
    assert feed["url"] == f"https://example.com/registry/feeds/default/{key_of(feed)}"


def test_archives_are_hashed_once_and_a_wrong_hash_is_mended(start_server, monkeypatch):
    built, build = [], digests.build_archive
    monkeypatch.setattr(digests, "build_archive", lambda files: built.append(1) or build(files))
    monkeypatch.setattr(digests, "_BATCH_BYTES", 150)
    server = start_server(with_worker=True)
    for name in ("one", "two", "three"):
        server.admin.serve(name)
    feed = create(server.admin)
    server.settle()
    assert len(built) == 3
    assert len(install(server, feed)) == len(built) == 3

    server.sql("UPDATE archive_digests SET sha256 = repeat('0', 64)")
    for entry in entries(server, feed).values():
        server.connect(None).get(entry["url"])
    assert len(install(server, feed)) == 3


def test_an_installer_that_asks_for_everything_at_once_gets_it(start_server):
    server = start_server(max_requests_in_flight=2, max_requests_per_minute=120)
    server.admin.serve()
    feed = create(server.admin)
    url, nobody = entries(server, feed)["hello"]["url"], server.connect(None)
    server.sql("UPDATE rate_buckets SET full_at = now() + interval '52 s'")
    with ThreadPoolExecutor(20) as pool:
        replies = [pool.submit(nobody.get, url) for _ in range(20)]
        assert server.admin.get("/v1/whoami").status_code == 200
    assert {reply.result().status_code for reply in replies} == {200}


def test_its_creator_is_told_what_the_installer_will_drop_or_damage(reviewer, monkeypatch):
    monkeypatch.setattr(installer_limits, "_MAX_FILES", 2)
    reviewer.serve("plain")
    reviewer.publish("waiting")
    reviewer.serve("big", files=[{"path": path, "content": ""} for path in "ab"])
    reviewer.serve("tool", files=[{"path": "go.sh", "content": "true", "executable": True}])
    for name, value in {"hidden": "true", "quoted": "'true'"}.items():
        text = f"---\nname: {name}\ndescription: Do.\nmetadata:\n  internal: {value}\n---\nDo.\n"
        reviewer.decide(ok(reviewer.upload(text)))
    serve_chain(reviewer)
    names = ["plain", "waiting", "big", "tool", "hidden", "quoted", "refund"]
    assert {w["skill"]: w["code"] for w in create(reviewer, skills=names)["warnings"]} == {
        "big": "too_many_files",
        "hidden": "internal",
        "quoted": "internal_as_text",
        "refund": "callee_missing",
        "tool": "executables_lost",
        "waiting": "not_served",
    }
