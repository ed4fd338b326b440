"""A report counts only for what it said, and lessons that may disagree name each other."""

from app.evidence.experience.wording import MAX_LESSON_CHARACTERS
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


def test_notes_that_differ_only_past_the_cut_stay_apart(skill, agent):
    opening = "word " * (MAX_LESSON_CHARACTERS // 4)
    for ending in ("Do it.", "Never do it."):
        skill.report(agent, opening + ending)
    assert [count for _, count in skill.lessons(agent)] == [1, 1]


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
