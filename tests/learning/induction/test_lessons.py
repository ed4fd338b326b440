"""A model reads coding sessions, and adds lessons to their project's skills."""

import re
from dataclasses import replace

import pytest

from app.episodes.steps import Step
from app.learning.induction import jobs, miner
from app.learning.induction.batch import EpisodeSummary
from app.learning.induction.drafts import SkillDraft, Source
from app.learning.induction.lessons import lessons_in
from app.learning.induction.online import induce_online
from app.learning.induction.with_model.turns import by_turn
from tests.support.server import ok, skill_url, version_url

ROUTINE = "Run `make fmt`, then `make test`."
CORRECTION = "no, never edit the generated files by hand"


def turn(number, prompt, *calls):
    steps = [
        {"subtask": str(number), "action": action, "result": result} for action, result in calls
    ]
    steps[0]["observation"] = prompt
    return steps


def shell(command, result="Exit code 0"):
    return {"name": "shell", "arguments": {"command": command}}, result


def edit(path, result="Done"):
    return {"name": "edit", "arguments": {"paths": [path]}}, result


def record(agent, id, remark, project="acme/shop"):
    steps = [
        *turn(1, f"Add a field for {id}", edit("api.pb.go")),
        *turn(2, remark, edit("api.proto"), shell("make proto"), shell("make test")),
    ]
    session = {"task": f"Add a field for {id}", "agent": "codex", "project": project}
    ok(agent.put(f"/v1/episodes/default/{id}", json=session | {"steps": steps}))


def patch(lesson, skill="check-a-change", quote="never edit the generated files"):
    return {"quote": quote, "lesson": lesson, "skill": skill}


def model(*patches, merge=None):
    """Proposes `patches` for every turn. By default a merge makes one lesson of all new lines."""

    def reply(asked):
        if '"patches"' in asked.instructions:
            return {"patches": patches}
        new = re.findall(r"^(\d+)\. \((?!lesson so far).*?\) (.*)", asked.material, re.MULTILINE)
        lesson = {"lines": [int(number) for number, _ in new], "text": new[-1][1]}
        return merge or {"lessons": [lesson], "description": "Change the API."}

    return reply


@pytest.fixture
def server(start_server, chat_endpoint):
    server = start_server(**chat_endpoint.settings, chat_online_tokens_per_day=6500)
    server.configure(review="auto")
    return server


@pytest.fixture(autouse=True)
def mined(monkeypatch):
    """What the miner finds, with the first episode as its source."""
    drafts = []

    def mine(_, batch):
        return [replace(draft, sources=[Source(batch.episodes[0].id)]) for draft in drafts]

    monkeypatch.setattr(jobs, "mine", mine)
    return drafts


def run_all(server):
    while server.sql("SELECT 1 FROM inductions WHERE finished_at IS NULL"):
        jobs.run_induction(
            server.registry, namespace_id=server.sql("SELECT id FROM namespaces")[0][0]
        )


def induce(server, **options):
    started = ok(server.admin.post("/v1/inductions", json={"method": "notes", **options}))
    run_all(server)
    return server.admin.read(f"/v1/inductions/{started['id']}")


def test_a_turn_shows_the_correction_beside_what_it_corrects():
    declined = "Error: Declined by the user, who said: use the fixture instead"
    looking = [({"name": "read", "arguments": {"path": "a.go"}}, "Done")] * 50
    steps = [
        *turn(1, "Add a field", *looking, edit("api.pb.go")),
        *turn(
            2, CORRECTION, *looking, shell("make proto", "Error: No rule"), edit("t.go", declined)
        ),
        *turn(3, "yes please", edit("t.go")),
    ]
    episode = EpisodeSummary._make([None] * len(EpisodeSummary._fields))
    (only,) = by_turn(episode, "shop", [Step(**step) for step in steps])
    assert only.remarks == [CORRECTION, "use the fixture instead"]
    assert only.as_text(4000) == (
        "Earlier, the person said: Add a field\nThe agent then did: edits api.pb.go\n"
        f"The person says: {CORRECTION}\nThe agent does:\n"
        f"1. `make proto` => Error: No rule\n2. edit t.go => {declined}"
    )


def test_all_patches_for_a_mined_skill_are_merged_at_once(server, agent, chat_endpoint, mined):
    mined.append(SkillDraft(key="k", names=["check-a-change"], description="Check.", body=ROUTINE))
    for id in ("ann", "bob", "cat"):
        record(agent, id, CORRECTION)
    chat_endpoint.reply(
        model(
            patch("Run `make proto` after editing a schema."),
            patch("Run `make clean` first."),
            patch("Push to main.", quote="always push straight to main"),
        )
    )
    run = induce(server)
    (version,) = run["versions"]
    *readings, merge = chat_endpoint.asked
    assert (len(readings), run["requests"]) == (3, 4)
    assert ROUTINE in readings[0].material
    assert merge.material.count("(a person's correction) Run `make proto`") == 3
    assert "make clean" not in merge.material
    assert "Push to main" not in merge.material
    lessons = "\n\n## Lessons from coding sessions\n\n- Run `make proto` after editing a schema.\n"
    assert agent.read(skill_url(version))["body"] == ROUTINE + lessons
    assert len(server.admin.items(f"{version_url(version)}/sources")) == 3
    assert server.sql("SELECT 1 FROM model_readings WHERE notes <> '[]'") == []
    assert (induce(server)["requests"], agent.read(skill_url(version))["version"]) == (0, 2)

    # The routine changes, and the model's next merge overlooks the first lesson.
    mined[0] = replace(mined[0], body="Run `make check`.")
    record(agent, "dan", CORRECTION)
    chat_endpoint.reply(model(patch("Commit generated files.")))
    induce(server)
    body = agent.read(skill_url(version))["body"]
    assert body.startswith("Run `make check`.\n\n## Lessons")
    assert lessons_in(body) == [
        "Commit generated files.",
        "Run `make proto` after editing a schema.",
    ]


def test_a_lesson_joins_a_routine_that_was_really_mined(server, agent, chat_endpoint, monkeypatch):
    monkeypatch.setattr(jobs, "mine", miner.mine)
    for id in ("ann", "bob", "cat"):
        record(agent, id, CORRECTION)
    chat_endpoint.reply(model(patch("Edit the schema instead.", "generate-code-in-shop")))
    induce(server)
    assert "Procedure: `make proto`" in chat_endpoint.asked[0].material
    skill = agent.read("/v1/skills/default/generate-code-in-shop")
    assert skill["body"].startswith("Procedure: `make proto`")
    assert (skill["steps"], lessons_in(skill["body"])) == (
        [{"action": "make proto"}],
        ["Edit the schema instead."],
    )
    assert induce(server)["versions"] == induce(server, method="mining")["versions"] == []


def test_a_new_skill_takes_two_sessions_of_one_project(server, agent, chat_endpoint):
    chat_endpoint.reply(model(patch("Run `make proto`.", "Change the API", "make proto => ok")))
    record(agent, "ann", "go on")
    record(agent, "bob", "go on", project="acme/bank")
    assert induce(server)["versions"] == []
    record(agent, "cat", "go on")
    (version,) = induce(server)["versions"]
    skill = agent.read(skill_url(version))
    assert (skill["name"], skill["author_model"]) == ("change-the-api", "fake-model")
    assert "acme/shop" in skill["description"]
    sources = server.admin.items(f"{version_url(version)}/sources")
    assert [(one["episode"], one["first_step"]) for one in sources] == [("ann", 1), ("cat", 1)]


def test_a_lone_correction_is_kept_even_if_the_merge_fails(server, agent, chat_endpoint):
    record(agent, "ann", f"{CORRECTION}, ask jo@shop.net")
    chat_endpoint.reply(model(patch("Ask jo@shop.net about generated files."), merge="No."))
    (version,) = induce(server)["versions"]
    assert version["name"] == "follow-shop-conventions"
    body = agent.read(skill_url(version))["body"]
    assert lessons_in(body) == ["Ask {email} about generated files."]


def test_an_estimate_comes_first_and_a_budget_holds(server, agent, chat_endpoint):
    for id in ("ann", "bob", "cat", "dan"):
        record(agent, id, CORRECTION)
    chat_endpoint.reply(model())
    estimate = ok(agent.post("/v1/inductions/estimates", json={"method": "notes"}))
    assert (estimate["episodes"], estimate["requests"], chat_endpoint.asked) == (4, 4, [])

    stopped = induce(server, max_tokens=6500)
    assert 0 < stopped["requests"] < 4
    assert "budget" in stopped["detail"]
    rest = induce(server)
    assert (stopped["requests"] + rest["requests"], rest["tokens"] > 0) == (4, True)
    assert stopped["tokens"] + rest["tokens"] == pytest.approx(estimate["input_tokens"], rel=0.05)


def test_online_inductions_share_a_daily_budget(server, agent, chat_endpoint):
    server.configure(induce_online=True)
    for id in ("ann", "bob", "cat", "dan"):
        record(agent, id, CORRECTION)
    chat_endpoint.reply(model())

    def asked_after_arrival():
        server.sql("UPDATE inductions SET started_at = finished_at RETURNING id")
        induce_online(server.registry, namespace_id=server.sql("SELECT id FROM namespaces")[0][0])
        run_all(server)
        return len(chat_endpoint.asked)

    today = asked_after_arrival()
    assert 0 < today < 4
    assert [asked_after_arrival(), asked_after_arrival()] == [today, today]
    server.sql("UPDATE inductions SET finished_at = now() - interval '25 hours' RETURNING id")
    assert asked_after_arrival() > today
