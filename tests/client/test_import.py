import codecs
import gzip
import json
import lzma
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import httpx
import pytest

from skillyard._importing import batches
from tests.client.support import LEAK, json_lines, row, skill_md, write_tree

ROWS = json_lines(row("one", "Café “au lait”."), row("two"))


def history(client, name):
    versions = reversed(list(client.list_versions(name)))
    return [(client.get_skill(version).body.strip(), version.status) for version in versions]


def test_a_tree_of_folders(run, client):
    files = {
        "tree/a/SKILL.md": skill_md("a"),
        "tree/a/examples/inner/SKILL.md": skill_md("inner"),
        "tree/a/.git/HEAD": "ref",
        "tree/.claude/skills/b/skill.md": skill_md("b"),
        "tree/deep/From Folder/SKILL.md": "Just do it.",
        "tree/.git/c/SKILL.md": skill_md("c"),
        "tree/node_modules/d/SKILL.md": skill_md("d"),
        "tree/leaky/SKILL.md": skill_md("leaky"),
        "tree/README.md": "Our skills.",
        "outside/SKILL.md": skill_md("outside"),
    }
    write_tree(".", files)
    Path("tree/leaky/secret").symlink_to("../../outside/SKILL.md")
    Path("tree/elsewhere").symlink_to("../outside")
    Path("tree/deep/loop").symlink_to("..")
    Path("tree/a/alias.md").symlink_to("SKILL.md")

    summary = run("import", "tree", "--approve", "--json", exits=6).json
    assert [skill.name for skill in client.list_skills()] == ["a", "b", "from-folder"]
    paths = [file.path for file in client.get_skill("a").files]
    assert paths == ["SKILL.md", "alias.md", "examples/inner/SKILL.md"]
    refused = {refusal["source"]: refusal["code"] for refusal in summary["refusals"]}
    assert refused == {"tree/leaky": "unsafe_path", "tree/elsewhere": "link_not_followed"}
    assert summary["repairs"]["file_renamed"] == summary["repairs"]["name_derived"] == 1


def test_json_lines_however_they_were_saved(run, client):
    assert run("import", "-", "--approve", "--json", stdin=ROWS).json["created"] == 2
    assert client.get_skill("one").body.strip() == "Café “au lait”."
    forms = {
        "a.jsonl.xz": lzma.compress(ROWS),
        "b.jsonl.gz": gzip.compress(ROWS),
        "c.jsonl": codecs.BOM_UTF8 + ROWS.replace(b"\n", b"\r\n\r\n"),
        "d.jsonl": ROWS.decode().encode("utf-16"),
        "e.jsonl": ROWS.decode().encode("cp1252").rstrip(),
    }
    write_tree(".", forms)
    for name in forms:
        assert run("import", name.partition(".")[0], "--json").json["unchanged"] == 2, name


def test_rows_of_fields(run, client, server):
    server.namespace("team")
    script = {"path": "go.sh", "content": "true", "executable": True}
    fields = {"name": 2048, "description": "Play.", "body": "Slide.", "kind": "code", "stars": 5}
    rows = json_lines(fields | {"files": [script], "namespace": "team"})
    run("import", "-", stdin=rows)
    skill = client.get_skill("team/2048@1")
    assert (skill.kind, skill.files[1].executable) == ("code", True)
    run("import", "-", "-n", "default", stdin=rows)
    assert client.get_skill("2048@1").digest == skill.digest


def test_bad_rows_are_skipped_with_their_line_and_reason(run, client):
    rows = json_lines(
        row("first"),
        ["a list"],
        {"name": "no-text"},
        {"name": "empty", "description": "Do.", "body": "It.", "kind": "poem"},
        row("huge", "x" * 5_000_000),
        row("lost") | {"namespace": "absent"},
    )
    Path("rows.jsonl").write_bytes(rows + b'{"name": "cut\n' + json_lines(row("last")))
    out = run("import", "rows.jsonl", "--approve", exits=6).out
    assert [skill.name for skill in client.list_skills()] == ["first", "last"]
    reasons = {
        2: "not a JSON object",
        3: "`text`",
        4: "kind",
        5: "limit",
        6: "absent",
        7: "not JSON",
    }
    listed = [line for line in out.splitlines() if "rows.jsonl:" in line]
    for (number, reason), line in zip(reasons.items(), listed, strict=True):
        assert f"rows.jsonl:{number}: " in line and reason in line


def test_input_that_cannot_be_read_sends_nothing(run, client):
    files = {
        "good.jsonl": ROWS,
        "cut.jsonl.xz": lzma.compress(ROWS)[:-20],
        "list.json": json.dumps([row("a")], indent=2),
        "empty/README.md": "Nothing.",
    }
    write_tree(".", files)
    reasons = {"cut": "cut short", "list.json": "jq", "empty": "no skills", "absent": "not exist"}
    for path, reason in reasons.items():
        assert reason in run("import", "good", path, exits=6).err
    assert not list(client.list_pending())


def test_what_an_import_cannot_take_whole_is_explained(run):
    write_tree(".", {"a/SKILL.md": skill_md("a"), "a/go.sh": "true", "b/SKILL.md": skill_md("b")})
    assert "beside a/SKILL.md were not sent" in run("import", "a/SKILL.md", "b/SKILL.md").err
    assert "Repack" in run("import", shutil.make_archive("a", "xztar", "a"), exits=6).out


def test_a_token_that_cannot_do_it_stops_the_import_at_once(run, client, agent, reader):
    assert "reviewer" in run("import", "-", "--approve", stdin=ROWS, token=agent.token, exits=3).err
    run("import", "-", stdin=ROWS, token=reader.token, exits=3)
    run("import", "-", "-n", "absent", stdin=ROWS, exits=4)
    assert not list(client.list_pending())


def test_flagged_skills_stay_pending_unless_asked(run, client):
    rows = json_lines(row("clean"), row("leaky", LEAK))
    out = run("import", "-", "--approve", stdin=rows).out
    assert "default/leaky@1" in out and "review approve --all --approve-flagged" in out
    assert [version.name for version in client.list_pending()] == ["leaky"]
    summary = run("import", "-", "--approve-flagged", "--json", stdin=rows).json
    assert (summary["created"], summary["statuses"]) == (0, {"approved": 2})


def test_a_folder_that_starts_hooks_stays_pending_unless_asked(run):
    files = {
        "plugin/SKILL.md": skill_md("plugin"),
        "plugin/hooks/hooks.json": '{"hooks": {}}',
        "inline/SKILL.md": skill_md("inline", body="It is !`date`."),
    }
    write_tree("tree", files)
    summary = run("import", "tree", "--approve", "--json").json
    assert [(v["skill"], v["rules"]) for v in summary["flagged"]] == [
        ("default/plugin@1", ["hooks_or_servers"])
    ]
    assert summary["approved_with_wider_permissions"] == ["default/inline@1"]
    assert run("import", "tree", "--approve-flagged", "--json").json["statuses"] == {"approved": 2}


def test_rows_of_one_name_keep_their_order_and_are_imported_once(run, client):
    bodies = ["A.", "B.", "A.", "C.", "D."]
    rows = [row("same", body) for body in bodies]
    run("import", "-", "--approve", stdin=json_lines(*rows[:2]))
    for created in (3, 0):
        ran = run("import", "-", "--approve", "--json", stdin=json_lines(*rows))
        assert ran.json["created"] == created
        assert history(client, "same") == [(body, "approved") for body in bodies]


def test_folders_that_share_a_name_are_imported_once(run, client):
    write_tree("tree", {"a/SKILL.md": skill_md("Same One"), "b/SKILL.md": skill_md("'same-one'")})
    assert [run("import", "tree", "--json").json["created"] for _ in range(2)] == [2, 0]


@pytest.mark.parametrize("options", [(), ("--mirror", "--take-over")])
def test_a_skill_keeps_its_name_when_a_namesake_joins_it(run, client, options):
    write_tree("tree", {"mail/setup/SKILL.md": skill_md("setup", "Log in.", "Set up mail.")})
    run("import", "tree", "--approve")
    write_tree("tree", {"mail/setup/SKILL.md": skill_md("setup", "Sign in.", "Set up mail.")})
    write_tree("tree", {"chat/setup/SKILL.md": skill_md("setup", "Add a bot.", "Join a chat.")})
    for _ in range(2):
        run("import", "tree", "--approve", *options)
        served = {skill.name: (skill.version, skill.description) for skill in client.list_skills()}
        assert served == {"setup": (2, "Set up mail."), "chat-setup": (1, "Join a chat.")}


def test_an_edit_is_imported_though_a_later_skill_has_a_like_name(run, client):
    for edit in ("Old.", "New."):
        texts = [f"# Logs\n\n{edit}", "# Tea\n\nBrew.", skill_md("C++", edit), skill_md("C#")]
        run("import", "-", "--approve", stdin=json_lines(*({"text": text} for text in texts)))
    assert [client.get_skill(name).body.split()[-1] for name in ("logs", "c")] == ["New.", "New."]


def test_archives_of_one_skill_keep_their_order_and_are_imported_once(run, client):
    for body in "ABC":
        write_tree(body, {"top/SKILL.md": skill_md("same", body), "top/a/SKILL.md": skill_md(body)})
    paths = [shutil.make_archive("A", "zip", "A"), shutil.make_archive("B", "gztar", "B"), "C"]
    for _ in range(2):
        run("import", *paths)
        assert history(client, "same") == [(body, "pending") for body in "ABC"]


def test_going_back_to_earlier_content_is_a_new_version(run, client):
    for body in ("A.", "B.", "A."):
        assert "1 new" in run("import", "-", stdin=json_lines(row("one", body))).out


@pytest.mark.parametrize(
    ("stop", "keep_journal"),
    [(signal.SIGINT, True), (signal.SIGKILL, True), (signal.SIGKILL, False)],
)
def test_a_stopped_import_goes_on(run, client, gateway, monkeypatch, tmp_path, stop, keep_journal):
    rows = [row("a"), row("twice", "1"), row("b"), row("twice", "2"), row("c"), row("d")]
    Path("rows.jsonl").write_bytes(json_lines(*rows))
    monkeypatch.setenv("SKILLYARD_URL", gateway.url)
    arguments = ["import", "rows.jsonl", "--approve", "--jobs", "1", "--json"]
    stopped = threading.Event()

    def stop_once_c_is_stored(seen, forward):
        reply = forward()
        if b'"name": "c"' in seen.body and not stopped.is_set():
            os.kill(process.pid, stop)
            stopped.wait(30)
        return reply

    gateway.intercept = stop_once_c_is_stored
    command = [sys.executable, "-m", "skillyard", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        err = process.communicate(timeout=60)[1]
    stopped.set()
    if stop == signal.SIGINT:
        assert (process.returncode, err) == (130, "Stopped after 2 of 6. Run it again to go on.\n")
    if not keep_journal:
        shutil.rmtree(tmp_path / "state")
    client.review("b@1", "reject")

    summary = run(*arguments).json
    assert (summary["created"], summary["resumed"]) == (0, 1 if keep_journal else 0)
    assert summary["statuses"] == {"approved": 4, "rejected": 1}
    assert history(client, "twice") == [("1", "approved"), ("2", "approved")]
    assert not list(client.list_pending())
    assert not list((tmp_path / "state/skillyard/imports").iterdir())


def test_a_server_that_goes_away_stops_the_import(run, gateway, monkeypatch):
    monkeypatch.setenv("SKILLYARD_URL", gateway.url)
    monkeypatch.setattr(batches, "MAX_SKILLS", 1)
    gateway.intercept = lambda seen, forward: (
        httpx.Response(502) if b'"name": "two"' in seen.body else forward()
    )
    assert "Stopped after 1 of 2" in run("import", "-", "--jobs", 1, stdin=ROWS, exits=7).err
    gateway.first_answer()
    assert "1 new, 1 from an earlier run" in run("import", "-", stdin=ROWS).out


def test_a_batch_gives_each_skill_the_result_that_it_would_get_alone(run, client, gateway):
    client.publish_markdown(skill_md("stale", "First."))
    text = "Turn the logs over every night, and keep a week of them."
    run("import", "-", stdin=json_lines(row("logs", text), row("logs-too", text)))
    assert "logs" in [other.name for other in client.get_skill("logs-too@1").similar]

    rows = json_lines(row("a"), row("stale", "Second.") | {"base_version": 0}, row("b"))
    summary = run("import", "-", "--json", stdin=rows, exits=6).json
    assert [refusal["code"] for refusal in summary["refusals"]] == ["stale_base_version"]
    assert (summary["created"], len(history(client, "stale"))) == (2, 1)


def test_a_batch_that_a_proxy_finds_too_large_is_halved(run, gateway, monkeypatch):
    monkeypatch.setenv("SKILLYARD_URL", gateway.url)
    gateway.intercept = lambda seen, forward: (
        httpx.Response(413) if seen.body.count(b"media_type") > 1 else forward()
    )
    assert "2 new" in run("import", "-", stdin=ROWS).out


def test_publishing_says_when_a_version_will_not_be_served(run, client):
    names = ("merged", "pinned", "retired")
    run("import", "-", "--approve", stdin=json_lines(*map(row, (*names, "kept"))))
    client.merge("merged", into="kept")
    client.pin("pinned@1")
    client.retire("retired")
    rows = json_lines(*(row(name, "Edited.") for name in (*names, "kept")))
    unserved = run("import", "-", "--approve", "--json", stdin=rows).json["not_served"]
    for name, version in zip(names, unserved, strict=True):
        assert f"Version 2 will not be served: {name} " in version["reason"]
    write_tree("pinned", {"SKILL.md": skill_md("pinned", "Again.")})
    assert "warning: Version 3 will not be served: pinned is pinned" in run("publish", "pinned").out
