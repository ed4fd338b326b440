"""A connected agent, and a skill for it to find."""

import pytest

from tests.client.hooks.support import DESCRIPTION, LESSON, NAME, Hooks
from tests.client.support import skill_md, write_tree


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
