import json
from pathlib import Path

import pytest

from skillyard._sessions import rows
from skillyard._sessions.bodies import counts_body, shared_body
from skillyard._sessions.model import Signs, Tokens
from skillyard._sessions.read import read_session
from tests.client.logs import CWD, Claude, Codex, at, write_log

TRACEBACK = "Traceback (most recent call last):\nKeyError: 'a'"
TEXT = "CONTENTS"
SKILL = "/home/ana/.claude/skills/deflake"


def read(log, name="log.jsonl"):
    return read_session(write_log(name, getattr(log, "rows", log)))


def steps_of(log):
    return shared_body(read(log))["steps"]


def turns_of(session):
    return [(turn.prompt, len(turn.calls)) for turn in session.turns]


@pytest.mark.parametrize("agent", [Claude, Codex])
def test_both_agents_give_the_same_steps(agent):
    output = f"compiling\n{CWD}/cart.go:3:1: undefined: total\nFAIL\tshop"
    log = agent().user("<system-reminder>Be brief.</system-reminder>\nFix the cart")
    log.bash(f"cd {CWD}/api && go test ./...", 1, output).bash("ls /home/ana/bin", 0, "a b")
    body = shared_body(read(log.user("Thanks")))

    assert (body["task"], body["project"], body["tool_calls"]) == ("Fix the cart", "shop", 2)
    assert body["steps"] == [
        {
            "subtask": "1",
            "observation": "Fix the cart",
            "action": {"name": "shell", "arguments": {"command": "cd ./api && go test ./..."}},
            "result": "Error: Exit code 1\n./cart.go:3:1: undefined: total\nFAIL\tshop",
        },
        {
            "subtask": "1",
            "action": {"name": "shell", "arguments": {"command": "ls ~/bin"}},
            "result": "Exit code 0",
        },
        {
            "subtask": "2",
            "observation": "Thanks",
            "action": {"name": "respond", "arguments": {}},
            "result": None,
        },
    ]


@pytest.mark.parametrize(
    "command",
    [
        "cat > a <<'E'\nCONTENTS\nE\nmake",
        "cat <<-E | tee a\n\tCONTENTS $HOME\n\tE",
        "cat > a <<E\nCONTENTS",
        "cat <<A >a <<B\nCONTENTS\nA\nCONTENTS\nB",
        "cat > a <<E\n  $(date) CONTENTS\n$x\nCONTENTS\nE",
        "tee a <<< CONTENTS",
        "echo CONTENTS > a",
        "echo > a CONTENTS",
        "> a echo CONTENTS",
        "true && echo x >a CONTENTS | cat",
        "{ echo CONTENTS; } >> a",
        "exec > a; echo CONTENTS",
        "/bin/echo 'x' CONTENTS | sudo tee a",
        "printf '%s\\n' CONTENTS > a",
        "X=CONTENTS; echo $X > a",
        "for l in CONTENTS b; do echo $l >> a; done",
        "bash -lc 'echo CONTENTS > a'",
        "sh -c 'echo CONTENTS' > a",
        "ssh host 'echo CONTENTS > a'",
        "sed -i s/a/CONTENTS/ a.py",
        "sed -i '' -e s/a/b/ -e 1aCONTENTS.x a.py",
        "find . -exec perl -pi -e s/a/CONTENTS/ {} +",
        "grep -A 3 CONTENTS.x a.py",
        "jq --arg v CONTENTS.x '.a=$v' a.json > b.json",
        "python3 -c \"open('a','w').write('CONTENTS')\"",
        "python3 -c 'print(\"CONTENTS\")' > a",
        "node -e \"require('fs').writeFileSync('a','CONTENTS')\"",
        "python3 - <<E\nCONTENTS\nE",
        "curl -d CONTENTS localhost",
        "gh api x -f content=CONTENTS",
        "write-it a 'some CONTENTS here'",
        'write-it a "$(date) some CONTENTS"',
        "write-it a $'x\\nCONTENTS'",
        "make # CONTENTS",
        "echo 'CONTENTS > a",
        "apply_patch <<'E'\n*** Begin Patch\n*** Add File: a\n+CONTENTS\n*** End Patch\nE",
        "cd x && apply_patch '*** Begin Patch\n*** Add File: a\n+CONTENTS\n*** End Patch'",
    ],
)
def test_a_command_does_not_carry_what_it_writes(command):
    steps = steps_of(Codex().user("Go").bash(command))
    assert len(steps) == 1
    assert TEXT not in json.dumps(steps)


@pytest.mark.parametrize(
    "command",
    [
        "GOOS=linux go test ./... -run 'TestA|TestB' 2>&1 | tail -20",
        'pytest -k "cart and not slow" tests/ && git commit -m "Fix the cart"',
        "sed -n '1,20p' cart.py",
        "docker run --rm -v $(pwd):/src app sh -c 'make lint'",
        "python3 -c 'import cart; assert cart.LIMIT > 1'",
    ],
)
def test_an_ordinary_command_is_kept_whole(command):
    assert steps_of(Claude().user("Go").bash(command))[0]["action"]["arguments"] == {
        "command": command
    }


@pytest.mark.parametrize(
    ("command", "output", "kept"),
    [
        ("cat a b", "error: CONTENTS\ncat: b: No such file", "cat: b: No such file"),
        ("git diff --exit-code", "+CONTENTS failed\nValueError: CONTENTS", ""),
        ("grep -rn x . && false", "a.py:1:2: CONTENTS", ""),
        ("ls | xargs cat", "error: CONTENTS", ""),
        ("./run < a", "error: CONTENTS", ""),
        ("./show.sh", "CONTENTS\n  raise error CONTENTS\nKeyError: 'a'", "KeyError: 'a'"),
        ("python3 - <<E\nx\nE", "It cannot be CONTENTS\nKeyError: 'a'", "KeyError: 'a'"),
        ("make", "a.c:1:2: bad\nfail CONTENTS\n  ^\n 3 | CONTENTS", "a.c:1:2: bad"),
        ("make", "CONTENTS cannot log in\nmake: *** [a] Error 1", "make: *** [a] Error 1"),
        ("./a.py", f"note: CONTENTS was denied\n{TRACEBACK}", TRACEBACK),
        ("mise lint", '[go] return errors.New("CONTENTS failed")\n[go]   ^', ""),
        ("git merge a", "Automatic merge failed.\n\n", "Automatic merge failed."),
        ("pytest | tail", ">  CONTENTS\n1 failed in 2s", "1 failed in 2s"),
    ],
)
def test_a_failure_keeps_its_message_and_no_lines_of_files(command, output, kept):
    [step] = steps_of(Claude().user("Go").bash(command, 1, output))
    assert step["result"] == f"Error: Exit code 1\n{kept}".strip()


def test_other_tools_and_added_text_carry_no_contents():
    log = Claude().user(
        [{"type": "text", "text": t} for t in (f"<ide_selection>{TEXT}</ide_selection>", "Go")]
    )
    log.call("Read", {"file_path": f"{CWD}/a.py"}, TEXT).bash("cat a.py", 0, TEXT)
    log.call("Write", {"file_path": "b.py", "content": TEXT}, TEXT)
    log.call("Edit", {"file_path": "a.py", "old_string": TEXT}, f"Found twice: {TEXT}", True)
    log.call("Agent", {"prompt": TEXT}, TEXT).call("mcp__fs__put", {"path": TEXT}, TEXT, True)
    log.call("Grep", {"pattern": TEXT}, TEXT).reply({"type": "text", "text": TEXT})
    log.user(f"<task-notification>{TEXT}</task-notification>").user(TEXT, isCompactSummary=True)
    log.user(TEXT, isMeta=True).user(f"<bash-stdout>{TEXT}</bash-stdout>")
    steps = steps_of(log)

    assert TEXT not in json.dumps(steps)
    names = ["read", "shell", "edit", "edit", "subagent", "mcp__fs__put", "search"]
    assert [step["action"]["name"] for step in steps] == names
    assert steps[0]["action"]["arguments"] == {"path": "a.py"}


def test_counts_hold_no_words_and_no_password_of_the_remote():
    log = Codex(git={"repository_url": f"https://ana:{TEXT}@example.com/acme/shop.git"})
    body = counts_body(read(log.user(TEXT).bash(f"make {TEXT}", 1, f"error: {TEXT}")))
    assert TEXT not in json.dumps(body)
    assert (body["project"], body["model"], body["tool_calls"]) == (
        "example.com/acme/shop",
        "gpt",
        1,
    )


def test_a_message_and_a_repeated_row_count_once():
    log = Claude().user("Go").reply(id="m", output=1).reply(id="m", output=30).bash("ls")
    session = read(log.rows + log.rows)
    assert turns_of(session) == [("Go", 1)]
    assert session.tokens == Tokens(200, 40, 2000)


def test_time_leaves_out_the_wait_for_a_prompt():
    log = Claude().user("Go").bash("ls").rows + Claude(second=600).user("More").reply().rows
    assert read(log).duration_seconds == 3


@pytest.mark.parametrize("sign", ["older", "marked", "no request", "earlier id"])
def test_a_claude_fork_leaves_out_what_it_copied(sign):
    first = Claude("s1").user("First").bash("ls").reply()
    write_log("s1.jsonl", first.rows)
    marks = {"marked": {"forkedFrom": {}}, "no request": {"requestRef": "r"}}.get(sign, {})
    own_id = {} if sign == "earlier id" else {"sessionId": "s2"}
    start = [{"type": "queue-operation", "sessionId": "s2", "timestamp": at(50)}]
    fork = Claude("s2", second=60).user("Second").add("api-request").bash("make")
    copied = [row | own_id | marks for row in first.rows]
    session = read(start * (sign == "older") + copied + fork.rows, "s2.jsonl")

    assert (session.id, turns_of(session), session.tokens.input) == ("s2", [("Second", 1)], 100)


def test_claude_subagents_join_the_turn_that_started_them():
    child = Claude(second=2, isSidechain=True, agentId="a").user(TEXT).bash("make")
    write_log("s1/subagents/agent-a.jsonl", child.rows)
    parent = Claude().user("First").call("Agent", {})
    for row in child.rows:
        parent.add("progress", data={"type": "agent_progress", "message": row})
    session = read(parent.user("Second").reply(), "s1.jsonl")

    assert turns_of(session) == [("First", 2), ("Second", 0)]
    assert session.tokens.input == 300


def test_codex_subagents_are_found_under_a_later_day():
    child = Codex("c2", second=4, parent_thread_id="c1").user(TEXT).bash("make").tokens(200, 200)
    write_log("sessions/2026/03/02/child.jsonl", child.rows)
    parent = Codex().user("Go").call("spawn_agent", {"message": TEXT}, "{}").tokens(100, 100)
    session = read(parent, "sessions/2026/03/01/parent.jsonl")

    assert turns_of(session) == [("Go", 2)]
    assert session.tokens == Tokens(150, 30, 150)


def test_codex_totals_survive_repeats_and_a_restart():
    log = Codex().user("Go").tokens(100, 100).tokens(100, 100).tokens(300, 200).tokens(40, 40)
    assert read(log).tokens == Tokens(170, 34, 170)


@pytest.mark.parametrize("copies", [True, False])
def test_a_codex_fork_counts_only_its_own_work(copies):
    parent = Codex("01").add("event_msg", type="task_started", turn_id="02")
    parent.user("First").bash("ls").tokens(100, 100)
    fork = Codex("03", forked_from_id="01")
    fork.rows[1:] = [row | {"timestamp": at(0)} for row in parent.rows] * copies
    fork.add("event_msg", type="task_started", turn_id="04").user("Second").tokens(300, 200)
    session = read(fork)

    assert (session.id, turns_of(session), session.tokens.output) == ("03", [("Second", 0)], 20)


def test_a_slow_codex_command_gets_its_exit_code_from_a_later_call():
    log = Codex().user("Go")
    log.call("exec_command", {"cmd": "pytest"}, "Process running with session ID 7\nOutput:\n")
    log.call("write_stdin", {"session_id": 7}, "Process exited with code 1\nOutput:\n1 failed")
    assert [step["result"] for step in steps_of(log)] == ["Error: Exit code 1\n1 failed", "Done"]


def test_the_oldest_codex_log():
    given = json.dumps({"command": ["bash", "-lc", "make all"]})
    output = json.dumps({"output": "error: no rule", "metadata": {"exit_code": 2}})
    log = [
        {"id": "old", "timestamp": at(0), "instructions": None},
        {"record_type": "state"},
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Go"}]},
        {"type": "function_call", "name": "shell", "call_id": "1", "arguments": given},
        {"type": "function_call_output", "call_id": "1", "output": output},
    ]
    [step] = steps_of(log)
    assert step["action"]["arguments"] == {"command": "make all"}
    assert (step["observation"], step["result"]) == ("Go", "Error: Exit code 2\nerror: no rule")


def test_claudes_headless_output_takes_its_totals_from_the_result():
    messages = [{"type": r["type"], "message": r["message"]} for r in Claude().bash("ls").rows]
    usage = {"opus": {"inputTokens": 7, "outputTokens": 900}}
    result = {"type": "result", "modelUsage": usage, "total_cost_usd": 0.5, "duration_ms": 1500}
    log = [{"type": "system", "subtype": "init", "cwd": CWD}, *messages, result]
    session = read([row | {"session_id": "h"} for row in log])

    assert turns_of(session) == [(None, 1)]
    assert (session.tokens, session.cost_usd, session.duration_seconds) == (
        Tokens(7, 900),
        0.5,
        1.5,
    )


def test_codexs_headless_output():
    item = {"id": "item_0", "type": "command_execution", "command": "/bin/bash -lc 'make all'"}
    log = [
        {"type": "thread.started", "thread_id": "h"},
        {"type": "item.started", "item": item},
        {"type": "item.completed", "item": item | {"exit_code": 0}},
        {"type": "turn.completed", "usage": {"input_tokens": 9, "cached_input_tokens": 4}},
    ]
    body = shared_body(read(log))
    assert [step["action"]["arguments"] for step in body["steps"]] == [{"command": "make all"}]
    assert body["tokens"] == {"input": 5, "output": 0, "cache_read": 4, "cache_write": 0}


def test_skills_that_claude_used():
    log = Claude().user("<command-name>/model</command-name>")
    log.user("<command-name>/deflake</command-name><command-args>the cart</command-args>")
    log.user(f"Base directory for this skill: {SKILL}\n\n{TEXT}", isMeta=True)
    log.call("Skill", {"skill": "team:lint"}).call("Skill", {"skill": "gone"}, failed=True)
    log.call("Read", {"file_path": "skills/draft/SKILL.md"})
    session = read(log.call("Edit", {"file_path": "skills/draft/SKILL.md"}))

    assert turns_of(session) == [("/deflake the cart", 4)]
    used = [(use.name, use.picked_by) for use in session.skills]
    assert used == [("deflake", "person"), ("team:lint", "model")]


def test_skills_that_codex_used():
    log = Codex().user("$lint it").user("<skill>\n<name>lint</name>\n<path>/s/SKILL.md</path>\nx")
    session = read(log.bash(f"sed -n 1,99p {SKILL}/SKILL.md").bash("ls /other/SKILL.md"))
    used = [(use.name, use.picked_by) for use in session.skills]
    assert used == [("lint", "person"), ("deflake", "model")]


@pytest.mark.parametrize(
    ("command", "code", "output", "signs"),
    [
        ("npm run lint && uv run pytest -q", 0, "", Signs(tests="passed", lint="passed")),
        ("cd api && go test ./...", 1, "", Signs(tests="failed")),
        ("pytest | tail -3", 0, "2 failed, 1 passed", Signs(tests="failed")),
        ("pytest | wc -l", 0, "7", Signs()),
        ("make lint && make test", 2, "3 issues", Signs(lint="failed")),
        ("test -f a && ls tests", 0, "", Signs()),
        ("git add . && git commit -m x", 0, "", Signs(committed=True)),
    ],
)
def test_signs(command, code, output, signs):
    assert read(Claude().user("Go").bash(command, code, output)).signs == signs


def test_an_interruption_is_a_sign_and_not_a_turn():
    session = read(Claude().user("Go").reply().user("[Request interrupted by user]"))
    assert (turns_of(session), session.signs.interrupted) == ([("Go", 0)], True)


def test_bad_lines_are_passed_over(monkeypatch):
    monkeypatch.setattr(rows, "MAX_LINE", 1000)
    first, *rest = Claude().user("Go").bash("ls").rows
    odd = [{"type": "novel"}, '{"cut', {"type": "assistant", "message": 1}, {"a": "x" * 2500}]
    path = write_log("log.jsonl", [first, *odd, *rest])
    path.write_text(path.read_text() + '{"type": "assis')
    session = read_session(path)

    assert turns_of(session) == [("Go", 1)]
    assert session.damaged_lines == [f"{Path.cwd() / path}:{line}" for line in (3, 4, 5)]
