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


def test_a_rejection_is_explained_and_undone(run, tmp_path):
    skill = tmp_path / "SKILL.md"
    for body in ("Be rude.", "Be rude.", "Be kind."):
        skill.write_text(f"---\nname: hello\ndescription: Greet.\n---\n{body}\n")
        if (said := run("publish", skill).out).startswith("Published default/hello@1"):
            run("review", "reject", "hello", "-m", "Too rude.")
        else:
            assert "rejected: version 1, by admin: Too rude." in said
    assert "Too rude." in run("show", "hello@2").out
    assert "hello@1 is pending; no version is served now" in run("review", "reopen", "hello").out
    run("curate", "retire", "hello")
    assert "served now (the skill is retired)" in run("review", "approve", "hello@2").out


def test_diff_fetches_a_long_file_by_itself_and_explains_line_endings(run, admin, monkeypatch):
    monkeypatch.setattr("app.skill_format.file_changes._MAX_BYTES", 10)
    admin.serve(files=[{"path": "z.sh", "content": "check\nclean\n"}])
    admin.publish(body="Two.", files=[{"path": "z.sh", "content": "clean\r\n"}])
    said = run("diff", "hello").out
    assert said.startswith("z.sh (modified)\nIts line endings change from LF (Unix) to CRLF")
    assert "\n-check\n clean\n" in said
    assert "\n+Two." in said


def test_a_quarantine_names_the_copies_that_it_takes_along(run, admin):
    admin.serve()
    copy = {"base_version": 1, "reasons": ["It is unclear."], "description": "Greet a guest."}
    admin.decide(admin.post("/v1/skills/default/hello/revisions", json=copy).json())
    said = run("review", "quarantine", "hello@1").err
    assert "default/hello@2 holds its text, and is quarantined too; no version is served" in said
