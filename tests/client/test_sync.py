import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from skillyard import InvalidInput
from skillyard._syncing.apply import alone_in
from skillyard._syncing.lock import Lock
from tests.client.support import read_tree, skill_md, write_tree
from tests.retrieval.pull.scene import serve_chain

SKILLS = Path("skills")
LOCK = SKILLS / "skillyard.lock"
TOOL = {"path": "bin/é.sh", "content": "echo hi\n", "executable": True}


@pytest.fixture
def sync(run, reader):
    def sync(*arguments, exits=0, token=reader.token):
        """What happened to each skill that was not simply in step."""
        ran = run("sync", "./skills", *arguments, "--json", exits=exits, token=token).json
        if "error" in ran:
            return ran["error"]["code"]
        return {row["name"]: row["action"] for row in ran["skills"] if row["action"] != "unchanged"}

    return sync


def entries():
    return sorted(path.name for path in SKILLS.iterdir())


def locked():
    return {entry["name"]: entry["version"] for entry in json.loads(LOCK.read_text())["skills"]}


@pytest.fixture
def first(admin):
    """Six served versions by name, and a folder that already has two skills of the user's own."""
    first = {name: admin.serve(name, files=[TOOL]) for name in "abcdef"}
    admin.publish("waiting")
    write_tree(SKILLS, {"mine/SKILL.md": "Mine.", "f/SKILL.md": "Also mine."})
    return first


def test_following_a_namespace_installs_around_the_users_own_folders(sync, first):
    assert sync(exits=6) == "nothing_to_sync"
    planned = sync("-n", "default", "--dry-run", exits=5)
    assert entries() == ["f", "mine"]
    expected = dict.fromkeys("abcde", "installed") | {"f": "skipped"}
    assert sync("-n", "default", "--force", exits=5) == planned == expected
    assert os.access(SKILLS / "a/bin/é.sh", os.X_OK)
    assert sync("--remove", "f") == {}


@pytest.fixture
def changed(sync, admin, client, first):
    """A synced folder, after which both the registry and the user have changed skills."""
    sync("-n", "default", "--force", exits=5)
    sync("--remove", "f")
    admin.serve("a", body="Better.")
    admin.serve("d", body="Better.")
    admin.decide(first["b"], "yank")
    admin.decide(first["c"], "quarantine")
    admin.decide(first["e"], "quarantine")
    client.review_experience("a", client.report("a", note="Wave as well.").id, "approve")
    write_tree(SKILLS, {"d/SKILL.md": "Edited.", "e/SKILL.md": "Edited.", "b/.DS_Store": ""})
    write_tree(SKILLS, {f"{name}/.env": "A=1" for name in "acd"})


def test_a_sync_follows_revisions_and_withdrawals_but_keeps_edits(sync, run, changed):
    expected = {"a": "updated", "b": "removed", "c": "removed", "d": "kept", "e": "removed"}
    assert sync("--dry-run", exits=5) == sync(exits=5) == expected
    assert locked() == {"a": 2, "d": 1}
    assert "Better." in (SKILLS / "a/SKILL.md").read_text()
    assert "Wave as well." in (SKILLS / "a/LESSONS.md").read_text()
    assert "default/d@2: it has local edits" in run("sync", SKILLS, exits=5).out
    assert entries() == ["a", "c", "d", "f", "mine", "skillyard.lock"]
    assert (read_tree(SKILLS / "c"), (SKILLS / "a/.env").read_text()) == ({".env": b"A=1"}, "A=1")
    assert read_tree("withdrawn-skills")["e/SKILL.md"] == b"Edited."


def test_force_discards_edits_and_unfollowing_does_not(sync, admin, first, changed):
    sync(exits=5)
    admin.decide(first["c"], "restore")
    assert sync("--force", "--no-memory") == {"c": "installed", "d": "updated"}
    assert not (SKILLS / "a/LESSONS.md").exists()
    assert all((SKILLS / name / ".env").exists() for name in "acd")
    shutil.rmtree(SKILLS / "c")
    write_tree(SKILLS, {"d/SKILL.md": "Edited."})
    assert sync() == {"c": "installed", "d": "kept"}

    assert sync("--remove", "default/*") == {"a": "removed", "c": "removed", "d": "kept"}
    assert locked() == {}
    assert entries() == ["a", "d", "f", "mine", "skillyard.lock"]
    assert read_tree(SKILLS / "a") == {".env": b"A=1"}
    assert read_tree(SKILLS / "f") == {"SKILL.md": b"Also mine."}


def test_a_clone_with_other_line_endings_has_no_edits(sync, admin, tmp_path):
    admin.serve("a", files=[TOOL])
    harmful = admin.serve("b", files=[TOOL])
    sync("a", "b")
    files = {path: text.replace(b"\n", b"\r\n") for path, text in read_tree(SKILLS).items()}
    write_tree(SKILLS, files | {"a/mine.txt": "Mine."})
    shutil.rmtree(tmp_path / "state")
    assert sync("--locked") == {}
    admin.serve("a", body="Better.")
    admin.serve("b")
    admin.decide(harmful, "quarantine")
    assert sync() == {"a": "updated", "b": "updated"}
    assert set(read_tree(SKILLS)) == {"a/SKILL.md", "a/mine.txt", "b/SKILL.md", "skillyard.lock"}


def test_an_added_file_is_never_overwritten(sync, admin):
    admin.serve()
    sync("hello")
    write_tree(SKILLS, {"hello/bin": "Mine."})
    admin.serve(files=[TOOL])
    assert sync(exits=5) == {"hello": "kept"}
    assert sync("--force") == {"hello": "updated"}
    assert read_tree("withdrawn-skills")["hello/bin"] == b"Mine."


def test_a_lock_that_lacks_a_followed_skill_says_so(run, admin, server):
    admin.serve()
    for followed in ("default/hello", "default/hello@1", "default/*"):
        write_tree(".", {LOCK: json.dumps({"registry": server.url, "follow": [followed]})})
        assert "hello@1 is followed, but is not in" in run("sync", SKILLS, "--locked").err


def test_named_skills_and_a_lock_that_is_shared(sync, server, admin, client):
    server.namespace("team")
    a, b, _ = (admin.serve(name) for name in "abc")
    assert sync("a", "tpyo", exits=4) == "skill_not_found"
    assert sync("a", "b@1", "c") == dict.fromkeys("abc", "installed")
    assert sync("--remove", "tpyo", exits=6) == "not_followed"
    shared = LOCK.read_bytes()
    second = admin.serve("a", body="Better.")
    admin.serve("b", body="Better.")

    shutil.rmtree(SKILLS / "a")
    assert sync("--locked") == {"a": "installed"}
    assert (LOCK.read_bytes(), "Better." in (SKILLS / "a/SKILL.md").read_text()) == (shared, False)
    assert sync() == {"a": "updated"}
    admin.decide(second, "quarantine")
    admin.decide(b, "yank")
    assert sync(token=admin.token) == {"a": "updated", "b": "removed"}
    assert locked() == {"a": 1, "c": 1}

    # A colleague's commit takes c out of the lock.
    theirs = Lock.read(SKILLS)
    theirs.follow.remove("default/c")
    theirs.skills.pop()
    theirs.save(SKILLS)
    assert sync("--locked") == {"c": "removed"}

    client.purge(client.get_skill("a"), reason="A leak.")
    assert sync("a") == {"a": "removed"}
    assert a["digest"] not in LOCK.read_text()

    admin.serve("b", body="The team's.", namespace="team")
    assert sync("-n", "default", "team/b", "--remove", "b", token=admin.token) == {
        "b": "installed",
        "c": "installed",
    }
    assert "The team's." in (SKILLS / "b/SKILL.md").read_text()


def test_a_workflow_brings_what_it_calls(sync, reviewer):
    login, _, _ = serve_chain(reviewer)
    reviewer.serve("log-in", steps=[{"action": "go"}])
    sync("refund")
    assert locked() == {"find-order": 1, "log-in": 1, "refund": 1}
    reviewer.serve("look-up")
    reviewer.post(
        "/v1/skills/default/find-order/merge", json={"into": "look-up"}
    ).raise_for_status()
    assert sync() == {}
    shutil.rmtree(SKILLS / "find-order")
    assert sync("--locked") == {"find-order": "installed"}
    reviewer.decide(login, "yank")
    assert sync() == {"log-in": "removed"}
    assert sync("--remove", "refund") == {"find-order": "removed", "refund": "removed"}


def test_only_the_registrys_own_word_removes_a_skill(sync, server, admin, gateway, monkeypatch):
    server.namespace("team")
    admin.serve()
    monkeypatch.setenv("SKILLYARD_URL", gateway.url)
    sync("hello")
    before = read_tree(SKILLS)

    assert sync(token="revoked", exits=3)
    stranger = server.user("reader", "stranger", ["team"])
    assert sync(token=stranger.token, exits=4) == "namespace_not_found"
    gateway.first_answer(httpx.Response(404, text="No such site."))
    assert sync(exits=4) == "http_404"
    with alone_in(SKILLS):
        assert sync(exits=5) == "folder_busy"
    monkeypatch.setenv("SKILLYARD_URL", server.url)
    gateway.seen.clear()
    assert sync(exits=5) == "other_registry"
    assert (read_tree(SKILLS), gateway.seen) == (before, [])
    assert sync("--switch-registry") == {}

    LOCK.write_text(LOCK.read_text().replace('"sha256:', '"sha256:0'))
    assert sync("--locked", exits=8) == "digest_mismatch"


def test_one_bad_download_does_not_stop_the_rest(sync, admin, gateway, monkeypatch):
    monkeypatch.setenv("SKILLYARD_URL", gateway.url)
    admin.serve("a")
    sync("-n", "default")
    admin.serve("a", body="Better.")
    admin.serve("b")
    cut = httpx.Response(200, content=b"PK")
    gateway.intercept = lambda seen, go: cut if "/a/versions/2/archive" in seen.path else go()
    assert sync(exits=8) == {"a": "failed", "b": "installed"}
    assert locked() == {"a": 1, "b": 1}
    assert "Say hello." in (SKILLS / "a/SKILL.md").read_text()


KILLED_SYNC = """
import os, sys
from skillyard.cli import main

def die(event, arguments):
    if event == sys.argv[1] and sys.argv[2] in str(arguments[0]):
        os._exit(9)

sys.addaudithook(die)
main(["sync", "./skills"])
"""


def test_a_killed_sync_leaves_whole_skills_and_is_not_forgotten(sync, admin):
    versions = [admin.serve(files=[TOOL])]
    sync("hello")
    moments = {
        ("open", "new/SKILL.md"): "Say hello.",
        ("os.rename", "/new"): None,
        ("os.remove", "old/SKILL.md"): "Take 3.",
    }
    for take, (moment, body) in enumerate(moments.items(), 1):
        versions.append(admin.serve(body=f"Take {take}.", files=[TOOL]))
        if body == "Take 3.":
            sync("--locked")
        assert subprocess.run([sys.executable, "-c", KILLED_SYNC, *moment]).returncode == 9
        files = read_tree(SKILLS / "hello")
        assert set(files) == ({"SKILL.md", TOOL["path"]} if body else set())
        assert not body or body.encode() in files["SKILL.md"]
    assert locked() == {"hello": 1}
    for version in versions:
        admin.decide(version, "quarantine")
    assert sync() == {"hello": "removed"}
    assert entries() == ["skillyard.lock"]


def test_agents_have_their_folders(run, admin, tmp_path, monkeypatch):
    admin.serve()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    for agent, folder in {
        "claude-code": ".claude",
        "codex": ".agents",
        "cursor": ".cursor",
    }.items():
        run("sync", agent, "hello")
        run("sync", agent, "hello", "--project")
        for root in (tmp_path, Path()):
            assert (root / folder / "skills/hello/SKILL.md").is_file()
    assert "./claude" in run("sync", "claude", "hello", exits=2).err


def test_an_export_is_read_back_with_the_same_digests(run, server, admin, client):
    server.namespace("copy")
    admin.serve("site-packages", files=[TOOL], kind="code", granularity="subtask")
    client.review(client.publish_markdown(skill_md("Né: Repaired!", description="a: b")), "approve")
    gone = admin.serve("gone")
    client.report("site-packages", note="Wave as well.")
    assert run("export", "out", "--json").json["counts"] == {"installed": 3}
    admin.decide(gone, "quarantine")
    assert run("export", "out", "--json").json["counts"] == {"removed": 1, "unchanged": 2}
    assert sorted(Path(path).name for path in read_tree("out")) == ["SKILL.md", "SKILL.md", "é.sh"]
    run("import", "out", "-n", "copy", "--approve")

    def served(namespace):
        skills = client.list_skills(namespace=namespace)
        return [(skill.name, skill.digest, skill.kind, skill.granularity) for skill in skills]

    assert served("copy") == served("default") != []
    run("export", "nowhere", "-n", "absent", exits=4)
    run("export", "nowhere", "-n", "copy/", exits=6)
    assert not Path("nowhere").exists()


def lock_text(name="a", **fields):
    entry = {"namespace": "default", "name": name, "version": 1, "digest": "sha256:0"}
    return json.dumps({"registry": "http://localhost", "skills": [entry], **fields}, indent=2)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_lock_saved_on_windows(encoding):
    write_tree(".", {LOCK: lock_text().replace("\n", "\r\n").encode(encoding)})
    assert str(Lock.read(SKILLS).skills[0].ref) == "default/a@1"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<<<<<<< HEAD\n" + lock_text(), "line 1"),
        (lock_text(".."), "skills.0.name"),
        (lock_text("a/b"), "skills.0.name"),
        (lock_text(follow=["a/b/c"]), "follow.0"),
        (lock_text(format=2), "upgrade"),
    ],
)
def test_a_damaged_lock_names_its_fault(text, cause):
    write_tree(".", {LOCK: text})
    with pytest.raises(InvalidInput, match=cause):
        Lock.read(SKILLS)


@pytest.mark.parametrize("followed", [("-n", "default"), ("a", "b")])
def test_a_skill_that_hurts_a_principal_leaves_its_folder_and_stays_in_the_lock(
    sync, run, server, admin, reader, agent, followed
):
    admin.serve("a")
    admin.serve("b")
    server.start_traffic("a")
    sync(*followed, token=agent.token)
    server.sql(
        "UPDATE trials SET alerted_at = now(), "
        "harmed_ids = ARRAY(SELECT id FROM principals WHERE name = 'agent')"
    )
    ran = run("sync", "./skills", "--json", token=agent.token).json
    assert [row["action"] for row in ran["skills"]] == ["removed", "unchanged"]
    assert "your own episodes did worse" in ran["warnings"][0]
    assert sync("--locked", token=agent.token) == sync(token=agent.token) == {}
    assert (entries(), locked()) == (["b", "skillyard.lock"], {"a": 1, "b": 1})

    colleague = run("sync", "./skills", "--locked", "--json", token=reader.token).json
    assert "a" in entries() and "some agents did worse" in colleague["warnings"][0]
    assert sync("--locked", token=agent.token) == {"a": "removed"}
    admin.post("/v1/skills/default/a/versions/1/restart-trial")
    assert sync(token=agent.token) == {"a": "installed"}
