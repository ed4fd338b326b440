"""A report counts only for what it said, and lessons that may disagree name each other."""

from types import SimpleNamespace

from sqlalchemy import select

from app.evidence.experience.wording import MAX_LESSON_CHARACTERS, TOO_LONG
from app.infra.db import tables
from app.skills.retirement import retire_skill
from tests.evidence.experience.conftest import Skill
from tests.support.server import ok
from tests.web.console.support import sign_in

BEFORE, AFTER = "Run the migration before deploying.", "Run the migration after deploying."
CERTIFICATE = "The TLS certificate has to be renewed by hand."
PAIRS = [
    ("It is safe to retry the upload.", "It is unsafe to retry the upload."),
    ("Connect to Postgres on port 5432.", "Connect to Postgres on port 6432."),
    ("The amount field is in dollars.", "The amount field is in cents."),
    ("Install with npm, not pnpm.", "Install with pnpm, not npm."),
    ("Copy the folder with cp -r.", "Copy the folder with cp -R."),
    ("Stop the worker, then drain the queue.", "Drain the queue, then stop the worker."),
    ("Never skip the linter.", "Skipping the linter is fine."),
    ("部署之前先备份数据库", "部署之后先备份数据库"),
]


def test_notes_that_differ_stay_apart_and_name_each_other(skill, agent):
    for note in [CERTIFICATE, *(note for pair in PAIRS for note in pair)]:
        skill.report(agent, note)
    lessons = agent.read(f"{skill.url}/memory", limit=50)["lessons"]
    disputes = {each["text"]: [other["text"] for other in each["disputed_by"]] for each in lessons}
    expected = {one: [other] for pair in PAIRS for one, other in (pair, pair[::-1])}
    assert disputes == expected | {CERTIFICATE: []}


def test_notes_that_are_too_long_to_show_stay_apart_and_are_not_cut(skill, agent):
    opening = "word " * (MAX_LESSON_CHARACTERS // 4)
    for ending in ("Do it.", "Never do it."):
        skill.report(agent, opening + ending)
    assert skill.lessons(agent) == [(TOO_LONG, 1), (TOO_LONG, 1)]


def test_a_long_note_keeps_its_condition_or_is_left_out(server, agent, reviewer):
    server.configure(review="auto")
    rule = reviewer.serve("ship", "Deploy the web service.", "Run make ship.", kind="rule")
    note = "Drop the cache first. " + "It is large and slow. " * 30 + "Only on staging."
    Skill(rule).report(agent, note)
    assert Skill(rule).lessons(reviewer) == [(note, 1)]
    url = "/v1/episodes/default/run"
    ok(agent.put(url, json={"task": "Deploy the web service"}))
    for max_tokens, has_room in ((200, False), (2000, True)):
        request = {"max_tokens": max_tokens, "parts": ["rules"], "min_confidence": 0}
        prompt = ok(agent.post(f"{url}/context", json=request))["prompt"]
        assert "make ship" in prompt
        assert ("Drop the cache" in prompt, "Only on staging" in prompt) == (has_room, has_room)


def test_a_merge_brings_out_disputes_between_the_two_skills(start_server, skill, agent, reviewer):
    server = start_server(with_worker=True)
    skill.report(agent, BEFORE)
    Skill(reviewer.serve("ship", "Ship it.", "Run make ship.")).report(agent, AFTER)
    with server.registry.db.transaction() as session:
        kept, merged = session.scalars(select(tables.Skill).order_by(tables.Skill.id)).all()
        retire_skill(session, SimpleNamespace(principal_id=None), merged, kept)
    server.settle()
    lessons = agent.read(f"{skill.url}/memory")["lessons"]
    assert [len(lesson["disputed_by"]) for lesson in lessons] == [1, 1]


def test_a_disputed_lesson_says_so_and_is_not_folded_in(
    start_server, skill, agent, reviewer, reader
):
    server = start_server(with_worker=True)
    server.configure(review="auto")
    wrong = skill.report(agent, BEFORE, "failure")
    for name in "abc":
        skill.report(server.user("agent", name), AFTER, "failure")
    assert skill.lessons(reader) == [(AFTER, 3), (BEFORE, 1)]
    search = {"q": "deploy the web service", "max_tokens": 400}
    prompt = ok(reader.post("/v1/search", json=search))["prompt"]
    assert f"(3x, 3 agents, v1, disputed) {AFTER} [May disagree with 1 agent: {BEFORE}]" in prompt

    server.configure(review="manual")
    [listed] = [p for p in agent.read(f"{skill.url}/brief")["problems"] if p["kind"] == "lesson"]
    assert (listed["summary"], listed["disputed"]) == (AFTER, True)
    fold = {"method": "fold"}
    ok(reviewer.post(f"{skill.url}/refinements", json=fold))
    server.settle()
    assert len(reviewer.items(f"{skill.url}/versions")) == 1

    ok(skill.review(reviewer, wrong, "hide"))
    ok(reviewer.post(f"{skill.url}/refinements", json=fold))
    server.settle()
    assert AFTER in reviewer.read(f"{skill.url}/versions/2")["body"]


def test_the_console_shows_waiting_notes_and_then_their_dispute(server, skill, agent, reviewer):
    entries = [skill.report(agent, note) for note in (BEFORE, AFTER)]
    visitor = sign_in(server)
    assert BEFORE in visitor.get("/console/review/notes").text
    for entry in entries:
        ok(skill.review(reviewer, entry, "approve"))
    page = visitor.get("/console/skills/default/deploy/experience").text
    assert f"May disagree with 1 agent: {AFTER}" in page
