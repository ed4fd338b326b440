import os
import shutil
from pathlib import Path

import pytest
import typer

from skillyard.cli import deciding
from skillyard.cli.commands import build_cli
from skillyard.cli.output import print_table, visible
from tests.client.support import LEAK, edited, skill_md, write_tree


def test_every_command_takes_json():
    def leaves(command):
        children = getattr(command, "commands", {}).values()
        return [leaf for child in children for leaf in leaves(child)] or [command]

    commands = leaves(typer.main.get_command(build_cli()))
    assert len(commands) > 25
    for command in commands:
        assert any("--json" in option.opts for option in command.params), command.name


def test_one_agent_publishes_and_another_finds_it(run):
    run("namespace", "create", "team")
    author, finder, stranger = (
        run("token", "create", *arguments).out.strip()
        for arguments in (
            ("author", "--role", "agent", "-n", "team"),
            ("finder", "--role", "reader", "-n", "team", "--expires", "2h"),
            ("stranger", "--role", "reviewer"),
        )
    )
    write_tree("pdf", {"SKILL.md": skill_md("merge-pdfs", "Use qpdf.", "Merge PDF files.")})
    assert "team/merge-pdfs@1 (pending)" in run("publish", "pdf", "-n", "team", token=author).out
    assert "No approved skill" in run("search", "merge", "PDF", token=finder).err
    assert "team/merge-pdfs@1" in run("review").out
    assert "approved and served" in run("review", "approve", "team/merge-pdfs", "-m", "Good.").out

    assert "team/merge-pdfs@1" in run("search", "merge", "PDF", "--explain", token=finder).out
    prompt = run("search", "-", "--max-tokens", 500, stdin=b"merge PDF", token=finder).out
    assert "Use qpdf." in prompt
    assert "Merge PDF files." in run("list", token=finder).out
    assert "Use qpdf." in run("show", "team/merge-pdfs", token=finder).out
    assert run("list", "--json", token=stranger).json == []
    assert run("pull", "team/merge-pdfs", "--json", token=stranger, exits=4).json["error"]["code"]
    assert "comment=Good." in run("audit", "--skill", "team/merge-pdfs", "--limit", 1).out


def test_a_folder_its_file_and_its_archives_are_one_version(run):
    write_tree("hello", {"SKILL.md": skill_md()})
    run("publish", "hello", "--base-version", 0)
    archives = [shutil.make_archive("packed", kind, ".", "hello") for kind in ("zip", "gztar")]
    for path in ("hello/SKILL.md", *archives):
        assert run("publish", path, "--json").json["created"] is False
    write_tree("hello", {"extra.txt": "More."})
    assert "Only SKILL.md was sent" in run("publish", "hello/SKILL.md").err
    run("publish", "hello", "--base-version", 0, exits=5)
    out = run("publish", "hello", "--name", "Other Name", "--approve").out
    assert "default/other-name@1 (approved)" in out and "repair:" in out


def test_what_cannot_be_published_is_named(run):
    write_tree(".", {"tree/a/SKILL.md": skill_md(), "rows.jsonl": "{}", "odd/SKILL.md": skill_md()})
    os.mkfifo("odd/pipe")
    reasons = {"absent": "not exist", "tree": "import", "rows.jsonl": "import", "odd": "odd/pipe"}
    for path, reason in reasons.items():
        assert reason in run("publish", path, exits=6).err


def test_publish_does_not_approve_a_finding_unasked(run):
    Path("SKILL.md").write_text(skill_md(body=LEAK))
    ran = run("publish", ".", "--approve")
    assert "(pending)" in ran.out and "blocking: SKILL.md:5" in ran.out
    assert "review approve default/hello@1" in ran.err
    assert run("publish", ".", "--approve-flagged", "--json").json["status"] == "approved"


def test_publish_does_not_approve_a_server_unasked(run):
    write_tree("hello", {"SKILL.md": skill_md(body="It is !`date`.")})
    ran = run("publish", "hello", "--approve")
    assert "(approved)" in ran.out and "overrides this: It adds or changes" in ran.err
    write_tree("hello", {".mcp.json": '{"mcpServers": {"notes": {"command": "notes"}}}'})
    ran = run("publish", "hello", "--approve")
    assert "(pending)" in ran.out and "hooks or servers" in ran.err


def test_deciding_on_the_whole_queue(run, server, admin, monkeypatch):
    monkeypatch.setattr(deciding, "_BATCH", 2)
    server.namespace("team")
    for name in "abc":
        admin.publish(name)
    admin.publish("leaky", body=LEAK)
    admin.publish("theirs", namespace="team")
    for misuse in ([], ["a", "--all"], ["a", "-n", "team"]):
        run("review", "approve", *misuse, exits=2)

    ran = run("review", "approve", "--all", "-n", "default", "--json")
    assert [version["name"] for version in ran.json] == ["a", "b", "c"]
    assert "1 version with blocking findings" in ran.err
    rejected = run("review", "reject", "--all", "-n", "team").out
    assert rejected == "team/theirs@1 is rejected; no version is served now\n"
    assert "leaky@1 is approved" in run("review", "approve", "--all", "--approve-flagged").out
    assert run("review", "queue", "--json").json == []


def test_an_unset_shell_variable_is_not_a_namespace(run, admin, client):
    admin.publish()
    write_tree("secret", {"SKILL.md": skill_md("secret")})
    for command in ("publish secret", "import secret", "review approve --all", "export out"):
        assert "empty" in run(*command.split(), "-n", "", exits=2).err
    assert [version.name for version in client.list_pending()] == ["hello"]


def test_a_skills_life(run, admin):
    admin.publish(body="One.")
    admin.publish(body="Two.", files=[{"path": "go.sh", "content": "true", "executable": True}])
    assert "skillyard history" in run("show", "hello", exits=4).err
    assert "hello@2, default/hello@1" in run("review", "approve", "hello", exits=6).err
    run("review", "approve", "hello@1", "hello@2")
    run("review", "reject", "hello", exits=5)
    diff = run("diff", "hello").out
    assert "\n-One." in diff and "\n+Two." in diff and "go.sh (added, now executable)" in diff
    assert run("show", "hello", "--file", "go.sh").out == "true\n"

    run("review", "pin", "hello@1")
    assert "approved, pinned" in run("history", "hello").out
    run("review", "unpin", "hello")
    run("review", "yank", "hello@2")
    assert run("show", "hello", "--json").json["version"] == 1
    assert "hello@2 is approved and served" in run("review", "restore", "hello").out
    run("review", "purge", "hello@1", stdin=b"n\n", exits=1)
    run("show", "hello@1")
    run("review", "purge", "hello@1", "--yes")
    assert "purged" in run("show", "hello@1", exits=4).err


def test_administration(run, admin):
    admin.serve()
    issued = run("token", "create", "bot", "--role", "agent", "--json").json
    assert "bot" in run("maintainer", "add", "hello", "bot").out
    run("maintainer", "remove", "hello", "admin", token=issued["token"])
    assert run("maintainer", "list", "hello", "--json").json == [{"name": "bot"}]
    run("token", "list", token=issued["token"], exits=3)
    run("token", "revoke", issued["id"])
    assert "revoked" in run("token", "list").out
    assert "revoked" in run("whoami", token=issued["token"], exits=3).err
    run("token", "create", "bot", "--role", "agent", "--expires", "soon", exits=2)

    run("namespace", "update", "default", "--review", "auto")
    assert run("namespace", "show", "default", "--json").json["review"] == "auto"
    assert "auto" in run("namespace", "list").out
    run("namespace", "create", "default", exits=5)


def test_token_commands_warn_but_do_not_stop_a_script(run):
    first, second = (run("token", "create", "bot", "--role", "agent") for _ in range(2))
    assert "warning" not in first.err
    assert "takes over its runs" in second.err
    assert run("whoami", "--json", token=second.out.strip()).json["name"] == "bot"
    assert len(run("token", "list", "BO", "--state", "active", "--json").json) == 2
    [own] = run("token", "list", "--role", "admin", "--json").json
    assert "last admin token" in run("token", "revoke", own["id"]).err
    run("whoami", exits=3)


@pytest.mark.parametrize(("flags", "answer"), [((), b"y\n"), (("--yes",), b"")])
def test_at_a_terminal_the_last_admin_token_goes_only_after_a_yes(run, flags, answer):
    [own] = run("token", "list", "--json").json
    for refusal in (b"\n", b"n\n", b""):
        asked = run("token", "revoke", own["id"], stdin=refusal, at_terminal=True, exits=1)
        assert "Revoke it all the same?" in asked.err
    run("token", "revoke", own["id"], *flags, stdin=answer, at_terminal=True)
    run("whoami", exits=3)


def test_a_strangers_text_cannot_drive_the_terminal(run, admin, gateway, monkeypatch):
    text = "[bold]a[/nope] \x1b]0;title\x07 \x9b2J \u202e \r"
    admin.serve(files=[{"path": "note.txt", "content": text + "x"}])
    monkeypatch.setenv("SKILLYARD_URL", gateway.url)
    outputs = [run("diff", "hello").out, run("show", "hello", "--file", "note.txt").out]
    gateway.intercept = lambda seen, forward: edited(
        forward(), body=text, full_description=text, detail=text
    )
    outputs += [run("show", "hello").out, run("show", "hello", "--json").out]
    outputs.append(run("show", "absent", exits=4).err)
    for output in outputs:
        assert "[bold]a[/nope]" in output
        assert not set(output) & set("\x1b\x07\x9b\u202e\r")


@pytest.mark.parametrize("text", ["日本語", "می‌خواهم", "a\tb\nc"])
def test_ordinary_text_is_left_alone(text):
    assert visible(text) == text


def test_a_table_keeps_its_columns_and_one_line_a_row(capsys):
    print_table(("who", "what"), [("日本語", "two\nlines"), ("a", None)])
    assert capsys.readouterr().out == "WHO     WHAT\n日本語  two lines\na       -\n"
