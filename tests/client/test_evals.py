import json
from pathlib import Path

import pytest

from skillyard._evaluating import endpoint
from skillyard._evaluating.workspace import fresh_workspace
from skillyard._hooks.connections import find_connection, save_connections
from tests.client.support import write_tree
from tests.support.chat_endpoint import Raw
from tests.support.evals import (
    DESCRIPTION,
    HARMFUL,
    HELPFUL,
    HIDDEN,
    USELESS,
    evals_file,
    model,
    port_cases,
)
from tests.support.server import Server

# It prints all that it was given and all that it can find.
NOSY = """#!/bin/sh
cat; echo; echo "token=$SKILLYARD_TOKEN"
find -L . "$HOME/.claude" -type f | sort | while read -r path; do echo "$path"; cat "$path"; done
echo made > made.txt
"""


def ports(body, *more_checks, cases=None, **files):
    files |= {
        "SKILL.md": f"---\nname: ports\ndescription: {DESCRIPTION}\n---\n{body}\n",
        "evals/evals.json": evals_file(cases or port_cases(*more_checks))["content"],
    }
    return write_tree("ports", files)


@pytest.fixture
def evaluate(run, chat_endpoint, monkeypatch):
    monkeypatch.setattr(endpoint, "FIRST_WAIT_SECONDS", 0)
    options = "--endpoint", chat_endpoint.url, "--runs", 1, "--jobs", 4
    return lambda *arguments, **expected: run("eval", *options, *arguments, **expected)


def test_a_helpful_a_useless_and_a_harmful_skill_are_told_apart(evaluate, chat_endpoint, run):
    for body, knows, verdict, lift, exits in (
        (USELESS, 3, "unclear", 0, 0),
        (HARMFUL, 6, "hurts", -1, 1),
        (HELPFUL, 0, "helps", 1, 0),
    ):
        chat_endpoint.reply(model(knows))
        folder = ports(body, "The ports skill was used", "Runs netstat")
        result = evaluate(folder, "--json", exits=exits).json
        assert [(each["verdict"], each["lift"]) for each in result["comparisons"]] == [
            (verdict, lift)
        ]
        assert result["left_out"] == {"uses_skill": 6, "needs_tools": 6}
        assert result["model"] != "default"
    assert not any(HIDDEN in json.dumps(asked.body) for asked in chat_endpoint.asked)

    assert "Its evals have 6 cases" in run("test", folder, exits=1).out
    run("publish", folder)
    shown = run("evals", "ports").out
    assert "Better than no skill." in shown
    assert "100% against 0%, lift +100 (95%: +77 to +100)" in shown
    assert "The author's eval, run by admin" in shown


def test_an_outage_or_a_bad_judge_is_no_failure_and_the_run_resumes(evaluate, chat_endpoint):
    folder = ports(HELPFUL, "Names a port")
    chat_endpoint.reply(Raw(503))
    down = evaluate(folder, "--json", exits=7)
    assert "failed in a row" in down.err
    assert (down.json["passed"], down.json["comparisons"]) == (None, [])

    chat_endpoint.reply(lambda asked: "Fine!" if "<work>" in asked.material else model()(asked))
    unjudged = evaluate(folder, exits=7)
    assert "No result: only 0 of 12" in unjudged.out
    assert "12 errors: The judge's reply is not as asked" in unjudged.err

    chat_endpoint.asked.clear()
    chat_endpoint.reply(model())
    done = evaluate(folder, "--json").json
    assert (done["id"], done["passed"]) == (down.json["id"], True)
    assert all("<work>" in asked.material for asked in chat_endpoint.asked)


def test_an_endpoints_refusal_names_its_cause_but_not_the_key(evaluate, chat_endpoint):
    folder = ports(HELPFUL, cases=port_cases(count=1))
    chat_endpoint.reply(Raw(404, {"error": {"message": "No model qwen9."}}))
    assert "answered 404. No model qwen9." in evaluate(folder, exits=7).err
    chat_endpoint.reply(Raw(401, {"error": "Wrong key xsecret."}))
    refused = evaluate(folder, exits=7).err
    assert ("SKILLYARD_CHAT_API_KEY" in refused, "xsecret" in refused) == (True, False)


def test_a_script_that_only_mentions_the_placeholder_gets_the_prompt_as_input(run):
    (case,) = cases = port_cases(count=1)
    agent = "sh -c 'cat # {prompt}'"
    result = run("eval", ports(HELPFUL, cases=cases), "--agent", agent, "--runs", 1, "--json").json
    assert {each["output"] for each in result["cases"][0]["attempts"]} == {case["prompt"]}


def test_a_budget_is_kept(run):
    printed = json.dumps({"result": "7101", "tokens": 100, "cost_usd": 0.25})
    arguments = "eval", ports(HELPFUL), "--agent", f"echo '{printed}'", "--jobs", 8, "--json"
    first = run(*arguments, "--max-cost", 1.1, exits=7)
    assert (first.json["graded"], first.json["spent_usd"]) == (4, 1)
    assert "$0.25 of about $9.00" in first.err
    assert run(*arguments, "--max-tokens", 250, exits=7).json["graded"] == 6
    silent = run("eval", "ports", "--agent", "echo 7101", "--max-cost", 5, exits=7)
    assert "does not report" in silent.err


def test_a_command_gets_the_inputs_and_in_one_arm_the_skill_and_nothing_else(run, home):
    (case,) = port_cases(count=1)
    folder = ports(
        HELPFUL, cases=[case | {"files": ["evals/files/a.txt"]}], **{"evals/files/a.txt": "input"}
    )
    run("publish", folder, "--approve")
    run("pull", "ports", "--into", home / ".claude/skills")
    write_tree(home / ".claude", {"settings.json": "own settings"})
    Path("nosy.sh").write_text(NOSY)

    result = run("eval", folder, "--agent", "sh nosy.sh", "--runs", 1, "--json").json
    outputs = {each["arm"]: each["output"] for each in result["cases"][0]["attempts"]}
    assert (result["agent"], result["comparisons"][0]["lift"]) == ("sh nosy.sh", 1)
    for output in outputs.values():
        assert all(part in output for part in (case["prompt"], "./a.txt\ninput", "own settings"))
        assert not any(part in output for part in (HIDDEN, "made.txt", "test-admin-token"))
    assert "SKILL.md" not in outputs["without"]


def test_a_command_that_fails_or_hangs_is_an_error(run):
    folder = ports(HELPFUL, cases=port_cases(count=1))
    options = "--runs", 1, "--timeout", 0.2
    assert "took over 0.2 s" in run("eval", folder, "--agent", "sleep 60", *options, exits=7).err
    assert "exited with 1" in run("eval", folder, "--agent", "false", *options, exits=7).err
    assert "no program" in run("eval", folder, "--agent", "no-such-agent", exits=6).err


def test_hooks_and_the_mcp_bridge_are_off_in_an_evals_folder():
    save_connections([{"agent": "codex", "project": None}], {})
    with fresh_workspace() as space:
        assert find_connection("codex", space.folder) is None
    assert find_connection("codex", Path.cwd())


def test_publishing_and_importing_wait_for_routing(server, run, client):
    server.configure(review="auto")
    prompt = "Rotate the nginx access logs every night and compress the old ones"
    skill = "---\nname: {}\ndescription: {}.\n---\n{}.\n".format
    together = {
        "a/SKILL.md": skill("rotate-nginx-logs", prompt, prompt),
        "b/SKILL.md": skill("rotate-logs", "Rotate and compress log files", "Use logrotate"),
        "b/evals/evals.json": evals_file([{"prompt": prompt}])["content"],
    }
    with Server(server.registry, with_worker=True):
        summary = run("import", write_tree("more", together), "--json").json
        body = "Read the old nginx access logs."
        near = client.publish(name="visitors", description="Count a site's visitors.", body=body)
    assert (near.status, client.get_evals(near).routing.state) == ("approved", "done")
    assert [each["rules"] for each in summary["flagged"]] == [["takes_prompts"]]
    assert client.get_evals("rotate-nginx-logs@1").routing.takes_from == ["rotate-logs"]
