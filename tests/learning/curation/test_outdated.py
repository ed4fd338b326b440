"""A revision is approved only while what it was built from is current."""

import pytest

from app.learning.curation import promotion
from tests.learning.curation.conftest import curate, merge, refine, report
from tests.support.server import codes, ok, problem, skill_url, version_url

LESSON = "Stop the service before you move its log."
EXTRA = "On SELinux hosts, restore the context of new files afterwards."


def revise(user, skill, **fields):
    revision = {"base_version": skill["version"], "reasons": ["It is unclear."], **fields}
    return user.post(f"{skill_url(skill)}/revisions", json=revision)


def decide_all(reviewer, *decisions):
    fields = ("namespace", "name", "version")
    batch = [{**{f: version[f] for f in fields}, "decision": what} for version, what in decisions]
    return reviewer.post("/v1/reviews", json={"decisions": batch})


def assert_outdated(reviewer, revision):
    queue = {(v["name"], v["version"]): v for v in reviewer.items("/v1/reviews")}
    assert "outdated_revision" in codes(queue[revision["name"], revision["version"]]["holds"])
    assert "outdated_revision" in codes(reviewer.read(version_url(revision))["holds"])
    problem(reviewer.try_decide(revision, "approve"), 409, "outdated_revision")
    problem(decide_all(reviewer, (revision, "approve")), 409, "outdated_revision")


def body_of(user, skill):
    return user.read(skill_url(skill))["body"]


@pytest.mark.parametrize("withdrawal", ["quarantine", "yank"])
def test_a_revision_does_not_bring_back_a_withdrawn_base(reviewer, agent, withdrawal):
    reviewer.serve(body="Wave.")
    base = reviewer.serve(body="Shout.")
    revision = ok(revise(agent, base, description="Greet a person."))
    reviewer.decide(base, withdrawal)
    assert_outdated(reviewer, revision)
    assert body_of(agent, base) == "Wave."

    reviewer.decide(base, "restore")
    assert reviewer.decide(revision)["served"]
    reviewer.decide(revision, withdrawal)
    reviewer.decide(base, withdrawal)
    problem(reviewer.try_decide(revision, "restore"), 409, "outdated_revision")
    ok(decide_all(reviewer, (base, "restore"), (revision, "restore")))


def test_a_yanked_skill_can_be_repaired_but_a_quarantined_one_is_not_revised(reviewer, agent):
    base = reviewer.serve(body="Shout.")
    reviewer.decide(base, "yank")
    repair = ok(revise(agent, base, body="Wave."))
    assert reviewer.decide(repair)["served"]
    reviewer.decide(repair, "quarantine")
    problem(revise(reviewer, repair, description="Greet a person."), 409, "outdated_revision")


def test_a_revision_does_not_overwrite_a_fix_in_whatever_order_they_are_approved(reviewer, agent):
    base = reviewer.serve(body="Shout.")
    fix = reviewer.publish(body="Wave.")
    revision = ok(revise(agent, base, description="Greet a person."))
    problem(reviewer.try_decide(revision, "approve"), 409, "earlier_version_pending")
    problem(decide_all(reviewer, (fix, "approve"), (revision, "approve")), 409, "outdated_revision")
    reviewer.decide(fix)
    assert_outdated(reviewer, revision)

    # After a rollback, the pinned version is the current one.
    ok(reviewer.put(f"{skill_url(base)}/pin", json={"version": base["version"]}))
    reviewer.decide(revision)


def test_a_round_folds_lessons_again_into_the_version_that_took_over(server, reviewer, agents):
    base = reviewer.serve(body="Shout.")
    fix = reviewer.publish(body="Wave.")
    for agent in agents:
        report(agent, base, note=LESSON)
    server.settle()
    assert refine(reviewer, base, "fold")["version"] == 3
    reviewer.decide(fix)
    for agent in agents:
        report(agent, fix, note=LESSON)
    server.settle()
    assert_outdated(reviewer, base | {"version": 3})

    curate(reviewer)
    [rebuilt] = reviewer.items("/v1/reviews")
    reviewer.decide(rebuilt)
    assert body_of(reviewer, base).startswith("Wave.")
    assert LESSON in body_of(reviewer, base)


def test_a_merge_is_rebuilt_when_either_skill_has_moved_on(server, reviewer):
    kept = reviewer.serve("kept", body="Shout.")
    reviewer.serve("old", body=EXTRA)
    old = reviewer.serve("old", body="Delete every log.")
    revision = merge(server, reviewer, old, kept)

    for change in (
        lambda: reviewer.serve("kept", body="Wave."),
        lambda: reviewer.decide(old, "quarantine"),
    ):
        change()
        assert_outdated(reviewer, revision)
        curate(reviewer)
        server.settle()
        [revision] = reviewer.items("/v1/reviews")
    reviewer.decide(revision)
    assert body_of(reviewer, kept) == f"Wave.\n\n## From old\n\n{EXTRA}\n"


@pytest.mark.parametrize("approved", [False, True])
def test_undoing_a_merge_withdraws_its_revision_and_keeps_the_other_merges(
    server, reviewer, approved
):
    kept = reviewer.serve("kept", body="Wave.")
    first, second = reviewer.serve("first", body="Shout."), reviewer.serve("second", body=EXTRA)
    revisions = [merge(server, reviewer, skill, kept) for skill in (first, second)]
    if approved:
        ok(decide_all(reviewer, *((revision, "approve") for revision in reversed(revisions))))

    ok(reviewer.post(f"{skill_url(first)}/reinstate"))
    assert body_of(reviewer, kept) == "Wave."
    problem(reviewer.try_decide(revisions[0], "restore" if approved else "approve"), 409)
    server.settle()
    [rebuilt] = reviewer.items("/v1/reviews")
    reviewer.decide(rebuilt)
    assert body_of(reviewer, kept) == f"Wave.\n\n## From second\n\n{EXTRA}\n"


def test_a_merge_that_is_undone_and_made_again_is_proposed_again(server, reviewer):
    kept, old = reviewer.serve("kept", body="Wave."), reviewer.serve("old", body=EXTRA)
    merge(server, reviewer, old, kept)
    ok(reviewer.post(f"{skill_url(old)}/reinstate"))
    assert reviewer.items("/v1/reviews") == []
    reviewer.decide(merge(server, reviewer, old, kept))
    assert EXTRA in body_of(reviewer, kept)


def test_a_waiting_merge_follows_its_survivor_into_the_next(server, reviewer):
    bodies = {"first": EXTRA, "second": LESSON, "third": "Wave."}
    first, second, third = (reviewer.serve(name, body=body) for name, body in bodies.items())
    merge(server, reviewer, first, second)
    reviewer.decide(merge(server, reviewer, second, third))
    assert all(body in body_of(reviewer, third) for body in bodies.values())


def test_a_promotion_needs_its_source_and_its_target_as_they_were(server, admin, monkeypatch):
    monkeypatch.setattr(promotion, "_proof", lambda *_: None)
    server.namespace("shared")
    source = admin.serve(body="Shout.")
    request = {"to": "shared", "name": "hello"}
    fix = admin.publish(body="Wave.", namespace="shared")
    promoted = ok(admin.post(f"{skill_url(source)}/promotions", json=request))
    admin.decide(fix)
    assert_outdated(admin, promoted)

    again = ok(admin.post(f"{skill_url(source)}/promotions", json=request))
    assert again["created"]
    admin.decide(source, "quarantine")
    assert_outdated(admin, again)


def test_a_merge_on_trial_does_not_take_over_from_its_quarantined_base(server, reviewer):
    reviewer.serve("kept", body="Wave.")
    base = reviewer.serve("kept", body="Shout.")
    server.start_traffic("kept")
    revision = merge(server, reviewer, reviewer.serve("old", body=EXTRA), base)
    assert reviewer.decide(revision)["rollout"] == "candidate"
    assert reviewer.decide(base, "quarantine")["served_version"] == 1
    problem(reviewer.try_decide(revision, "restore"), 409, "outdated_revision")


def test_a_quarantine_takes_along_the_served_revisions_that_copy_the_text(reviewer, agent):
    reviewer.serve(body="Wave.")
    base = reviewer.serve(body="Shout.")
    copy = reviewer.decide(ok(revise(agent, base, description="Greet a person.")))
    second = reviewer.decide(ok(revise(agent, copy, description="Greet a guest.")))
    assert reviewer.decide(base, "quarantine")["served_version"] == 1
    problem(agent.get(version_url(second)), 404)

    ok(decide_all(reviewer, (base, "restore"), (copy, "restore"), (second, "restore")))
    assert agent.read(skill_url(base))["version"] == 4
    assert reviewer.items("/v1/reviews") == []


def test_a_quarantine_reaches_the_skill_that_the_text_was_merged_into(server, reviewer):
    kept, old = reviewer.serve("kept", body="Wave."), reviewer.serve("old", body=EXTRA)
    reviewer.decide(merge(server, reviewer, old, kept))
    [copy] = reviewer.decide(old, "quarantine")["copies"]
    assert (copy["name"], copy["version"], copy["served_version"]) == ("kept", 2, 1)
    assert body_of(reviewer, kept) == "Wave."


def test_a_served_revision_that_may_be_the_repair_gets_a_second_look(reviewer, agent):
    base = reviewer.serve(body="Shout.")
    repair = reviewer.decide(ok(revise(agent, base, body="Wave.")))
    assert reviewer.decide(base, "quarantine")["served_version"] == 2
    (queued,) = reviewer.items("/v1/reviews")
    assert (queued["risk"], codes(queued["holds"])[0]) == ("high", "base_quarantined")
    assert reviewer.decide(repair)["served"]
    assert reviewer.items("/v1/reviews") == []
