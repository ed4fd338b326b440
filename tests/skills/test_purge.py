from tests.support.server import ok, problem, skill_url, version_url

LEAK = "zebrahorsebattery"
LEAKY = f"---\nname: hello\ndescription: Log in with {LEAK}: always\n---\nThe password is {LEAK}.\n"


def test_a_purge_leaves_a_tombstone_and_no_trace(server, admin, reader):
    first = admin.serve()
    second = admin.decide(ok(admin.upload(LEAKY)))
    assert {"blobs", "versions"} <= set(server.tables_holding(LEAK))

    tombstone = ok(admin.post(f"{version_url(second)}/purge", json={"reason": "A password."}))

    assert (tombstone["status"], tombstone["digest"]) == ("purged", second["digest"])
    assert server.tables_holding(LEAK) == []
    for rest in ("", "/archive", "/original", "/files/SKILL.md"):
        problem(admin.get(version_url(second) + rest), 410, "version_purged")
    assert reader.read(skill_url(first))["version"] == 1
    history = reader.items(f"{skill_url(first)}/versions")
    assert [version["status"] for version in history] == ["purged", "approved"]
    problem(admin.try_decide(second, "restore"), 409)
    assert admin.publish(body="Three.")["version"] == 3


def test_a_purge_also_clears_replies_kept_for_retries(server, admin):
    version = ok(admin.upload(LEAKY))
    approval = {"json": {"decision": "approve"}, "headers": {"Idempotency-Key": "approval"}}
    ok(admin.post(f"{version_url(version)}/reviews", **approval))
    ok(admin.post(f"{version_url(version)}/purge"))
    assert server.tables_holding(LEAK) == []


def test_files_shared_with_other_versions_survive(admin):
    files = [{"path": "notes.txt", "content": "Shared."}]
    first, second = admin.publish(files=files), admin.publish(body="Two.", files=files)
    ok(admin.post(f"{version_url(second)}/purge"))
    assert admin.get(f"{version_url(first)}/files/notes.txt").text == "Shared."


def test_only_admins_purge(reviewer):
    problem(reviewer.post(f"{version_url(reviewer.publish())}/purge"), 403)


def test_a_purge_reaches_the_notes_on_the_version(server, admin, agent):

    def report(note, version, **options):
        body = {"outcome": "success", "note": note, "version": version}
        return ok(agent.post(f"{skill_url(first)}/experiences", json=body, **options))

    first = admin.serve()
    report("Smile first.", 1)
    leaky = admin.decide(ok(admin.upload(LEAKY)))
    server.configure(review="auto")
    report(f"It works with {LEAK} only.", 2, headers={"Idempotency-Key": "note"})
    ok(admin.post(f"{version_url(leaky)}/purge"))
    assert report(f"Mind that {LEAK} is long.", 2)["note"] is None

    assert server.tables_holding(LEAK) == []
    log = agent.items(f"{skill_url(leaky)}/experiences")
    assert [entry["note"] for entry in log] == [None, None, "Smile first."]
    lessons = admin.read(f"{skill_url(leaky)}/memory")["lessons"]
    assert [lesson["text"] for lesson in lessons] == ["Smile first."]
