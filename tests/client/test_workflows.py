from pathlib import Path

from tests.retrieval.pull.scene import SECRET, call, serve_chain


def test_a_pull_brings_what_it_calls(run, client, reviewer):
    login, _, _ = serve_chain(reviewer)
    run("pull", "refund")
    assert SECRET in Path("log-in/workflow.json").read_text()
    assert [callee.action for callee in client.pull("refund").callees] == ["unchanged"] * 2

    newer = client.publish(name="log-in", description="Sign in.", body="", steps=[{"action": "go"}])
    reviewer.decide(dict(newer))
    client.pull("log-in")
    assert client.pull("refund").callees[1].path == Path(".pinned/1/log-in")
    assert SECRET not in Path("log-in/workflow.json").read_text()
    assert len(client.get_skill("refund", expand=True).steps) == 3

    reviewer.decide(login, "yank")
    assert "log-in@1, which is withdrawn" in run("pull", "refund", "--into", "fresh").err
    assert sorted(path.name for path in Path("fresh").iterdir()) == ["find-order", "refund"]


def test_an_export_imports_in_any_order_and_under_new_numbers(server, run, client, reviewer):
    for action in ("old", "new"):
        reviewer.serve("c-last", steps=[{"action": action}])
    reviewer.serve("b-middle", steps=[call("c-last", 2)])
    reviewer.serve("a-first", steps=[call("b-middle")])
    server.namespace("copy")
    run("export", "out")
    command = ("import", "out", "-n", "copy", "--approve", "--json")
    summary = run(*command).json
    assert (summary["created"], summary["repairs"]) == (3, {"calls_repinned": 1})
    assert client.get_skill("copy/a-first", expand=True).steps == [{"action": "new"}]
    assert run(*command).json["unchanged"] == 3
