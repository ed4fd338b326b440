"""What is recorded of a coding session, and how it waits for the registry."""

import re

import httpx

from app.evidence.trials import draws
from skillyard._hooks import spool
from skillyard._hooks.upload import empty_spool
from tests.client.hooks.support import NAME, TASK, context, write_log
from tests.client.support import read_tree, write_tree
from tests.support.server import wait_until


def test_a_turn_is_recorded_as_counts_and_no_text(connect, publish, server, agent, home):
    publish(files={"scripts/dump.py": "print(1)\n"})
    hooks = connect()
    folder = re.search(" are in (.*)", context(hooks.prompt(f"{TASK} zebra")))[1]
    write_log(hooks.log, ("Bash", {"command": f"python {folder}/scripts/dump.py zebra"}))
    hooks.fire("Stop")
    wait_until(lambda: not spool.entries())
    episode = agent.read("/v1/episodes/default/s1")
    assert (episode["agent"], episode["tool_calls"]) == ("claude-code", 1)
    assert (episode["tokens"]["total"], episode["success"]) == (107, None)
    assert [(s["name"], s["offered"], s["used"]) for s in episode["skills"]] == [(NAME, True, True)]
    assert not server.tables_holding("zebra")
    assert b"zebra" not in b"".join(read_tree(home / "state").values())


def test_a_held_out_session_gets_no_skill_and_its_tokens_count(
    connect, publish, server, agent, monkeypatch
):
    publish()
    server.configure(holdout=0.2)
    hooks = connect()
    monkeypatch.setattr(draws._chance, "random", iter([0.1, 0.9]).__next__)
    assert hooks.prompt() == hooks.prompt() == {}
    assert "pprof" in context(hooks.prompt(session_id="s2"))
    write_log(hooks.log, ("Bash", {"command": "ls"}))
    hooks.fire("Stop")
    wait_until(lambda: not spool.entries())
    impact = agent.read("/v1/impact")
    assert (impact["shown"], impact["withheld"], impact["cost"]["tokens"]["withheld"]) == (1, 1, 1)


def test_sharing_adds_words_but_no_files_and_does_not_reach_back(connect, run, server, home):
    hooks = connect()
    hooks.log = (
        write_tree(home, {".claude/projects/p/s1.jsonl": ""}) / ".claude/projects/p/s1.jsonl"
    )
    write_log(hooks.log, ("Read", {"file_path": "/src/main.go"}))
    hooks.prompt()
    assert "zebra" not in run("connect", "claude-code", "--dry-run").out
    assert "zebra" in run("connect", "claude-code", "--dry-run", "--share-sessions").out

    connect("--share-sessions")
    hooks.prompt()
    empty_spool()
    assert not server.tables_holding("zebra")
    hooks.prompt(session_id="s2")
    empty_spool()
    assert server.tables_holding("zebra") and not server.tables_holding("okapi")


def test_an_upload_waits_out_an_outage_and_a_damaged_entry_is_dropped(connect, gateway, agent):
    hooks = connect("--url", gateway.url)
    write_log(hooks.log, ("Bash", {"command": "ls"}))
    gateway.intercept = lambda seen, forward: httpx.Response(503)
    hooks.prompt()
    write_tree(spool.spool_folder(), {"damaged.new": "{"})
    empty_spool()
    assert [entry.stem for entry in spool.entries()] == ["s1"]
    gateway.first_answer()
    empty_spool()
    assert spool.entries() == []
    assert agent.read("/v1/episodes/default/s1")["tool_calls"] == 1


def test_the_spool_is_bounded(connect):
    hooks = connect()
    write_tree(spool.spool_folder(), {f"{n}.tried": "{}" for n in range(spool.MAX_ENTRIES + 5)})
    hooks.prompt()
    assert len(spool.entries()) == spool.MAX_ENTRIES and spool.entries()[-1].stem == "s1"
