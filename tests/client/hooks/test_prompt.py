"""What a prompt gets, from which registry, and that nothing blocks it."""

import json
import re
import subprocess
import sys
import threading
from pathlib import Path

import httpx
import pytest

from skillyard._hooks import spool
from skillyard._hooks.deadline import Deadline
from skillyard._hooks.upload import empty_spool
from skillyard._quick_http import request
from tests.client.hooks.support import LESSON, NAME, context, write_log
from tests.client.support import Gateway, read_tree, write_tree
from tests.support.loopback import LoopbackServer
from tests.support.server import ADMIN_TOKEN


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
