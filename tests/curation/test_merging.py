from types import SimpleNamespace

from app.curation.merging.combine import new_paragraphs
from app.curation.refinement.fold import HEADING
from app.evidence import assignment
from tests.curation.conftest import curate, report
from tests.mcp.conftest import connect  # noqa: F401
from tests.support import codes, ok, problem, skill_url, version_url

STEPS = (
    "Write a logrotate rule for the service, with daily rotation and fourteen kept files.\n\n"
    "Add copytruncate when the process cannot reopen its log, and compress with a delay.\n\n"
    "Run logrotate in debug mode first, and read what it would have done to each file."
)
EXTRA = "On SELinux hosts, restore the context of new files afterwards."


def test_a_merge_keeps_both_histories_and_memories_and_can_be_undone(server, reviewer, agent):
    kept = reviewer.serve("rotate-logs", "Rotate a service's logs.", STEPS)
    body = f"{STEPS}\n\n{EXTRA}\n\n{HEADING}\n\n- Ask Quillon first.\n"
    copy = reviewer.serve("log-rotation", "Set up log rotation.", body)
    reviewer.serve("bake-bread", "Bake a loaf.", "Mix flour, water, salt and yeast. Wait. Bake.")
    report(agent, kept, "success", note="Keep a week on small disks.")
    report(agent, kept, "success")
    report(agent, copy, "success", note="Journald needs none of this.")
    server.settle()

    assert (curate(reviewer)["proposals"], curate(reviewer)["proposals"]) == (1, 0)
    [proposal] = reviewer.items("/v1/proposals")
    assert (proposal["name"], proposal["into"]) == ("log-rotation", "rotate-logs")
    decide = f"/v1/proposals/{proposal['id']}/reviews"
    problem(agent.post(decide, json={"decision": "accept"}), 403)
    ok(reviewer.post(decide, json={"decision": "accept"}))
    problem(reviewer.post(decide, json={"decision": "dismiss"}), 409, "invalid_transition")

    resolved = agent.read(skill_url(copy))
    assert (resolved["name"], codes(resolved["warnings"])) == ("rotate-logs", ["merged"])
    lessons = {lesson["text"]: lesson["merged_skill"] for lesson in resolved["memory"]["lessons"]}
    assert lessons == {
        "Keep a week on small disks.": None,
        "Journald needs none of this.": "log-rotation",
    }
    assert EXTRA in agent.read(version_url(copy))["body"]
    assert len(agent.items(f"{skill_url(copy)}/experiences")) == 1
    assert [hit["name"] for hit in agent.search("set up log rotation")] == ["rotate-logs"]
    by_old_name = ok(agent.post(f"{skill_url(copy)}/experiences", json={"outcome": "success"}))
    assert by_old_name["name"] == "rotate-logs"

    server.settle()
    [combined] = reviewer.items("/v1/reviews")
    assert combined["origin"]["source"]["name"] == "log-rotation"
    assert reviewer.read(version_url(combined))["body"].strip().endswith(EXTRA)

    ok(reviewer.post(f"{skill_url(copy)}/reinstate"))
    assert agent.read(skill_url(copy))["name"] == "log-rotation"
    assert len(agent.read(f"{skill_url(kept)}/memory")["lessons"]) == 1
    assert curate(reviewer)["proposals"] == 0


def test_several_merges_into_one_skill_keep_what_each_added(server, reviewer):
    kept = reviewer.serve("rotate-logs", "Rotate a service's logs.", STEPS)
    extras = {"selinux": EXTRA, "nginx": "Send SIGHUP to nginx.", "zstd": "Prefer zstd to gzip."}
    copies = [reviewer.serve(name, body=f"{STEPS}\n\n{extra}") for name, extra in extras.items()]
    for copy in copies:
        ok(reviewer.post(f"{skill_url(copy)}/merge", json={"into": kept["name"]}))
    server.settle()

    revisions = reviewer.items("/v1/reviews")
    for revision in revisions:
        reviewer.decide(revision)
    body = reviewer.read(skill_url(kept))["body"]
    assert [body.count(extra) for extra in extras.values()] == [1, 1, 1]
    assert sorted(why.split()[0] for why in revisions[-1]["origin"]["reasons"]) == sorted(extras)


def test_names_resolve_through_a_chain_of_merges_and_never_in_a_circle(reviewer):
    first, second, third = (reviewer.serve(name, f"Skill {name}.", "Do it.") for name in "abc")

    def merge(skill, into):
        return reviewer.post(f"{skill_url(skill)}/merge", json={"into": into["name"]})

    problem(merge(first, first), 409, "invalid_merge")
    ok(merge(first, second))
    problem(merge(second, first), 409, "invalid_merge")
    problem(merge(first, third), 409, "already_retired")
    ok(merge(second, third))
    assert reviewer.read(skill_url(first))["name"] == "c"


def test_an_old_name_says_what_it_stands_for_and_is_no_way_round_a_trial(
    server,
    reviewer,
    agent,
    connect,  # noqa: F811
    monkeypatch,
):
    old = reviewer.serve("old")
    reviewer.serve("new", body="Wave.")
    reviewer.serve("new", body="Bow.")
    ok(reviewer.post(f"{skill_url(old)}/merge", json={"into": "new"}))
    text = connect(agent).call("get_skill", name="old")
    assert "default/new version 2" in text
    assert "old was merged into new" in text

    server.configure(trials=True)
    monkeypatch.setattr(assignment, "_chance", SimpleNamespace(random=lambda: 0.0))
    problem(agent.get(skill_url(old), params={"episode": "without"}), 409, "skill_withheld")
    monkeypatch.setattr(assignment, "_chance", SimpleNamespace(random=lambda: 1.0))
    shown = agent.read(skill_url(old), episode="with")
    assert (shown["name"], shown["version"]) == ("new", 2)


def test_only_what_is_new_is_carried_over_and_a_code_block_stays_whole():
    block = "```sh\nlogrotate -f app.conf\n\nls /var/log/app\n```"
    assert new_paragraphs(STEPS, f"# Title\n\n{STEPS}\n\n{block}\n\n{EXTRA}") == [block, EXTRA]
