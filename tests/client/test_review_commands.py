from tests.skills.test_changing_risk import with_bash


def test_approving_all_leaves_what_the_server_finds_risky(run, admin):
    admin.serve(body="One.")
    admin.decide(with_bash(admin, "Two."))
    with_bash(admin, "Three.")
    admin.publish("plain")
    assert "version 1 is served now" in run("review", "quarantine", "hello@2").out

    ran = run("review", "approve", "--all")
    assert ran.out == "default/plain@1 is approved and served\n"
    assert "1 version with" in ran.err
    assert (
        "hello@3 is approved and served"
        in run("review", "approve", "--all", "--approve-flagged").out
    )


def test_each_decision_says_what_is_served(run, admin):
    admin.serve(body="One.")
    admin.serve(body="Two.")
    run("review", "pin", "hello@1")
    assert "no version is served now (version 1 is pinned)" in run("review", "yank", "hello@1").out
    assert "version 2 is served now" in run("review", "unpin", "hello").out
