import json
import re
import shlex
import tomllib
from pathlib import Path

from app.web.mcp.tools import TOOLS
from tests.client.support import read_tree, skill_md, write_tree
from tests.support.server import ADMIN_TOKEN

LOOP = Path(__file__).parents[2] / "examples/skills/use-skillyard"


def test_each_agent_gets_its_configuration_and_never_the_token(run, server, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    url = f"{server.url}/mcp"
    printed = {agent: run("connect", agent) for agent in ("claude-code", "codex", "cursor")}
    assert printed["claude-code"].json["mcpServers"]["skillyard"] == {
        "type": "http",
        "url": url,
        "headers": {"Authorization": "Bearer ${SKILLYARD_TOKEN}"},
    }
    assert tomllib.loads(printed["codex"].out) == {
        "mcp_servers": {"skillyard": {"url": url, "bearer_token_env_var": "SKILLYARD_TOKEN"}}
    }
    assert printed["cursor"].json["mcpServers"]["skillyard"] == {
        "url": url,
        "headers": {"Authorization": "Bearer ${env:SKILLYARD_TOKEN}"},
    }

    options = ("--project", "--url", "http://yard.example/a b/", "--token-env", "YARD", "--json")
    moved = run("connect", "claude-code", *options)
    assert "unencrypted" in moved.err
    assert moved.json["file"] == ".mcp.json"
    assert (
        "YARD"
        in json.loads(moved.json["config"])["mcpServers"]["skillyard"]["headers"].popitem()[1]
    )
    # In single quotes, or the shell would put the token itself into the agent's file.
    assert moved.json["command"].endswith(
        " 'http://yard.example/a b/mcp' --header 'Authorization: Bearer ${YARD}'"
    )

    mistaken = run("connect", "codex", "--token-env", ADMIN_TOKEN, exits=2)
    assert url in run("connect", "other", exits=2).err
    assert all(ADMIN_TOKEN not in ran.out + ran.err for ran in (*printed.values(), moved, mistaken))
    assert read_tree(tmp_path / "work") == {}


def test_the_example_skill_names_real_tools_and_arguments():
    named = set(re.findall(r"`([a-z_]+)`", (LOOP / "SKILL.md").read_text())) - {"skillyard"}
    real = {word for tool in TOOLS for word in (tool.name, *tool.arguments.model_fields)}
    assert (
        {"search_skills", "report_experience", "finish_episode", "publish_skill"} <= named <= real
    )


def test_the_example_skill_passes_the_checks_and_its_commands_run(run, agent, client):
    published = run("publish", LOOP, "--approve", "--json").json
    assert (published["status"], published["findings"]) == ("approved", [])
    write_tree("FOLDER", {"SKILL.md": skill_md()})
    text = (LOOP / "references/command-line.md").read_text()
    text = text.replace("NAMESPACE/NAME@VERSION", "default/use-skillyard@1")
    start, *rest = re.findall(r"^skillyard (.*)", text, re.MULTILINE)
    episode = run(*shlex.split(start), token=agent.token).out.strip()
    for line in rest:
        run(*shlex.split(line.replace("EPISODE", episode)), token=agent.token)
    assert client.get_episode(episode).success
    assert [entry.episode for entry in client.list_experiences("use-skillyard")] == [episode]
