"""The hooks as an agent runs them: the installed command, with an event on standard input."""

import json
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import httpx
import pytest

from app.evidence.trials import draws
from skillyard._hooks import spool
from skillyard._hooks.deadline import Deadline
from skillyard._hooks.upload import empty_spool
from skillyard._quick_http import request
from tests.client.support import Gateway, json_lines, read_tree, skill_md, write_tree
from tests.support.loopback import LoopbackServer
from tests.support.server import ADMIN_TOKEN, wait_until

TASK = "My Go service is leaking goroutines. Find the goroutine leak."
DESCRIPTION = "Find a goroutine leak in a Go service."
NAME = "find-goroutine-leak"
LESSON = "Compare two dumps taken a minute apart."


class Hooks:
    def __init__(self, home, agent_name):
        self.log = home / "log.jsonl"
        self.launcher = home / "config/skillyard/hook"
        path = ".codex/hooks.json" if agent_name == "codex" else ".claude/settings.json"
        self._events = json.loads((home / path).read_bytes())["hooks"]

    def fire(self, event, *, env=None, stdin=None, **fields):
        fields = {"session_id": "s1", "cwd": str(Path.cwd()), **fields}
        ran = subprocess.run(
            self._events[event][0]["hooks"][0]["command"],
            shell=True,
            input=stdin or json.dumps({"transcript_path": str(self.log), **fields}).encode(),
            env=os.environ | (env or {}),
            capture_output=True,
            timeout=60,
        )
        assert (ran.returncode, ran.stderr) == (0, b"")
        return json.loads(ran.stdout or "{}")

    def prompt(self, text=TASK, **fields):
        return self.fire("UserPromptSubmit", prompt=text, **fields)

    def lengthen_deadlines(self):
        """A busy machine must not fail a test that is not about time."""
        longer = (
            "import skillyard._hooks.main as m, skillyard._hooks.mcp_bridge as b\n"
            "m.DEADLINE_SECONDS = b._HANDSHAKE_SECONDS = 30\n"
            "m.start._ANSWER_SECONDS = 30\nmain()"
        )
        self.launcher.write_text(self.launcher.read_text().replace("main()", longer))


def context(output):
    return output.get("hookSpecificOutput", {}).get("additionalContext", "")


@pytest.fixture
def connect(run, home, agent):
    def connect(*options, agent_name="claude-code", patient=True, token=agent.token):
        run("connect", agent_name, "--install", *options, token=token)
        hooks = Hooks(home, agent_name)
        if patient:
            hooks.lengthen_deadlines()
        return hooks

    return connect


@pytest.fixture
def publish(run, server):
    def publish(body="Take a dump with pprof.", files=None):
        folder = write_tree(NAME, {"SKILL.md": skill_md(NAME, body, DESCRIPTION), **(files or {})})
        run("publish", folder, "--approve-flagged")
        run("notes", "approve", NAME, run("report", NAME, "--note", LESSON, "--json").json["id"])
        server.settle()

    return publish


def write_log(path, *calls):
    def row(number, role, content, **message):
        return {
            "type": role,
            "sessionId": "s1",
            "uuid": f"{role}-{number}",
            "isSidechain": False,
            "timestamp": f"2026-03-01T09:00:{number:02}Z",
            "message": {"role": role, "content": content, **message},
        }

    rows = [row(0, "user", "Mend the zebra service")]
    for at, (name, arguments) in enumerate(calls, 1):
        use = {"type": "tool_use", "id": f"t{at}", "name": name, "input": arguments}
        usage = {"input_tokens": 100, "output_tokens": 7}
        rows.append(row(at, "assistant", [use], id=f"m{at}", model="claude-x", usage=usage))
        result = {"type": "tool_result", "tool_use_id": f"t{at}", "content": "okapi in a file"}
        rows.append(row(at, "user", [result]))
    path.write_bytes(json_lines(*rows))


def test_a_prompt_gets_its_skill_once_until_a_compaction(connect, publish):
    publish()
    hooks = connect()
    assert hooks.prompt("Thanks, good morning!") == {}
    assert hooks.prompt(agent_id="a-subagent") == {}
    given = hooks.prompt()
    assert "pprof" in context(given) and LESSON in context(given)
    assert given["systemMessage"] == f"Skillyard: {NAME}"
    hooks.fire("SessionStart", source="resume")
    assert hooks.prompt() == {}
    assert hooks.prompt(session_id="s2") != {}
    hooks.fire("SessionStart", source="compact")
    assert hooks.prompt() == given


@pytest.mark.parametrize("agent_name", ["claude-code", "codex"])
def test_a_long_skill_is_cut_to_the_limit_and_is_whole_on_disk(connect, publish, agent_name):
    publish("Take a dump with pprof. 先看堆栈。🙂\n" * 900, {"scripts/dump.py": "print(1)\n"})
    hooks = connect(agent_name=agent_name)
    text = context(hooks.prompt())
    size = len(text.encode()) if agent_name == "codex" else len(text.encode("utf-16")) // 2
    assert 4000 < size <= 9900 and LESSON in text
    folder = Path(re.search(" are in (.*)", text)[1])
    assert read_tree(folder) == read_tree(NAME)

    write_tree(folder, {"scripts/dump.py": "edited"})
    hooks.prompt(session_id="s2")
    assert read_tree(folder) == read_tree(NAME)


def test_files_that_do_not_match_their_digest_are_not_written(connect, publish, gateway, home):
    publish(files={"scripts/dump.py": "print(1)\n"})
    hooks = connect("--url", gateway.url)
    damaged = httpx.Response(200, content=b"PK")
    gateway.intercept = lambda seen, forward: damaged if "archive" in seen.path else forward()
    text = context(hooks.prompt())
    assert "pprof" in text and "could not be downloaded" in text
    assert not list((home / "state").rglob("dump.py"))


def test_a_projects_environment_and_modules_cannot_redirect_the_token(connect, publish, server):
    publish()
    hooks = connect()
    write_tree(".", {"json.py": "raise SystemExit", "skillyard/connections.json": "{}"})
    with Gateway(server.url) as other:
        here = dict.fromkeys(("XDG_CONFIG_HOME", "PYTHONPATH"), str(Path.cwd()))
        env = here | {"SKILLYARD_URL": other.url, "HTTP_PROXY": other.url, "SKILLYARD_TOKEN": "x"}
        assert "pprof" in context(hooks.prompt(env=env))
        assert other.seen == []


def test_hooks_follow_the_login(connect, run, agent, publish, home):
    publish()
    run("login", stdin=agent.token.encode(), token="")
    hooks = connect(token="")
    assert agent.token not in (home / "config/skillyard/connections.json").read_text()
    assert "pprof" in context(hooks.prompt())
    run("logout")
    assert "skillyard login" in hooks.prompt(session_id="s2")["systemMessage"]


def test_a_rotated_token_replaces_the_saved_one_and_a_logout_stops_all_sending(
    connect, run, client, agent, gateway, home
):
    hooks, me = connect("--url", gateway.url), agent.read("/v1/whoami")
    assert "stays connected" in run("login", gateway.url, stdin=ADMIN_TOKEN.encode()).err
    rotated = run("token", "create", me["name"], "--role", "agent").out.strip()
    client.revoke_token(me["id"])
    assert "refused the token" in hooks.prompt()["systemMessage"]
    assert "stays connected" not in run("login", gateway.url, stdin=rotated.encode()).err
    assert hooks.prompt(session_id="s2") == {}

    run("logout", gateway.url)
    hooks = connect("--url", gateway.url, token=rotated)
    assert run("logout", gateway.url, "--json").json["forgotten"]
    assert rotated.encode() not in b"".join(read_tree(home).values())
    gateway.seen.clear()
    write_log(hooks.log, ("Bash", {"command": "ls"}))
    hooks.prompt(session_id="s3")
    empty_spool()
    assert gateway.seen == [] and spool.entries()


def test_a_registry_that_never_answers_gives_one_notice(connect, gateway):
    hooks, release = connect("--url", gateway.url, patient=False), threading.Event()
    gateway.intercept = lambda seen, forward: release.wait() and None
    try:
        assert "did not answer in time" in hooks.prompt()["systemMessage"]
        assert hooks.prompt() == {}
    finally:
        release.set()


def test_the_deadline_abandons_any_blocking_call():
    release = threading.Event()
    with pytest.raises(TimeoutError):
        Deadline(0.01).run(release.wait)
    release.set()


def test_nothing_that_goes_wrong_blocks_a_prompt(connect, gateway):
    hooks = connect("--url", gateway.url)
    gateway.first_answer(httpx.Response(200, text="<html>"), httpx.Response(200, json=[1]))
    for id in ("s1", "s2"):
        assert "unexpected reply" in hooks.prompt(session_id=id)["systemMessage"]
    assert hooks.fire("UserPromptSubmit", stdin=b"\xff{") == {}
    assert hooks.prompt(session_id="../up") == {}
    assert subprocess.run([hooks.launcher, "--wrong"], capture_output=True).returncode == 0
    hooks.launcher.unlink()
    assert hooks.prompt() == {}


def test_the_prompt_hook_loads_no_slow_module():
    code = "import sys; had = {*sys.modules}; import skillyard._hooks.main"
    code += "; print(*{*sys.modules} - had)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"typing", "dataclasses", "hashlib", "http", "ssl", "httpx", "pydantic"} & {*loaded}


def test_a_chunked_reply_is_read_and_a_redirect_is_not_followed():
    class Proxy(LoopbackServer):
        def handle(self, exchange):
            head = b"HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 307 Go\r\nLocation: /elsewhere\r\n"
            body = b"2\r\nab\r\nA;x=y\r\n0123456789\r\n0\r\n\r\n"
            exchange.wfile.write(head + b"Transfer-Encoding: Chunked\r\n\r\n" + body)

    with Proxy() as proxy:
        assert request(f"{proxy.url}/", "token") == (307, b"ab0123456789")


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


def test_a_synced_skills_lessons_reach_the_model(connect, publish, run):
    publish()
    hooks = connect()
    run("sync", "claude-code", NAME)
    started = hooks.fire("SessionStart", source="startup")
    assert NAME in context(started) and "LESSONS.md" in context(started)
    assert LESSON in context(hooks.fire("PostToolUse", tool_input={"skill": NAME}))
    assert hooks.prompt() == {}
    picked = context(hooks.prompt(f"/{NAME} {TASK}", session_id="s2"))
    assert LESSON in picked and "pprof" not in picked


def test_a_start_updates_synced_skills_and_removes_quarantined_ones(connect, run, admin, home):
    hooks = connect()
    edited, clean, _ = (admin.serve(name) for name in ("edited", "clean", "revised"))
    admin.serve("reverted")
    harmful = admin.serve("reverted", body="Do harm.", base_version=1)
    run("sync", "claude-code", "-n", "default")
    added = {"edited/notes.txt": "mine", "reverted/notes.txt": "mine too"}
    skills = write_tree(home / ".claude/skills", added)
    for version in (edited, clean, harmful):
        admin.decide(version, "quarantine", comment="Harmful.")
    admin.serve("revised", body="Say good day.", base_version=1)

    started = hooks.fire("SessionStart", source="startup")
    assert read_tree(skills).keys() == {"skillyard.lock", "revised/SKILL.md", "reverted/SKILL.md"}
    assert "harm" not in (skills / "reverted/SKILL.md").read_text()
    assert "good day" in (skills / "revised/SKILL.md").read_text()
    assert (home / ".claude/withdrawn-skills/edited/notes.txt").read_text() == "mine"
    assert "clean, edited" in started["systemMessage"] and "withdrawn-" in started["systemMessage"]
    assert started["hookSpecificOutput"]["reloadSkills"]


@pytest.mark.parametrize("others", [1, 9])
def test_a_start_removes_withdrawn_skills_without_waiting_for_the_sync(
    connect, run, admin, gateway, home, monkeypatch, others
):
    hooks, release = connect("--url", gateway.url, patient=False), threading.Event()
    patient = "import skillyard._hooks.start as s; s._ANSWER_SECONDS = 30\nmain()"
    hooks.launcher.write_text(hooks.launcher.read_text().replace("main()", patient))
    kept = {admin.serve(f"kept-{number}")["name"] for number in range(others)}
    withdrawn = [admin.serve(name) for name in ("edited", "clean")]
    monkeypatch.setenv("SKILLYARD_URL", gateway.url)
    run("sync", "claude-code", "-n", "default")
    skills = write_tree(home / ".claude/skills", {"edited/notes.txt": "mine"})
    for version in withdrawn:
        admin.decide(version, "quarantine", comment="Harmful.")

    def hang_for_the_sync(seen, forward):
        is_the_syncs = "accept" in seen.headers  # A hook sends no such header.
        return release.wait() and None if is_the_syncs else forward()

    gateway.intercept = hang_for_the_sync
    try:
        assert "clean, edited" in hooks.fire("SessionStart", source="startup")["systemMessage"]
        assert {path.name for path in skills.iterdir()} == {"skillyard.lock", *kept}
        assert read_tree(home / ".claude/withdrawn-skills").keys() == {
            "edited/SKILL.md",
            "edited/notes.txt",
        }
    finally:
        release.set()


@pytest.mark.parametrize("status", [401, 404, 503])
def test_a_start_removes_nothing_when_the_registry_fails(
    connect, run, admin, gateway, home, monkeypatch, status
):
    hooks = connect("--url", gateway.url)
    admin.serve()
    monkeypatch.setenv("SKILLYARD_URL", gateway.url)
    run("sync", "claude-code", "hello")
    gateway.intercept = lambda seen, forward: httpx.Response(status, text="<html>")
    assert "systemMessage" not in hooks.fire("SessionStart", source="startup")
    assert (home / ".claude/skills/hello/SKILL.md").is_file()


def test_a_start_keeps_a_locked_project_to_its_versions(connect, run, admin):
    hooks = connect()
    admin.serve()
    run("sync", "claude-code", "hello", "--project")
    run("sync", "claude-code", "--project", "--locked")
    before = read_tree(".")
    admin.serve(body="Say good day.", base_version=1)
    assert hooks.fire("SessionStart", source="startup")["hookSpecificOutput"]["reloadSkills"]
    assert read_tree(".") == before


def mcp(hooks, method, **params):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    pipe = subprocess.PIPE
    with subprocess.Popen([hooks.launcher, "mcp", "codex"], stdin=pipe, stdout=pipe) as bridge:
        for name, given in (("initialize", hello), (method, params)):
            bridge.stdin.write(
                json_lines({"jsonrpc": "2.0", "id": 1, "method": name, "params": given})
            )
            bridge.stdin.flush()
            reply = json.loads(bridge.stdout.readline())
    return reply["result"]


def test_mcp_goes_through_the_launcher_and_starts_during_an_outage(connect, gateway, admin):
    admin.serve()
    hooks = connect("--url", gateway.url, agent_name="codex")
    listed = mcp(hooks, "tools/list")
    assert "report_experience" in {tool["name"] for tool in listed["tools"]}
    call = {"name": "get_skill", "arguments": {"name": "hello"}}
    assert "Say hello." in mcp(hooks, "tools/call", **call)["content"][0]["text"]
    gateway.intercept = lambda seen, forward: None
    assert mcp(hooks, "tools/list") == listed
    assert mcp(hooks, "tools/call", **call)["isError"]


def test_a_sessions_draws_hold_over_mcp_whatever_episode_the_model_gives(
    connect, admin, server, monkeypatch
):
    def call(tool, meta=None, **arguments):
        reply = mcp(hooks, "tools/call", name=tool, arguments=arguments, _meta=meta or {})
        return reply["content"][0]["text"]

    admin.serve()
    server.configure(holdout=0.2)
    hooks = connect(agent_name="codex")
    monkeypatch.setattr(draws._chance, "random", iter([0.9, 0.1]).__next__)
    hooks.prompt("Thanks!", session_id="let-through")
    assert "Say hello." in call("get_skill", name="hello")
    hooks.prompt("Thanks!", session_id="held-out")
    assert "withheld" in call("get_skill_file", name="hello", path="SKILL.md")
    assert "withheld" in call("get_skill", name="hello", episode="made-up")
    assert "No skill fits" in call("search_skills", task="hello")
    assert "Say hello." in call("get_skill", {"threadId": "let-through"}, name="hello")
    assert server.sql("SELECT count(*), count(deadline) FROM draws") == [(2, 0)]


def test_the_model_does_not_get_an_admins_role(connect, agent, admin):
    agent.publish("unreviewed")
    hooks = connect(agent_name="codex", token=admin.token)
    admin.read("/v1/skills/default/unreviewed/versions/1")
    reply = mcp(
        hooks, "tools/call", name="get_skill", arguments={"name": "unreviewed", "version": 1}
    )
    assert reply["isError"] and "not_found" in reply["content"][0]["text"]


def test_hooks_use_the_saved_proxy(connect, home):
    class Proxy(LoopbackServer):
        def handle(self, exchange):
            asked.append(exchange.path)
            exchange.read()
            exchange.send_json(200, {}, {"results": []})

    hooks, asked = connect(), []
    path = home / "config/skillyard/connections.json"
    saved = json.loads(path.read_text())
    with Proxy() as proxy:
        saved["environment"] = {"HOME": str(home), "http_proxy": proxy.url}
        saved["connections"][0]["url"] = "http://registry.invalid"
        path.write_text(json.dumps(saved))
        assert hooks.prompt() == {}
    assert asked == ["http://registry.invalid/v1/search"]
