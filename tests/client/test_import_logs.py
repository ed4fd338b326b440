import json

from tests.client.logs import Claude, Codex, write_log
from tests.client.support import LEAK, skill_md, write_tree


def test_a_folder_of_logs_gives_an_episode_for_each_coding_session(run, client):
    write_log("logs/shop/s1.jsonl", [*Claude().user(f"Fix it. {LEAK}").bash("ls").rows, "{oops"])
    child = Claude(isSidechain=True, agentId="a").user("Look").bash("make")
    write_log("logs/shop/s1/subagents/agent-a.jsonl", child.rows)
    write_log("logs/shop/empty.jsonl", [{"type": "summary", "summary": "Nothing"}])
    write_log("logs/2026/03/01/rollout.jsonl", Codex().user("Ship it").tokens(100, 100).rows)

    ran = run("import", "logs")
    assert "2 episodes" in ran.out
    assert "no contents of files" in ran.err
    assert "s1.jsonl:4" in ran.err
    claude, codex = client.get_episode("s1"), client.get_episode("c1")
    assert (claude.agent, claude.step_count, claude.tokens.total) == ("claude-code", 2, 2220)
    assert claude.task.startswith("Fix it.")
    assert LEAK not in claude.model_dump_json()
    assert (codex.task, codex.success, codex.expects_outcome) == ("Ship it", None, False)


def test_only_a_log_that_has_grown_is_sent_again(run, client, gateway, monkeypatch):
    monkeypatch.setenv("SKILLYARD_URL", gateway.url)
    log = Claude().user("Go").bash("ls").add("cost-state", totalCostUSD=0.1 + 0.2)
    write_log("old.jsonl", log.rows)
    assert run("import", "old.jsonl", "--json").json["created"] == 1
    write_log("new.jsonl", log.user("More").bash("make").rows)
    assert run("import", "new.jsonl", "--json").json["updated"] == 1

    gateway.seen.clear()
    summary = run("import", "new.jsonl", "old.jsonl", "--json").json
    assert (summary["unchanged"], len(summary["warnings"])) == (2, 1)
    assert {seen.method for seen in gateway.seen} == {"GET"}
    assert [step.subtask for step in client.get_episode("s1").steps] == ["1", "2"]


def test_a_dry_run_prints_what_would_be_sent(run, client):
    write_log("log.jsonl", Claude().user("Go").bash("ls").rows)
    printed = run("import", "log.jsonl", "--dry-run").out
    assert json.loads(printed)["task"] == "Go"
    assert list(client.list_episodes()) == []

    run("import", "-", stdin=printed.encode())
    assert run("import", "log.jsonl", "--json").json["unchanged"] == 1


def test_joined_logs_stay_apart(run, client):
    rows = Codex("a").user("One").rows + Codex("b").user("Two").rows
    run("import", write_log("both.jsonl", rows))
    assert {each.id: each.task for each in client.list_episodes()} == {"a": "One", "b": "Two"}


def test_the_home_of_codex_gives_its_logs_and_not_its_bundled_skills(run, client):
    write_tree("codex", {"skills/.system/hello/SKILL.md": skill_md()})
    write_log("codex/sessions/2026/03/01/rollout-a.jsonl", Codex("a").user("One").rows)
    run("import", "codex")
    assert [each.task for each in client.list_episodes()] == ["One"]
    assert list(client.list_pending()) == []

    write_tree("codex", {"skills/mine/SKILL.md": skill_md("mine")})
    assert "codex/sessions." in run("import", "codex").err


def test_an_episode_is_shown_with_its_turns_and_results(run):
    steps = [
        {"subtask": "1", "observation": "Mend it", "action": "ls", "result": "Exit code 0"},
        {"subtask": "1", "action": {"name": "shell", "arguments": {"command": "make"}}},
        {"subtask": "2", "observation": "Again", "action": "make", "result": "Error\nno rule"},
    ]
    run("import", "-", stdin=json.dumps({"id": "e", "task": "Mend it", "steps": steps}).encode())
    assert run("episode", "show", "e").out.partition("\n\n")[2].splitlines() == [
        "Sub-task 1",
        "      > Mend it",
        "   1. ls",
        "      = Exit code 0",
        '   2. shell command="make"',
        "",
        "Sub-task 2",
        "      > Again",
        "   3. make",
        "      = Error no rule",
    ]


def test_episodes_that_hold_only_counts_can_be_left_out(run, client):
    client.record_episode("counts", agent="codex", project="shop")
    client.record_episode("whole", task="Mend it", steps=[{"action": "ls"}])
    assert "(codex in shop)" in run("episode", "list").out
    assert [each["id"] for each in run("episode", "list", "--with-steps", "--json").json] == [
        "whole"
    ]
    assert [each.id for each in client.list_episodes(has_steps=False)] == ["counts"]


def test_logs_in_a_tree_of_skills_are_sent_only_when_named(run, client):
    write_tree("claude", {"skills/hello/SKILL.md": skill_md()})
    write_log("claude/projects/shop/s1.jsonl", Claude().user("Private").reply().rows)

    assert "were not sent" in run("import", "claude").err
    assert list(client.list_episodes()) == []
    assert run("import", "claude/skills", "claude/projects", "--json").json["created"] == 1
