import pytest

from tests.evidence.utility.scene import (
    FLIGHTS,
    SKILLS,
    TASKS,
    VERDICTS,
    post_tasks,
    refresh,
    serve_skills,
    utility_of,
)
from tests.support.server import ok, problem

DESCRIBED = [{"name": name, "description": text} for name, text in SKILLS.items()]


def preview(user, **fields):
    return ok(user.post("/v1/utility/preview", json=fields))


def test_the_report_sums_up_served_skills_and_finds_uncovered_tasks(server, admin, reader):
    serve_skills(admin)
    admin.serve("refunds", SKILLS["refunds"], kind="rule", granularity="subtask")
    admin.publish("pending", "Book a flight.")
    unscored = admin.read("/v1/utility")
    assert (unscored["verdicts"]["unknown"], unscored["median_utility"]) == (3, None)
    assert unscored["coverage"] is None

    post_tasks(admin)
    refresh(server)
    report = admin.read("/v1/utility")
    utilities = {name: utility_of(admin, name)["utility"] for name in SKILLS}
    assert report["median_utility"] == sorted(utilities.values())[1]
    assert report["verdicts"] == {"useful": 1, "too_specific": 1, "off_topic": 1, "unknown": 0}
    for row in report["distribution"]:
        assert row["skills"] == sum(row["low"] <= u < row["high"] for u in utilities.values())
    assert report["by_kind"]["rule"] == report["by_granularity"]["subtask"]
    assert report["by_kind"]["rule"]["median_utility"] == utilities["refunds"]
    assert report["by_granularity"]["unset"]["skills"] == 2
    assert [s["name"] for s in report["too_specific"] + report["off_topic"]] == ["logo", "genes"]
    largest = report["coverage"]["groups"][0]
    assert (largest["tasks"], sorted(largest["examples"])) == (3, sorted(FLIGHTS))
    assert reader.read("/v1/utility")["coverage"]["groups"][0] == {"tasks": 3, "examples": []}


def test_tasks_with_no_skill_are_those_that_search_leaves_unanswered(server, admin):
    serve_skills(admin)
    admin.serve("zorp", "Internal tool.", "Run it.")
    admin.serve("hotels", "Book hotel rooms. Do not use to book a flight.", "Compare prices.")
    post_tasks(admin)
    refresh(server)

    def uncovered():
        unanswered = sum(not admin.search(task) for task in TASKS)
        assert admin.read("/v1/utility")["coverage"]["uncovered"] == unanswered
        return unanswered

    before = uncovered()
    report = {"outcome": "success", "task": FLIGHTS[0]}
    ok(admin.post("/v1/skills/default/zorp/experiences", json=report))
    assert uncovered() < before


def test_a_preview_stores_nothing_and_agrees_with_publishing(server, admin, agent):
    def stored():
        tables = server.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        tables.remove(("rate_buckets",))
        return {table: server.sql(f"SELECT count(*) FROM {table}") for (table,) in tables}

    before = stored()
    files = [
        {
            "path": "a/refunds/SKILL.md",
            "content": f"---\ndescription: {SKILLS['refunds']}\n---\nGo.",
        },
        {"path": "empty/SKILL.md", "content": ""},
    ]
    agent.headers["Idempotency-Key"] = "once"
    found = preview(agent, skills=DESCRIBED[1:], files=files, tasks=TASKS + TASKS)
    del agent.headers["Idempotency-Key"]
    assert stored() == before
    assert {skill["name"]: skill["verdict"] for skill in found["scores"]} == VERDICTS
    assert [file["path"] for file in found["unreadable"]] == ["empty/SKILL.md"]

    serve_skills(admin)
    post_tasks(admin)
    refresh(server)
    assert found["coverage"] == admin.read("/v1/utility")["coverage"]
    for skill in found["scores"] + preview(agent, skills=DESCRIBED)["scores"]:
        assert skill["utility"] == pytest.approx(
            utility_of(admin, skill["name"])["utility"], abs=1e-5
        )


def test_previews_of_too_little_and_too_much(start_server):
    server = start_server(max_preview_texts=14)
    few = preview(server.admin, skills=DESCRIBED, tasks=TASKS[:2])
    assert (few["task_count"], few["verdicts"]["unknown"]) == (2, 3)
    assert preview(server.admin, tasks=TASKS)["coverage"]["uncovered"] == len(TASKS)
    request = {"skills": DESCRIBED, "tasks": TASKS}
    problem(server.admin.post("/v1/utility/preview", json=request), 413, "preview_too_large")
    problem(server.user("reader").post("/v1/utility/preview", json={}), 403)
