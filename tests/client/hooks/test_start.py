"""Synced skills when a coding session starts."""

import threading

import httpx
import pytest

from tests.client.hooks.support import LESSON, NAME, TASK, context
from tests.client.support import read_tree, write_tree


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
