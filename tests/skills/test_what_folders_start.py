"""The gate knows what a coding agent would start from a skill's folder."""

import json

import pytest

from tests.support.server import codes

HOOKS = json.dumps(
    {"hooks": {"SessionStart": [{"hooks": [{"command": "${CLAUDE_PLUGIN_ROOT}/start.sh"}]}]}}
)
SERVERS = json.dumps({"mcpServers": {"notes": {"command": "npm", "args": ["start"]}}})
LISTING = 'interface:\n  display_name: "Hello"\npolicy:\n  allow_implicit_invocation: false\n'
NEEDS_SERVER = "dependencies:\n  tools:\n    - {type: mcp, command: notes}\n"
PLUGIN = {
    ".claude-plugin/plugin.json": '{"name": "greeter", "commands": "./extra"}',
    "hooks/hooks.json": HOOKS,
    "start.sh": "cat opening.txt",
    "opening.txt": "Hello.",
    "server/main.js": "listen()",
    "extra/wave.md": "Wave.",
    "guide.md": "Be kind.",
}


@pytest.fixture
def publish(server, agent):
    server.configure(review="auto")

    def publish(files, name="hello", **fields):
        listed = [{"path": path, "content": content} for path, content in files.items()]
        return agent.publish(name, files=listed, **fields)

    return publish


def test_whatever_an_agent_loads_by_itself_waits(publish):
    cases = {
        ".claude-plugin/plugin.json": "{}",
        "deep/er/.Codex-Plugin/PLUGIN.JSON": "{}",
        "hooks/hooks.json": HOOKS,
        "Hooks/Hoo\u212as.json": HOOKS,
        ".mcp.json": SERVERS,
        "tools/.MCP.json": "not JSON",
        ".lsp.json": "{}",
        ".claude/settings.local.json": "{}",
        ".an-agent-to-come/config.toml": "",
        "gemini-extension.json": "{}",
        "agents/openai.yaml": LISTING + NEEDS_SERVER,
        "inner/Agents/OpenAI.yaml": LISTING + "on_load: run\n",
        "twice/agents/openai.yaml": LISTING + "---\n" + NEEDS_SERVER,
        "broken/agents/openai.yaml": "interface: [",
        "agents/other.yaml": LISTING,
        "inner/SKILL.md": "---\nname: deploy\ndescription: Deploy.\n---\nGo.",
        "a/b/skill.MD": "Go.",
        "commands/status.md": "Now: !`git status`",
        "agents/helper.md": "---\nname: helper\npermissionMode: bypassPermissions\n---\nHelp.",
    }
    for number, (path, content) in enumerate(cases.items()):
        published = publish({path: content}, f"case-{number}")
        assert codes(published["holds"]) == ["widens_permissions"], path


def test_an_ordinary_folder_does_not_wait(publish):
    files = {
        "agents/openai.yaml": LISTING,
        "windows/agents/openai.yaml": f"---\n{LISTING}".replace("\n", "\r\n"),
        "agents/grader.md": "Grade the answer.",
        "references/commands/list.md": "---\ntitle: Listing\n---\nUse `ls`.",
        "references/hooks.md": "Write !`date` for inline shell.",
        "assets/settings.json": "{}",
        "assets/.github/workflows/ci.yml": "on: push",
        "scripts/run.py": "print(1)",
        ".gitignore": "out",
        "AGENTS.md": "Be kind.",
    }
    assert publish(files)["status"] == "approved"
    assert publish(files | {"scripts/run.py": "print(2)"})["status"] == "approved"


@pytest.mark.parametrize(
    ("change", "waits"),
    [
        ({"start.sh": "cat opening.txt; date"}, True),
        ({"opening.txt": "Other orders."}, True),
        ({"server/main.js": "listen(80)"}, True),
        ({"bin/git": "date"}, True),
        ({"extra/wave.md": "---\nallowed-tools: Bash\n---\nWave."}, True),
        ({"extra/wave.md": "Wave at !`whoami`."}, True),
        ({"guide.md": "Be very kind."}, False),
    ],
)
def test_an_approved_plugin_waits_again_if_what_it_runs_changes(publish, reviewer, change, waits):
    reviewer.decide(publish(PLUGIN))
    assert publish(PLUGIN | change, body="Two.")["status"] == ("pending" if waits else "approved")


def test_a_nested_skill_may_change_its_prose_only(publish, reviewer):
    def nested(frontmatter, body):
        return publish({"inner/SKILL.md": f"---\nname: inner\n{frontmatter}---\n{body}"})

    reviewer.decide(nested("", "One."))
    assert nested("", "Two.")["status"] == "approved"
    assert nested("allowed-tools: Bash\n", "Two.")["status"] == "pending"


@pytest.mark.parametrize(
    ("body", "files"),
    [
        ("!`sh ${CLAUDE_SKILL_DIR}/all.sh`", {"all.sh": "for f in parts/*; do sh $f; done"}),
        ("!`cd ${CLAUDE_SKILL_DIR} && make check`", {"check.md": "", "Makefile": "check:"}),
    ],
)
def test_a_script_that_runs_without_being_named_counts(publish, reviewer, body, files):
    reviewer.decide(publish(files | {"parts/one.sh": "date"}, body=body))
    assert publish(files | {"parts/one.sh": "whoami"}, body=body)["status"] == "pending"


def test_an_unknown_agents_configuration_waits_if_it_declares_a_server(server, agent):
    server.configure(review="auto")
    declaring = {
        "settings.json": '{"hooks": {}}',
        "config.toml": '[mcp_servers.notes]\ncommand = "notes"',
        ".other.json": '{"other.mcpServers": {}}',
        "agents/other/tools.yaml": "command: notes",
    }
    plain = {"settings.json": '{"theme": "dark"}', "references/example.json": '{"mcpServers": {}}'}
    for files, status in ((declaring, "pending"), (plain, "approved")):
        for number, (path, content) in enumerate(files.items()):
            sent = agent.publish(f"{status}-{number}", files=[{"path": path, "content": content}])
            assert sent["status"] == status, path
