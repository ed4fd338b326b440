"""`connect --install`, `--uninstall` and `--check`. What the hooks then do is in hooks/."""

import json
import os
import sys
import tomllib
from pathlib import Path

import pytest

from tests.client.support import read_tree, write_tree
from tests.support.server import ADMIN_TOKEN

THEIR_HOOK = {"hooks": [{"type": "command", "command": "say done"}]}
EXISTING = {
    ".claude/settings.json": json.dumps(
        {"model": "opus", "hooks": {"Stop": [THEIR_HOOK]}, "permissions": {"allow": ["Bash(ls)"]}}
    ),
    ".claude.json": '\ufeff{\r\n\t"name": "Zoë \\ud83d",\r\n\t"mcpServers": {}\r\n}',
    ".codex/hooks.json": json.dumps({"hooks": {"Stop": [THEIR_HOOK]}}, indent=4),
    ".codex/config.toml": '# Mine\nmodel = "gpt"\n\n[mcp_servers.docs]\nurl = "http://docs"  # Hi',
}


def agents_files(root):
    return {path: content for path, content in read_tree(root).items() if path.startswith(".")}


def read(path):
    return json.loads(Path(path).read_bytes())


@pytest.mark.parametrize("agent_name", ["claude-code", "codex"])
def test_an_install_merges_and_an_uninstall_puts_every_byte_back(run, home, agent_name):
    before = agents_files(write_tree(home, EXISTING))
    assert run("connect", agent_name, "--install", "--dry-run", "--json").json["changed"]
    assert read_tree(home) == before

    assert "not stored" in run("connect", agent_name, "--install").out
    installed = agents_files(home)
    assert ADMIN_TOKEN.encode() not in b"".join(installed.values())
    if agent_name == "codex":
        hooks = read(home / ".codex/hooks.json")["hooks"]
        config = installed[".codex/config.toml"].decode()
        assert config.startswith(EXISTING[".codex/config.toml"])
        assert tomllib.loads(config)["mcp_servers"].keys() == {"docs", "skillyard"}
    else:
        settings = read(home / ".claude/settings.json")
        hooks = settings["hooks"]
        assert settings["permissions"]["allow"][:2] == ["Bash(ls)", "mcp__skillyard"]
        assert read(home / ".claude.json")["name"] == "Zoë \ud83d"
    assert hooks["Stop"][0] == THEIR_HOOK and len(hooks["Stop"]) == 2

    assert run("connect", agent_name, "--install", "--json").json["changed"] == []
    run("connect", agent_name, "--uninstall")
    assert read_tree(home) == before


@pytest.mark.parametrize(
    "config",
    [
        'mcp_servers = {docs = {url = "http://docs"}}\n',
        'mcp_servers.docs.url = "http://docs"\nmodel = "gpt"\n',
        '[mcp_servers.docs]\nurl = "http://docs"\n[tui]\n[mcp_servers.skillyard]\nurl = "http://old"\n',
    ],
)
def test_each_way_to_write_a_toml_table_is_merged(run, home, config):
    path = write_tree(home, {".codex/config.toml": config}) / ".codex/config.toml"
    run("connect", "codex", "--install")
    merged, before = tomllib.loads(path.read_text()), tomllib.loads(config)
    assert "url" not in merged["mcp_servers"].pop("skillyard")
    assert merged == before | {"mcp_servers": {"docs": {"url": "http://docs"}}}
    run("connect", "codex", "--uninstall")
    assert path.read_text() == config


def test_an_uninstall_keeps_later_changes_and_the_positions_that_codex_trusts(run, home):
    run("connect", "codex", "--install")
    hooks = read(home / ".codex/hooks.json")
    hooks["hooks"]["Stop"].append(THEIR_HOOK)
    write_tree(home, {".codex/hooks.json": json.dumps(hooks)})
    with (home / ".codex/config.toml").open("a") as config:
        config.write("\n[tui]\ntheme = 'dark'  # Later\n")
    assert run("connect", "codex", "--install", "--json").json["changed"] == []

    run("connect", "codex", "--uninstall")
    assert read(home / ".codex/hooks.json") == {"hooks": {"Stop": [{"hooks": []}, THEIR_HOOK]}}
    assert (home / ".codex/config.toml").read_text().strip() == "[tui]\ntheme = 'dark'  # Later"


@pytest.mark.parametrize(
    ("agent_name", "path", "content"),
    [
        ("claude-code", ".claude.json", '{"a": 1,} // mine'),
        ("claude-code", ".claude/settings.json", '{"hooks": []}'),
        ("claude-code", ".claude/settings.json", "[]"),
        ("codex", ".codex/config.toml", "a = 1\na = 2"),
        ("codex", ".codex/config.toml", b"# \xff"),
    ],
)
def test_a_file_that_cannot_be_read_stops_the_whole_install(run, home, agent_name, path, content):
    before = read_tree(write_tree(home, {path: content}))
    assert path in run("connect", agent_name, "--install", exits=6).err
    assert read_tree(home) == before


def test_a_linked_file_stays_a_link_and_keeps_its_mode(run, home):
    target = write_tree(home, {"dotfiles/claude.json": "{}"}) / "dotfiles/claude.json"
    target.chmod(0o664)
    (home / ".claude.json").symlink_to(target)
    run("connect", "claude-code", "--install")
    assert "skillyard" in read(target)["mcpServers"]
    assert target.stat().st_mode & 0o777 == 0o664


@pytest.mark.parametrize("agent_name", ["claude-code", "codex"])
def test_a_project_gets_no_token_url_or_path_of_this_machine(run, home, server, agent_name):
    run("connect", agent_name, "--install", "--project")
    written = b"".join(read_tree(".").values()).decode()
    assert "UserPromptSubmit" in written and agents_files(home) == {}
    assert not any(private in written for private in (ADMIN_TOKEN, server.url, str(home)))
    assert (home / "config/skillyard/connections.json").stat().st_mode & 0o777 == 0o600
    run("connect", agent_name, "--uninstall", "--project")
    assert list(Path().iterdir()) == []


def test_a_refused_token_installs_nothing(run, home):
    run("connect", "codex", "--install", token="wrong", exits=3)
    assert read_tree(home) == {}


def test_a_reinstall_keeps_the_choice_to_share(run, home):
    def shares(*options):
        return run("connect", "codex", "--install", "--json", *options).json["share_sessions"]

    choices = [shares(), shares("--share-sessions"), shares(), shares("--no-share-sessions")]
    assert choices == [False, True, True, False]


def problems(run, agent_name):
    checks = run("connect", agent_name, "--check", "--json", exits=1).json["checks"]
    return {check["subject"]: check["detail"] for check in checks if not check["ok"]}


def test_check_names_each_cause(run, home, client, agent, monkeypatch):
    monkeypatch.setattr("skillyard._connecting.check.DEADLINE_SECONDS", 60)
    assert problems(run, "claude-code").keys() == {"install"}
    run("connect", "claude-code", "--install", token=agent.token)
    run("connect", "claude-code", "--check")

    client.revoke_token(agent.read("/v1/whoami")["id"])
    write_tree(home, {".claude.json": "{}", "config/skillyard/hook": "exit 2"})
    write_tree(".", {".claude/settings.json": '{"disableAllHooks": true}'})
    assert problems(run, "claude-code").keys() == {"token", "config", "launcher", "hooks"}


def test_check_asks_codex_whether_it_trusts_the_hooks(run, home, monkeypatch):
    run("connect", "codex", "--install")
    [group] = read(home / ".codex/hooks.json")["hooks"]["Stop"]
    listed = {"data": [{"hooks": [group["hooks"][0] | {"trustStatus": "modified"}]}]}
    reply = json.dumps({"id": 2, "result": listed})
    program = f"#!{sys.executable}\nfor _ in range(3): input()\nprint({reply!r})"
    (write_tree(home, {"bin/codex": program}) / "bin/codex").chmod(0o755)
    monkeypatch.setenv("PATH", f"{home}/bin:{os.defpath}")
    detail = problems(run, "codex")["trust"]
    assert "modified" in detail and "/hooks" in detail
