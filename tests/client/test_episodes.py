import asyncio
import runpy
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import pytest

import skillyard
from skillyard import AsyncClient, Client, UnfinishedEpisodeWarning
from tests.client.support import LEAK, read_tree
from tests.support.server import ADMIN_TOKEN


def test_however_an_episode_ends_the_registry_is_told_the_truth(gateway, admin):
    admin.serve()
    with Client(gateway.url, ADMIN_TOKEN, retries=0) as client:
        with client.episode("Greet someone", model="small") as run:
            hit = run.search().results[0]
            assert run.report(hit, effect="unused").outcome == "unknown"
            with pytest.raises(skillyard.InvalidInput):
                run.finish(success="no")
            run.finish(success=True)
            entry = run.report(hit, effect="helped")
            with pytest.raises(skillyard.Conflict):
                run.finish(success=False)
        assert (entry.outcome, entry.episode, entry.model) == ("success", run.id, "small")

        with pytest.raises(KeyError), client.episode("Crash", id="crashed"):
            raise KeyError
        with pytest.warns(UnfinishedEpisodeWarning), client.episode("Forget", id="forgotten"):
            pass
        with pytest.raises(skillyard.ServerError), client.episode("Blip", id="blip") as blip:
            gateway.first_answer(httpx.Response(503))
            blip.finish(success=True)
        with pytest.raises(KeyError) as raised, client.episode("Outage", id="outage"):
            gateway.first_answer(httpx.Response(503))
            raise KeyError
        assert "could not be reported" in raised.value.__notes__[0]

        async def be_cancelled():
            async with (
                AsyncClient(gateway.url, ADMIN_TOKEN) as other,
                other.episode("Greet someone", id="cancelled") as slow,
            ):
                assert (await slow.search()).results[0].ref == hit.ref
                asyncio.current_task().cancel()
                await asyncio.sleep(60)

        with pytest.raises(asyncio.CancelledError):
            asyncio.run(be_cancelled())
        assert {episode.id: episode.success for episode in client.list_episodes()} == {
            run.id: True,
            "crashed": False,
            "forgotten": None,
            "blip": True,
            "outage": None,
            "cancelled": False,
        }


def test_lessons_travel_with_a_pull_and_are_never_published(run, admin, agent):
    admin.serve()
    admin.serve("own", files=[{"path": "LESSONS.md", "content": "The author's."}])
    run("report", "hello", exits=2)
    run("report", "hello@9", "--outcome", "success", exits=4)
    for name in ("hello", "own"):
        run("report", name, "--effect", "helped", "-m", "-", stdin="Bow\n# in Kyōto.".encode())
        assert "Lessons" in run("pull", name).out
        assert not run("publish", name, "--json").json["created"]
        assert run("pull", name, "--json").json["action"] == "unchanged"
    assert "pending) Bow # in Kyōto.\n" in Path("hello/LESSONS.md").read_text()
    assert Path("own/LESSONS.md").read_text() == "The author's."
    run("pull", "own", "--no-memory")
    assert set(read_tree("own")) == {"SKILL.md", "LESSONS.md"}


def test_a_hidden_lesson_leaves_the_pulled_folder(run, admin):
    admin.serve()
    run("report", "hello", "--effect", "helped", "-m", "Bow.")
    assert "Lessons" in run("pull", "hello").out
    lesson = run("memory", "hello", "--task", "greet", "--json").json["lessons"][0]
    assert "No lessons" in run("memory", "hello", "--hide", lesson["id"]).err
    run("pull", "hello")
    assert set(read_tree("hello")) == {"SKILL.md"}


def test_notes_are_reviewed_and_erased_on_the_command_line(run, admin, agent):
    admin.serve()
    run("namespace", "update", "default", "--review-notes")
    assert "waits" in run("report", "hello", "-m", f"Nod. {LEAK}", token=agent.token).out
    *_, waiting = run("notes", "pending", "--json").json
    assert "Nod." in run("notes", "pending").out
    run("notes", "approve", "hello", waiting["id"])
    run("notes", "hide", "hello", waiting["id"])
    run("notes", "restore", "hello", waiting["id"])
    for note in ("Wave.", "Wave first."):
        run("notes", "approve", "hello", run("report", "hello", "-m", note, "--json").json["id"])
    assert "disputed) Wave. [May disagree with 1 agent: Wave first.]" in run("memory", "hello").out
    log = run("experiences", "hello", "--status", "approved").out
    assert "Nod." in log
    assert LEAK not in log
    erased = run("report", "hello", "-m", "Wink.", "--json").json["id"]
    run("notes", "erase", "hello", erased, "--yes")
    assert "Wink." not in run("experiences", "hello").out


def test_episodes_and_evidence_on_the_command_line(run, admin, agent):
    admin.serve()
    run("namespace", "update", "default", "--trials", "--trial-min-principals", "1")
    episode = run("episode", "start", "Greet someone", token=agent.token).out.strip()
    run("search", "Greet someone", "--episode", episode, token=agent.token)
    run("episode", "finish", "tpyo", "--success", exits=4, token=agent.token)
    run("episode", "finish", episode, "--failure", token=agent.token)
    run("episode", "finish", episode, "--success", exits=5, token=agent.token)
    assert "failure" in run("episode", "show", episode).out
    assert episode in run("episode", "list", "--failure").out
    run("report", "hello", "--outcome", "success", "--model", "small", token=agent.token)

    effect, observed = run("evidence", "hello").out.split("Observed, not an effect", 1)
    assert "Version 1 against no skill: running\nIt is too early to tell" in effect
    assert "small" in observed
    assert "100%" in observed
    assert "admin      agent" in run("transfer").out
    assert "No alerts" in run("review", "alerts").err
    admin.publish(body="Wave.")
    assert "Version 2 waits in a trial" in run("review", "approve", "hello").err
    assert "A new trial of default/hello@1" in run("review", "restart", "hello").out
    assert "no alert" in run("review", "dismiss", "hello@1", exits=5).err
    assert "--holdout 0.2" in run("impact").out
    run("namespace", "update", "default", "--holdout", "0.2")
    assert run("impact", "--json").json["holdout"] == 0.2
    assert "hello@2 is approved and served" in run("review", "promote", "hello").out


def test_feeds_on_the_command_line(run, admin):
    admin.serve()
    index = run("feed", "create", "hello").out.strip() + "/.well-known/agent-skills/index.json"
    assert admin.get(index).json()["skills"][0]["name"] == "hello"
    run("feed", "revoke", run("feed", "list", "--json").json[0]["id"])
    assert "revoked" in run("feed", "list").out
    assert admin.get(index).status_code == 404


def test_the_example_of_two_agents(run, client, capsys):
    runpy.run_path(Path(__file__).parents[2] / "examples/two_agents.py", run_name="__main__")
    printed = capsys.readouterr().out
    assert "search gives 0 skills" in printed
    assert "its script gives 2001.00" in printed
    assert "also gets: It also reads" in printed
    (skill,) = client.list_skills()
    (entry,) = client.list_experiences(skill)
    assert (skill.author[-5:], entry.reporter[-6:]) == ("first", "second")
    assert (entry.outcome, entry.effect) == ("success", "helped")
    assert [token.name for token in client.list_tokens() if not token.revoked_at] == ["admin"]


def test_totals_and_usage_are_shown(admin, client, run):
    admin.serve()
    admin.serve("idle", "Bake sourdough bread.")
    counts = {"tokens": {"input": 1200, "output": 34}, "cost_usd": 0.5, "duration_seconds": 61}
    signs, began = {"tests": "failed", "committed": False}, datetime.now(UTC) - timedelta(days=40)
    client.record_episode("s1", agent="codex", skills_used=["hello"], signs=signs, **counts)
    client.record_episode("s1", started_at=began, expects_outcome=False)

    shown = " ".join(run("episode", "show", "s1").out.split())
    assert "Outcome none Signs tests failed Tokens 1,200 input, 34 output, 1,234 total" in shown
    assert "Cost $0.5000 Duration 61.0 s Used default/hello" in shown
    assert "default/hello 0 0 1 0 1" in " ".join(run("usage", "--days", 60).out.split())
    assert [skill["name"] for skill in run("usage", "--unused", "--json").json] == ["hello", "idle"]
