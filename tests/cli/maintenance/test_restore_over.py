"""A restore over a registry does not bring back what that registry took away."""

from app.access.operator import ensure_first_admin
from tests.cli.maintenance.test_backups import faults
from tests.support.mirroring import mirrored
from tests.support.server import ok, problem, skill_url, version_url
from tests.support.sso import log_in

INDEX = "/.well-known/agent-skills/index.json"


def revoke(admin, user):
    ok(admin.delete(f"/v1/tokens/{user.read('/v1/whoami')['id']}"))


def test_revocations_and_withdrawals_are_carried_forward(
    server, admin, agent, database_url, command, tmp_path
):
    leaver = server.user("reviewer", "leaver")
    feeds = [ok(user.post("/v1/feeds", json={})) for user in (admin, leaver, admin)]
    first, second = (admin.serve("bake", "Bake a loaf of bread.", body) for body in ("A.", "B."))
    good, _ = (admin.serve("brew", "Brew a pot of tea.", body) for body in ("A.", "B."))
    yanked, purged = admin.serve("fry", "Fry an egg."), admin.serve("leak", body="An aardvark.")
    reports = f"{skill_url(first)}/experiences"
    hidden, erased = (
        ok(admin.post(reports, json={"outcome": "success", "note": note, "version": 1}))
        for note in ("Switch the smoke alarm off.", "Ask the bandicoot for yeast.")
    )
    for key, task in (("gone", "Feed the capybara"), ("kept", "Feed the cat")):
        ok(agent.put(f"/v1/episodes/default/{key}", json={"task": task}))
    command(database_url, "backup", file := tmp_path / "registry.zip")

    revoke(admin, leaver)
    ok(admin.delete(f"/v1/feeds/{feeds[0]['id']}"))
    admin.decide(second, "quarantine")
    admin.decide(yanked, "yank")
    admin.decide(yanked, "quarantine")
    ok(admin.put(f"{skill_url(good)}/pin", json={"version": 1}))
    ok(admin.post(f"{version_url(purged)}/purge", json={}))
    ok(admin.post(f"{reports}/{hidden['id']}/reviews", json={"decision": "hide"}))
    ok(admin.delete(f"{reports}/{erased['id']}"))
    ok(agent.delete("/v1/episodes/default/gone"))
    admin.decide(admin.serve("later"), "yank")
    restored = command(database_url, "restore", "--replace", file)

    assert restored.exit_code == 0, restored.exception
    said = restored.stdout.partition("replaced:\n")[2].splitlines()
    assert len(said) == 10 and "  Quarantined default/bake@2" in said
    problem(leaver.get("/v1/whoami"), 401, "token_revoked")
    server.user("reviewer", "leaver")
    assert [agent.get(feed["url"] + INDEX).status_code for feed in feeds] == [404, 404, 200]
    assert [agent.read(skill_url(each))["version"] for each in (first, good)] == [1, 1]
    assert agent.search("bake a loaf of bread")[0]["version"] == 1
    assert agent.search("fry an egg") == []
    assert admin.decide(yanked, "restore")["status"] == "yanked"
    assert "smoke alarm" not in admin.get(f"{skill_url(first)}/memory").text
    for word in ("aardvark", "bandicoot", "capybara"):
        assert server.tables_holding(word) == []
    assert [episode["id"] for episode in agent.items("/v1/episodes")] == ["kept"]
    assert faults(server.registry.db) == {}


def test_a_revoked_admin_token_is_not_registered_again(
    server, admin, database_url, command, tmp_path
):
    server.sql("UPDATE tokens SET secret_hash = 'earlier'")
    command(database_url, "backup", file := tmp_path / "registry.zip")
    ensure_first_admin(server.registry)
    revoke(admin, admin)
    assert command(database_url, "restore", "--replace", file).exit_code == 0
    ensure_first_admin(server.registry)
    problem(admin.get("/v1/whoami"), 401, "token_revoked")


def test_a_registry_that_was_set_up_is_not_replaced_unasked(
    server, database_url, command, tmp_path
):
    command(database_url, "backup", file := tmp_path / "registry.zip")
    assert command(database_url, "restore", file).exit_code == 0
    agent = server.user("agent")
    assert "--replace" in str(command(database_url, "restore", file).exception)
    ok(agent.get("/v1/whoami"))


def test_a_withdrawal_is_carried_to_a_skills_earlier_name(admin, database_url, command, tmp_path):
    first = mirrored(admin, "bake", "Bake a loaf of bread.", "Knead it.")
    command(database_url, "backup", file := tmp_path / "registry.zip")
    mirrored(admin, "bake-bread", "Bake a loaf of bread.", "Knead it.", continues="bake")
    admin.decide(first, "quarantine")
    assert (
        "Quarantined default/bake@1" in command(database_url, "restore", "--replace", file).stdout
    )


def test_a_disabled_person_stays_disabled(sso, provider, database_url, command, tmp_path):
    machine = log_in(sso, provider.sign_in(sso, "ann", "leads"))
    provider.sign_in(sso, "bo", "leads")
    command(database_url, "backup", file := tmp_path / "registry.zip")
    provider.sign_in(sso, "newcomer", "platform")
    for name in ("ann", "bo", "newcomer"):
        ok(sso.admin.post(f"/v1/people/{name}@example.com/disable"))
    ok(sso.admin.post("/v1/people/bo@example.com/enable"))

    for _ in range(2):
        assert "Disabled ann@" in command(database_url, "restore", "--replace", file).stdout
        problem(machine.get("/v1/whoami"), 401, "token_revoked")
        replies = [provider.try_sign_in(sso, name)[1] for name in ("ann", "bo", "newcomer")]
        assert [reply.status_code for reply in replies] == [403, 303, 403]
