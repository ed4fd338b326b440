"""Inducing through the API, with the real worker."""

import pytest

from app.learning.induction import jobs, miner
from tests.learning.induction.runs import PRODUCTS, brew, buy, call, cancel, look_up, ui
from tests.learning.induction.sessions import LEDGER, in_the_ledger, in_the_shop
from tests.support.server import ok, problem, skill_url, version_url, wait_until


@pytest.fixture
def server(start_server):
    return start_server(with_worker=True)


def send(user, prefix, runs):
    for number, run in enumerate(runs):
        ok(user.put(f"/v1/episodes/default/{prefix}-{number}", json={"success": True} | run))


def induce(user, **options):
    response = user.post("/v1/inductions", json=options)
    assert response.status_code == 202, response.text
    url = f"/v1/inductions/{response.json()['id']}"
    wait_until(lambda: user.read(url)["finished_at"])
    return user.read(url)


def shop(user):
    send(user, "look", map(look_up, PRODUCTS[:3]))
    send(user, "buy", map(buy, PRODUCTS[3:]))


def test_episodes_become_reviewed_skills_that_call_each_other(agent, reviewer, reader):
    shop(agent)
    induction = induce(agent)
    assert (induction["state"], induction["episodes"]) == ("done", 6)
    search, add = induction["versions"]
    assert search["status"] == add["status"] == "pending"
    assert reader.search("Put the product tea pot in my cart", min_confidence=0) == []

    for version in (search, add):
        reviewer.decide(version)
    found = reader.search("Put the product tea pot in my cart")
    assert {result["name"] for result in found} == {"search-by-product-name", "add-to-cart"}
    assert reader.search("Why is the sky blue?") == []
    skill = reader.read(skill_url(add))
    assert (skill["kind"], skill["granularity"]) == ("workflow", "subtask")
    assert skill["body"].startswith(f"Procedure: follow `{search['name']}` → click ")
    assert skill["steps"][0] == {
        "skill": search["name"],
        "version": 1,
        "arguments": {"product_name": "{product_name}"},
    }
    assert skill["variables"][1] == {"name": "search_result", "source": "result", "step": 1}
    assert len(reader.read(skill_url(add), expand=True)["steps"]) == 4


def test_reviewers_see_the_episodes_behind_a_version(agent, reviewer):
    shop(agent)
    _, add = induce(agent)["versions"]
    sources = f"{version_url(add)}/sources"
    problem(agent.get(sources), 403)
    spans = [(s["episode"], s["first_step"], s["last_step"]) for s in reviewer.items(sources)]
    assert spans == [("buy-0", 0, 3), ("buy-1", 0, 3), ("buy-2", 0, 3)]
    ok(agent.delete("/v1/episodes/default/buy-1"))
    assert [source["episode"] for source in reviewer.items(sources)] == ["buy-0", "buy-2"]


def test_who_may_start_and_read_an_induction(server, agent, reviewer, reader):
    assert "no episode" in induce(agent)["detail"]
    shop(agent)
    induction = induce(agent)
    problem(reader.post("/v1/inductions", json={}), 403)
    problem(agent.post("/v1/inductions", json={"max_workflows": 0}), 422)
    problem(server.user("agent", "other").get(f"/v1/inductions/{induction['id']}"), 404)
    assert [item["episodes"] for item in reviewer.items("/v1/inductions")] == [6, 0]


def test_only_new_evidence_changes_a_skill(server, admin, agent, monkeypatch):
    server.configure(review="auto")
    send(agent, "cancel", map(cancel, range(2)))
    (first,) = induce(agent)["versions"]
    assert first["status"] == "approved"

    # The same again, this time in a process of its own.
    with monkeypatch.context() as patch:
        patch.setattr(miner, "MAX_STEPS_IN_PROCESS", 0)
        again = induce(agent)
    assert (again["state"], again["versions"], again["unchanged"]) == ("done", [], 1)

    send(agent, "cancel", map(cancel, range(5)))
    assert induce(agent)["versions"] == [first | {"version": 2}]
    assert "5 runs of 5 tasks" in admin.read(skill_url(first))["body"]

    # One more is linked, and no reason for a version.
    send(agent, "cancel", map(cancel, range(6)))
    assert induce(agent)["versions"] == []
    assert len(admin.items(f"{skill_url(first)}/versions/2/sources")) == 6

    # Someone's revision is turned down, and the routine turns out to be longer. It is still the
    # same skill.
    admin.decide(agent.publish(first["name"]), "reject")
    confirm = {"action": {"name": "send_receipt", "arguments": {}}}
    send(
        agent,
        "cancel",
        [run | {"steps": [*run["steps"], confirm]} for run in map(cancel, range(6))],
    )
    assert induce(agent)["versions"] == [first | {"version": 4, "status": "pending"}]
    admin.decide(first | {"version": 4})
    assert admin.read(skill_url(first))["steps"][-1] == confirm
    assert len(admin.items("/v1/skills")) == 1


def test_what_people_decided_stands(server, admin, agent):
    server.configure(review="auto")
    theirs = agent.publish("search-by-product-name", "Somebody's own.", "By hand.")
    shop(agent)
    send(agent, "cancel", map(cancel, range(2)))
    assert len(induce(agent, max_workflows=1)["versions"]) == 1
    induce(agent)
    served = {skill["name"]: skill for skill in admin.items("/v1/skills")}
    assert len(served) == 4
    assert served.pop(theirs["name"])["version"] == 1

    search = next(skill for name, skill in served.items() if name.startswith("how-to-search"))
    edited = next(name for name in served if "cancel" in name)
    admin.decide(search, "quarantine")
    admin.publish(edited, "Cancel an order.", "Ask first.")
    send(agent, "cancel", map(cancel, range(6)))
    longer = [buy(f"{size} {product}") for size in ("small", "large") for product in PRODUCTS]
    for run in longer[:6]:
        run["steps"].append(ui("click", "button", "Place Order"))
    send(agent, "more", longer)
    for version in induce(agent)["versions"]:
        assert "Search" not in admin.read(version_url(version))["body"].splitlines()[0]
    assert admin.read(f"/v1/skills/default/{edited}")["description"] == "Cancel an order."


def test_online_induction_needs_no_request(server, admin, agent):
    server.configure(review="auto", induce_online=True)
    send(agent, "tea", [brew(number, boils=number % 2 == 0) for number in range(8)])
    rules = wait_until(lambda: [s for s in admin.items("/v1/skills") if s["kind"] == "rule"])
    assert [rule["name"] for rule in rules] == ["remember-to-boil-water"]
    assert all(induction["online"] for induction in admin.items("/v1/inductions"))


def test_a_fault_fails_the_induction_and_frees_the_queue(agent, monkeypatch):
    shop(agent)
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "mine", lambda *_: 1 / 0)
        failed = induce(agent)
    assert (failed["state"], failed["versions"]) == ("failed", [])
    assert len(induce(agent)["versions"]) == 2


def test_an_induced_revision_does_not_outlive_its_quarantined_base(server, agent, reviewer):
    send(agent, "cancel", map(cancel, range(2)))
    (first,) = induce(agent)["versions"]
    reviewer.decide(first)
    send(agent, "more", map(cancel, range(2, 4)))
    (second,) = induce(agent)["versions"]
    reviewer.decide(first, "quarantine")
    problem(reviewer.try_decide(second, "approve"), 409, "outdated_revision")

    send(agent, "yet-more", map(cancel, range(4, 8)))
    assert induce(agent)["versions"] == []
    reviewer.decide(first, "restore")
    (third,) = induce(agent)["versions"]
    reviewer.decide(second, "reject")
    assert reviewer.decide(third)["served"]


def test_a_persons_values_stay_out_even_if_every_run_has_them(server, agent, reviewer):
    menu = ui("click", "button", "Account of jroe@corp.com")
    looks = [run | {"steps": [menu, *run["steps"]]} for run in map(look_up, PRODUCTS[:3])]
    send(agent, "look", looks)
    note = call(
        "note", who="jane roe", text="customer jane roe is ill", path="/home/jroe/notes.txt"
    )
    steps = [call("find_user", who="jane roe"), note]
    send(agent, "note", ({"task": f"refund jane roe a {p}", "steps": steps} for p in PRODUCTS[:2]))
    steps = [{"action": "cd /home/jroe/acme"}, {"action": "make test"}]
    send(agent, "make", ({"task": f"Fix the {p} bug", "steps": steps} for p in PRODUCTS[:2]))

    versions = induce(agent)["versions"]
    assert len(versions) == 3
    for version in versions:
        assert "roe" not in reviewer.get(version_url(version)).text


def test_a_search_from_one_project_finds_no_skill_of_another(server, agent, reader):
    server.configure(review="auto")
    send(agent, "shop", map(in_the_shop, range(3)))
    send(agent, "ledger", map(in_the_ledger, range(3)))
    induce(agent)

    def found(prompt, user=reader, **options):
        return {result["name"].rpartition("-")[2] for result in user.search(prompt, **options)}

    prompt = "Check this code change with cargo clippy"
    assert found(prompt, min_confidence=0) == {"shop", "ledger"}
    assert found(prompt, min_confidence=0, project="git@github.com:acme/shop.git") == {"shop"}
    assert found(prompt, agent, min_confidence=0, episode="shop-0") == {"shop"}
    assert found(prompt, min_confidence=0, project="github.com/other/shop") == set()
    assert found(prompt, min_confidence=0, project="") == set()
    change = "Rename the invoice's currency field"
    assert (found(change, project=LEDGER), found(change)) == ({"ledger"}, set())
    for small_talk in ("yes, do it", "Thanks, hi!", "What is the capital of Peru?"):
        assert found(small_talk, project=LEDGER) == set()


def test_a_skill_that_is_no_longer_induced_is_proposed_for_retirement(server, agent, reviewer):
    send(agent, "cancel", map(cancel, range(2)))
    send(agent, "look", map(look_up, PRODUCTS[:2]))
    induce(agent)
    ok(agent.delete("/v1/episodes/default/cancel-0"))
    induce(agent)
    (proposal,) = wait_until(lambda: reviewer.items("/v1/proposals"))
    assert (proposal["name"], proposal["cause"]) == ("cancel-order", "outgrown")

    send(agent, "cancel", map(cancel, range(2)))
    induce(agent)
    wait_until(lambda: not reviewer.items("/v1/proposals"))
