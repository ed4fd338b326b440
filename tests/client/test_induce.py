import subprocess

import pytest

from tests.client.hooks.support import Hooks, context
from tests.learning.induction.runs import cancel
from tests.learning.induction.sessions import LEDGER, SHOP, in_the_shop


@pytest.fixture
def server(start_server):
    return start_server(with_worker=True)


def test_inducing_from_the_command_line(client, run):
    for number in range(2):
        client.record_episode(f"run-{number}", success=True, **cancel(number))
    ran = run("induce")
    assert "Read 2 episodes and made 1 version" in ran.err
    skill = ran.out.splitlines()[1].split()[0]
    assert [source["episode"] for source in run("sources", skill, "--json").json] == [
        "run-0",
        "run-1",
    ]

    assert client.induce().unchanged == 1
    newest, oldest = run("inductions", "--json").json
    assert newest["id"] > oldest["id"]
    assert skill in run("inductions", oldest["id"]).out
    run("induce", "--method", "guess", exits=6)


def test_a_mined_draft_is_claimed_and_written_up(server, client, run, agent, tmp_path):
    for number in range(3):
        agent.put(f"/v1/episodes/default/shop-{number}", json=in_the_shop(number))
    client.induce()
    skill, writer = "default/check-change-in-shop", server.user("agent", name="writer").token
    assert skill in run("brief", "list", "--drafts", token=writer).out
    assert skill not in run("brief", "list", token=writer).out

    told = run("brief", "claim", skill, token=writer).out
    assert all(part in told for part in ("`pnpm run format` → `pnpm run lint`", "Evidence 1"))
    assert "cart0.test" not in told
    (tmp_path / "written").mkdir()
    (tmp_path / "written" / "SKILL.md").write_text(
        "---\nname: check-change-in-shop\ndescription: Check a change to the shop.\n---\n"
        "Start the database with `docker compose up -d db`, then `pnpm run test`.\n"
    )
    run("brief", "revise", f"{skill}@1", tmp_path / "written", "-m", "Checked.", token=writer)
    assert skill not in run("brief", "list", "--drafts", token=writer).out

    run("review", "approve", f"{skill}@2")
    client.induce()
    assert client.get_skill(skill).body.startswith("Start the database")
    found = client.search("Add a discount to the cart", project=SHOP).results
    assert [result.name for result in found] == ["check-change-in-shop"]
    assert client.search("Check a change to the shop", project=LEDGER).results == []


def test_a_prompt_gets_its_own_projects_routine_and_no_others(server, client, run, home, agent):
    server.configure(review="auto")
    for number in range(3):
        agent.put(f"/v1/episodes/default/shop-{number}", json=in_the_shop(number))
    client.induce()
    run("connect", "claude-code", "--install", token=agent.token)
    hooks = Hooks(home, "claude-code")
    hooks.lengthen_deadlines()

    def prompt_in(repository):
        folder, remote = home / repository / "clone", f"git@github.com:acme/{repository}.git"
        subprocess.run(["git", "init", "-q", folder], check=True)
        subprocess.run(["git", "-C", folder, "remote", "add", "origin", remote], check=True)
        prompt = "Check this code change with pnpm run lint"
        return context(hooks.prompt(prompt, cwd=str(folder), session_id=repository))

    assert "`pnpm run format` → `pnpm run lint`" in prompt_in("shop")
    assert prompt_in("ledger") == ""
