from pathlib import Path

import pytest

LESSON = "Run it outside a transaction."


@pytest.fixture
def server(start_server):
    return start_server(with_worker=True)


def test_a_brief_is_read_claimed_and_answered(run, server, admin):
    admin.serve("add-index", files=[{"path": "old.txt", "content": "Old."}])
    tokens = [server.user("agent", name).token for name in ("one", "two")]
    for token in tokens:
        run("report", "add-index", "--outcome", "failure", "--note", LESSON, token=token)
    run("notes", "approve", "add-index", run("notes", "pending", "--json").json[0]["id"])
    assert "default/add-index@1" in run("brief", "list").out
    assert f"lesson: {LESSON}" in run("brief", "claim", "add-index", token=tokens[0]).out
    run("brief", "release", "add-index")

    assert "add-index@2 (pending)" in run("brief", "refine", "add-index").out
    assert f"reason: 2 agents reported this 2 times: {LESSON}" in run("show", "add-index@2").out
    assert "already revises" in run("brief", "refine", "add-index", exits=1).err

    run("pull", "add-index")
    Path("add-index/old.txt").rename("add-index/new.txt")
    run("brief", "revise", "add-index@1", "add-index", "-m", "Renamed.", token=tokens[1])
    assert [f["path"] for f in run("show", "add-index@3", "--json").json["files"]] == [
        "SKILL.md",
        "new.txt",
    ]


def test_skills_are_merged_retired_and_reinstated(run, admin):
    for name in ("first", "second"):
        admin.serve(name, body="Wave, smile, and then say hello to each guest by name.")
    assert "1 proposal" in run("curate", "run").out
    [proposal] = run("curate", "proposals", "--json").json
    run("curate", "accept", proposal["id"])
    assert "merged into first" in run("pull", "second").err
    assert Path("first/SKILL.md").exists()

    assert "in service" in run("curate", "reinstate", "second").out
    assert "merged into second" in run("curate", "merge", "first", "--into", "default/second").out
    assert "whole skill" in run("curate", "retire", "second@1", exits=2).err
    assert "is retired" in run("curate", "retire", "second").out
    run("namespace", "create", "shared", "--no-curation")
    assert "No trial" in run("curate", "promote", "second", "--to", "shared", exits=5).err


def test_webhooks_are_created_listed_and_deleted(run, server):
    secret = run("webhook", "create", server.url, "--event", "trial.alert").out
    assert secret.startswith("whsec_")
    [webhook] = run("webhook", "list", "--json").json
    run("webhook", "delete", webhook["id"])
    assert "No webhooks" in run("webhook", "list").err
